// SPDX-License-Identifier: GPL-2.0-only
// The type of a loop's counter lacks NaN when the step changes.
// Node: 10.4.1
// Fixed in: Typer::Visitor::TypeInductionVariablePhi
function probe() {
  var x = -Infinity;
  var k = 0;
  for (var i = 0; i < 1; i += x) {
    if (i == -Infinity) x = +Infinity;
    if (++k > 10) break;
  }
  return Number.isNaN(i);
}
probe();
probe();
%OptimizeFunctionOnNextCall(probe);
console.log(probe());
