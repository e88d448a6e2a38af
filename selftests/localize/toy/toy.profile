# SPDX-License-Identifier: GPL-2.0-only
# The small JIT of the tests. It has no weights: the comparison alone finds its bugs.

[engine]
format = 1
no-jit = --no-jit
drivers = --batch

[compiler]
functions = parse_*; graph_*; opt_*; back_*
helpers = graph_*; opt_constant; opt_set_type; back_new; back_add

[node]
functions = graph_new
address = result
id = u32[self + 16]
opcode = u64[self]
name = u64[value + 8]
type = u64[self + 8]
range = value
count = u32[self + 20]
slots = self + 24

[instruction]
functions = back_new
address = result
opcode = u32[self]
opcode-number = value
opcode-printer = opcode_name
count = u32[self + 4]
slots = self + 8
operand-kind = value & 3
operand-kinds = virtual; immediate; argument; slot
operand-number = value >> 32
