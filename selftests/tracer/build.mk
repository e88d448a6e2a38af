# SPDX-License-Identifier: GPL-2.0-only

TESTS += $(B)/selftests/tracer/operations selftests/tracer/transparency.py
TEST_NEEDS += $(B)/selftests/tracer/operations
TEST_PACKAGES += strace

$(B)/selftests/tracer/operations: %: %.o $(CORE)
	$(LINK) $(CORE_LIBS)
