// SPDX-License-Identifier: GPL-2.0-only
// The type of an integer subtraction lacks -0.
// Node: 10.15.3
// Fixed in: OperationTyper::SpeculativeSafeIntegerSubtract
function probe(c) {
  var x = c ? -0 : 1;
  return Object.is(x - 0, -0);
}
probe(false);
probe(false);
%OptimizeFunctionOnNextCall(probe);
console.log(probe(true));
