# SPDX-License-Identifier: GPL-2.0-only
# The campaigns against the module, and against the daemon under load.

WARD_TESTS := $(addprefix $(B)/selftests/stress/,chaos storm)
WARD_NEEDS := $(WARD_TESTS) $(B)/selftests/stress/crasher

TESTS += selftests/stress/load-slice
TEST_NEEDS += $(WARD_NEEDS)
STRESS += $(addprefix selftests/stress/,incidents storms calls debug-kernel)
# One of them runs the other suites.
STRESS_NEEDS += $(TEST_NEEDS)

$(WARD_TESTS:=.o): $(KSELFTEST_HARNESS)
$(WARD_TESTS:=.o): WARNINGS += -Wno-sign-compare -Wno-clobbered

$(B)/selftests/stress/chaos: $(B)/selftests/stress/mishaps.o
$(WARD_TESTS): %: %.o $(B)/selftests/stress/ward.o $(KSELFTEST_RIG) $(MODULE_OBJECTS) $(CORE)
	$(LINK) $(MODULE_LIBS) $(CORE_LIBS)

# Its error path has to be as a compiler leaves it, whatever CFLAGS has.
$(B)/selftests/stress/crasher: selftests/stress/crasher.c selftests/stress/crasher.h
	@mkdir -p $(@D)
	$(CC) -D_GNU_SOURCE $(WARNINGS) -O2 -Wl,-z,now -o $@ $<
