// SPDX-License-Identifier: GPL-2.0-only
// An unsigned 64-bit value is cut to 32 bits and then used as signed.
// Node: 14.15.1
// Fixed in: RepresentationChanger::GetWord32RepresentationFor
function probe(big) {
  let x = -1;
  if (big) x = 0xFFFFFFFF;
  return -1 < Math.max(0, x, -1);
}
%PrepareFunctionForOptimization(probe);
probe(false);
probe(false);
%OptimizeFunctionOnNextCall(probe);
console.log(probe(true));
