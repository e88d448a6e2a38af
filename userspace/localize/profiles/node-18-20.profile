# SPDX-License-Identifier: GPL-2.0-only
# Node.js 18 to 20. Maglev and Turboshaft, which are off by default there, are not modelled.

[engine]
base = v8.common
versions = v8 10.*; v8 11.[0-3].*

# A type's bit set has grown to 64 bits.
[node]
range = value & 1 ? 0 : u32[value] == 4 ? value + 16 : 0
