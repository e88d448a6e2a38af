# SPDX-License-Identifier: GPL-2.0-only
# libreprieve's tests, examples and benchmark.

LT := $(B)/selftests/lib
# The pool's tests wait for its timers, and gain nothing from another compiler.
POOL_SUITE := selftests/lib/suite/pool.c
SUITE_SOURCES := $(filter-out $(POOL_SUITE) selftests/lib/suite/arch_%,\
	$(wildcard selftests/lib/suite/*.c*)) selftests/lib/suite/arch_$(ARCH).c
SUITE_HEADERS := $(wildcard include/reprieve.h selftests/lib/suite/*.h userspace/lib/*.h)
EXAMPLES := $(patsubst %.c,$(B)/%,$(wildcard examples/*.c))
WITH_SHARED = -L$(B) -lreprieve -Wl,-rpath,$(abspath $(B)) -pthread

# suite NAME, C compiler, C++ compiler, flags, more sources, library: one build of the suite.
define suite
$(LT)/$(1).o/%.c.o: %.c $(SUITE_HEADERS)
	@mkdir -p $$(@D)
	$(2) -std=gnu11 $$(WARNINGS) $$(CPPFLAGS) -g -fexceptions $(4) $$(SUITE_FLAGS) -c -o $$@ $$<
$(LT)/$(1).o/%.cc.o: %.cc $(SUITE_HEADERS)
	@mkdir -p $$(@D)
	$(3) -std=gnu++17 $$(WARNINGS) $$(CPPFLAGS) -g $(4) -c -o $$@ $$<
$(LT)/$(1).o/%/untabled.c.o: SUITE_FLAGS := -fno-exceptions -fno-asynchronous-unwind-tables \
	-fno-unwind-tables -fno-sanitize=all
$(LT)/$(1): $(patsubst %,$(LT)/$(1).o/%.o,$(SUITE_SOURCES) $(5)) $(LIB_SHARED) $(LIB_STATIC)
	$(3) $(4) -o $$@ $$(filter %.o,$$^) $(6) -lm
LIB_TESTS += $(LT)/$(1)
endef

$(eval $(call suite,shared,$$(CC),$$(CXX),-O2,$(POOL_SUITE),$$(WITH_SHARED)))
$(eval $(call suite,static-clang,clang,clang++,$$(CLANG_TARGET) -O2,,-static $(LIB_STATIC) -pthread))
$(eval $(call suite,tsan,$$(CC),$$(CXX),-O1 -fsanitize=thread,$(POOL_SUITE) $(LIB_SOURCES),-pthread))
# As a user would have it: the program is instrumented and the library is not.
$(eval $(call suite,asan,$$(CC),$$(CXX),-O0 -fsanitize=address,\
	selftests/lib/callsite.c userspace/lib/callsite.c,$$(WITH_SHARED)))
ifeq ($(ARCH),aarch64)
$(eval $(call suite,guarded,$$(CC),$$(CXX),-O2 -mbranch-protection=standard,$(LIB_SOURCES),\
	-pthread -z now))
endif

$(EXAMPLES) $(LT)/bench: $(B)/%: %.c include/reprieve.h $(LIB_SHARED)
	@mkdir -p $(@D)
	$(COMPILE) -fexceptions $(LDFLAGS) -o $@ $< $(WITH_SHARED)

$(LT)/request-loop-stripped: examples/request-loop.c include/reprieve.h $(LIB_STATIC)
	@mkdir -p $(@D)
	$(COMPILE) -s -Wl,--gc-sections -o $@ $< $(LIB_STATIC) -pthread

$(LT)/crasher: selftests/lib/crasher.cc include/reprieve.h $(LIB_SHARED)
	@mkdir -p $(@D)
	$(CXX) $(WARNINGS) $(CPPFLAGS) -O2 -g -o $@ $< $(WITH_SHARED)

.PHONY: examples
examples: $(EXAMPLES) ## Build libreprieve's examples

TESTS += $(LIB_TESTS) $(addprefix selftests/lib/,examples.py packaging.py recovery.py guest)
TEST_NEEDS += $(LIB_TESTS) $(EXAMPLES) $(LT)/request-loop-stripped $(LT)/crasher
TEST_PACKAGES += g++ clang
# The sanitizers are too slow under emulation.
ARM64_INSIDE += $(filter-out %san,$(LIB_TESTS)) $(addprefix selftests/lib/,examples.py recovery.py)
ARM64_TESTS += selftests/lib/guest
ARM64_NEEDS += $(filter-out %san,$(LIB_TESTS)) $(EXAMPLES) $(LT)/request-loop-stripped $(LT)/crasher
BENCHES += $(LT)/bench
BENCH_NEEDS += $(LT)/bench
