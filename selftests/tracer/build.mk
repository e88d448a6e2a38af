# SPDX-License-Identifier: GPL-2.0-only

TESTS += $(B)/selftests/tracer/operations \
	$(addprefix selftests/tracer/,transparency.py confinement.py incidents.py guest)
TEST_NEEDS += $(B)/selftests/tracer/operations $(if $(filter x86_64,$(ARCH)),$(B)/selftests/tracer/narrow)
TEST_PACKAGES += strace
ARM64_INSIDE += $(B)/selftests/tracer/operations \
	$(addprefix selftests/tracer/,transparency.py confinement.py incidents.py)
ARM64_TESTS += selftests/tracer/guest
ARM64_NEEDS += $(B)/selftests/tracer/operations
GUEST_PACKAGES += strace

$(B)/selftests/tracer/operations: %: %.o $(CORE)
	$(LINK) $(CORE_LIBS)

$(B)/selftests/tracer/narrow: selftests/tracer/narrow.c
	@mkdir -p $(@D)
	$(CC) $(WARNINGS) -m32 -static -nostdlib -o $@ $<

.PHONY: test-cpython
test-cpython: $(B)/reprieve ## Compare CPython's signal, process and thread tests under `reprieve run`
	@scripts/need libpython3.11-testsuite
	@selftests/run selftests/tracer/cpython
