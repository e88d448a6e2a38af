# SPDX-License-Identifier: GPL-2.0-only
# Each test_*.c here is a kselftest program. cost.c is a benchmark, and they share the rest.

KSELFTESTS := $(patsubst %.c,$(B)/%,$(filter-out $(if $(filter x86_64,$(ARCH)),%_aarch64.c),\
	$(wildcard selftests/kernel/test_*.c)))
KSELFTEST_RIG := $(call objects,$(addprefix selftests/kernel/,rig.c stalled_fs.c $(ARCH).c))
KSELFTEST_HARNESS := $(B)/kselftest/kselftest_harness.h

TESTS += selftests/kernel/run
TEST_NEEDS += $(KSELFTESTS) $(DEBIAN_MODULES)
ARM64_TESTS += selftests/kernel/run
ARM64_NEEDS += $(KSELFTESTS)
BENCHES += selftests/kernel/bench
BENCH_NEEDS += $(B)/selftests/kernel/cost
GENERATED += $(KSELFTEST_HARNESS)
TEST_PACKAGES += qemu-system-x86
TIDY_SKIP += $(if $(filter aarch64,$(ARCH)),selftests/kernel/x86_64.c)

$(KSELFTEST_HARNESS):
	@mkdir -p $(@D)
	kernel=$$(scripts/debian-kernel 6.12 harness) && cp "$$kernel"/harness/*.h $(@D)/

$(KSELFTESTS:=.o): $(KSELFTEST_HARNESS)
# These two are for the harness's macros.
$(KSELFTESTS:=.o): WARNINGS += -Wno-sign-compare -Wno-clobbered

$(KSELFTESTS) $(B)/selftests/kernel/cost: %: %.o $(KSELFTEST_RIG) $(MODULE_OBJECTS) $(CORE)
	$(LINK) -Wl,-z,now $(MODULE_LIBS) $(CORE_LIBS)

CORPUS ?= ../shared/crashes

.PHONY: corpus-vm
corpus-vm: setup ## Run the crash corpus in CORPUS through the module; CASES="a b" picks some
ifeq ($(wildcard $(CORPUS)/run),)
	@echo "Skipped: there is no crash corpus in $(CORPUS). Name its folder with CORPUS=."
else
	@$(SUBMAKE) -s $(B)/reprieve $(B)/reprieved
	@scripts/need $$(sed -n 's/^# packages: *//p' $(or $(CASES:%=$(CORPUS)/cases/%/case),$(CORPUS)/cases/*/case))
	@selftests/vm --kernel $(SERIES) --memory 4G --timeout 7200 -- sh -c \
		'reprieve enable / && SLOW=10 $(CORPUS)/run $(CASES:%=$(CORPUS)/cases/%)'
endif
