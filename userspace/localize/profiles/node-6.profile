# SPDX-License-Identifier: GPL-2.0-only
# Node.js 6. Its first optimiser, Crankshaft, is not modelled.

[engine]
base = v8.common
versions = v8 5.[01].*
no-jit = --no-crankshaft; --turbo-filter=~
hint = this version uses TurboFan only when given --turbo or --turbo-filter=FUNCTION

[node]
name = u64[value + 16]
range = value & 1 ? 0 : u32[value] == 7 ? value + 8 : 0

[instruction]
opcode-number = value & 0xff
slots = self + 32

[release]
functions = _ZN2v84base19AccountingAllocator4FreeE*
size = arg2

# A zone that is emptied keeps one segment, and hands it out again.
[reuse]
functions = _ZN2v88internal4Zone3NewEm
address = result
size = arg1
