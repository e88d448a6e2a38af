// SPDX-License-Identifier: GPL-2.0-only
// Two tests of bits are merged though one can never hold. The fix is in BitfieldCheck, which
// this build has inlined into the function below.
// Node: 16.4.1
// Fixed in: MachineOperatorReducer::ReduceWord32And
function probe(a) {
  return ((a & 1) == 1) & ((a & 2) == 1);
}
%PrepareFunctionForOptimization(probe);
probe(3);
probe(3);
%OptimizeFunctionOnNextCall(probe);
console.log(probe(1));
