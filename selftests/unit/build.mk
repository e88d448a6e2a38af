# SPDX-License-Identifier: GPL-2.0-only
# Each C file here is one cmocka program, linked with the core archive.

UNIT_TESTS := $(patsubst %.c,$(B)/%,$(wildcard selftests/unit/*.c))
TESTS += $(UNIT_TESTS)
TEST_NEEDS += $(UNIT_TESTS)
ARM64_INSIDE += $(UNIT_TESTS)
ARM64_NEEDS += $(UNIT_TESTS)
TEST_PACKAGES += libcmocka-dev libunwind-dev

$(UNIT_TESTS): %: %.o $(CORE)
	$(LINK) $(CORE_LIBS) -lcmocka $(UNIT_LIBS)

$(B)/selftests/unit/code: UNIT_LIBS := -lunwind
$(B)/selftests/unit/code.o: override CFLAGS = -O2
