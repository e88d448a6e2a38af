// SPDX-License-Identifier: GPL-2.0-only
// The type of Math.expm1 lacks -0.
// Node: 10.15.3
// Fixed in: OperationTyper::NumberExpm1
function probe() {
  return Object.is(Math.expm1(-0), -0);
}
probe();
probe();
%OptimizeFunctionOnNextCall(probe);
console.log(probe());
