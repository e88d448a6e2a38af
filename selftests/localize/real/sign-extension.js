// SPDX-License-Identifier: GPL-2.0-only
// The instruction selector extends a load with zeros where the sign is wanted.
// Node: 14.15.1
// Fixed in: InstructionSelector::VisitChangeInt32ToInt64
const words = new Uint32Array(64);
words[0] = 0x80000000;
function probe() {
  return (words[0] | 0) - 1;
}
%PrepareFunctionForOptimization(probe);
probe();
probe();
%OptimizeFunctionOnNextCall(probe);
console.log(probe());
