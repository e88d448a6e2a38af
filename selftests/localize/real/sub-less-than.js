// SPDX-License-Identifier: GPL-2.0-only
// V8 issue 5129: a wrapping a - b < 0 becomes a < b.
// Node: 6.13.1 --turbo-filter=probe
// Fixed in: MachineOperatorReducer::Reduce
function probe(a, b) {
  return (((a | 0) - (b | 0)) | 0) < 0;
}
var baseline = probe(2000000000, -2000000000);
probe(2000000000, -2000000000);
%OptimizeFunctionOnNextCall(probe);
var optimised = probe(2000000000, -2000000000);
console.log("interpreted=" + baseline + " optimised=" + optimised);
