// SPDX-License-Identifier: GPL-2.0-only
function f(a, b) { return ((a + 3) >>> (b & 7)) < 0 ? a : b * 2; }
console.log(f(-8, 8));
