// SPDX-License-Identifier: GPL-2.0-only
// Two shifts joined by ^ become a rotation, which is wrong for a count of 0.
// Node: 16.4.1
// Fixed in: MachineOperatorReducer::TryMatchWord32Ror
function probe(y) {
  const x = 1;
  return (x >>> y) ^ (x << (32 - y));
}
%PrepareFunctionForOptimization(probe);
probe(1);
probe(1);
%OptimizeFunctionOnNextCall(probe);
console.log(probe(0));
