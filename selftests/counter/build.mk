# SPDX-License-Identifier: GPL-2.0-only
# Only an arm64 guest is sure to have an instruction counter.

COUNTER_PROGRAMS := $(addprefix $(B)/selftests/counter/,ladder rival)

ARM64_TESTS += selftests/counter/guest
ARM64_NEEDS += $(COUNTER_PROGRAMS)

$(COUNTER_PROGRAMS): $(B)/%: %.c
	@mkdir -p $(@D)
	$(CC) -D_GNU_SOURCE $(WARNINGS) -O2 -fno-optimize-sibling-calls -Wl,-z,now -o $@ $<
