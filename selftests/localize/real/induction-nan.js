// SPDX-License-Identifier: GPL-2.0-only
// The type of a loop's counter lacks NaN.
// Node: 8.10.0
// Fixed in: Typer::Visitor::TypeInductionVariablePhi
function probe() {
  var k = 0;
  for (var i = -Infinity; i < 1; i += Infinity) {
    if (++k > 3) break;
  }
  return i !== i;
}
probe();
probe();
%OptimizeFunctionOnNextCall(probe);
console.log(probe());
