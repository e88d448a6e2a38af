// SPDX-License-Identifier: GPL-2.0-only
// Node.js issue 25268: a tiny negative number is taken for -0.
// Node: 10.15.3
// Fixed in: EffectControlLinearizer::LowerObjectIsMinusZero
function probe(x) {
  return Object.is(x, -0);
}
var baseline = probe(-1e-310);
probe(-1e-310);
%OptimizeFunctionOnNextCall(probe);
var optimised = probe(-1e-310);
console.log("interpreted=" + baseline + " optimised=" + optimised);
