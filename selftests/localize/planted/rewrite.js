// SPDX-License-Identifier: GPL-2.0-only
function f(a, b) { return ((a * 4 - (b | 0)) < 0 ? 10 : 20) + (a & 7); }
console.log(f(500000000, -2000000000));
