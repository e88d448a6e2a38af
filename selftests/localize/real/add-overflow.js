// SPDX-License-Identifier: GPL-2.0-only
// An addition that is allowed to wrap keeps the type of one that is not.
// Node: 14.15.1
// Fixed in: RepresentationSelector::VisitSpeculativeIntegerAdditiveOp
function probe(a) {
  var y = 0x7fffffff;
  if (a == NaN) y = NaN;
  if (a) y = -1;
  const z = (y + 1) | 0;
  return z < 0;
}
%PrepareFunctionForOptimization(probe);
probe(true);
probe(true);
%OptimizeFunctionOnNextCall(probe);
console.log(probe(false));
