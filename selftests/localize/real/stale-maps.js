// SPDX-License-Identifier: GPL-2.0-only
// Making an object is taken to leave every other object's map alone.
// Node: 12.13.0
// Fixed in: NodeProperties::InferReceiverMapsUnsafe
let list = [0, 1, 2, 3, 4];
function empty() {}
function inner(target) { return list.pop(Reflect.construct(empty, arguments, target)); }
function probe(target) { return inner(target); }
const proxy = new Proxy(Object, {get: () => (list[0] = 1.5, Object.prototype)});
%PrepareFunctionForOptimization(empty);
%PrepareFunctionForOptimization(inner);
%PrepareFunctionForOptimization(probe);
probe(empty);
probe(empty);
%OptimizeFunctionOnNextCall(probe);
console.log(probe(proxy));
