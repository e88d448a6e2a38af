// SPDX-License-Identifier: GPL-2.0-only
function f(a, b) { return (a + 1) / (b & 15) - a; }
console.log(f(9, 16));
