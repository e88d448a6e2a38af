# SPDX-License-Identifier: GPL-2.0-only
# The arm64 decoder is built for this machine, whatever ARCH is, so that its test needs no guest.

DESCRIBE := build/decoder/describe
ARM64_TESTS += selftests/decoder/objdump.py
ARM64_NEEDS += $(DESCRIBE)

$(DESCRIBE): selftests/decoder/describe.c $(wildcard userspace/arch/aarch64/decode*) \
		userspace/arch/aarch64/numbers.h userspace/arch/insn.h
	@mkdir -p $(@D)
	gcc -std=gnu11 $(WARNINGS) -O2 -Iuserspace -fsanitize=undefined -fno-sanitize-recover=all \
		-o $@ $(filter %.c,$^)
