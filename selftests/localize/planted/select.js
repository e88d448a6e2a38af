// SPDX-License-Identifier: GPL-2.0-only
function f(a, b) { return ((a ^ 5) & 255) + b * 3; }
console.log(f(200, 1));
