// SPDX-License-Identifier: GPL-2.0-only
// Node.js issue 22810: the floor of a quotient gets the dividend's type.
// Node: 8.10.0
// Fixed in: TypedOptimization::ReduceNumberFloor
const one = 150, two = 2;
function probe() {
  return Math.max(5, Math.floor(one / two));
}
probe();
probe();
%OptimizeFunctionOnNextCall(probe);
console.log(probe());
