# SPDX-License-Identifier: GPL-2.0-only
# libFuzzer targets. To add one, write selftests/fuzz/NAME.c and append NAME to FUZZERS. It is linked
# with a sanitized copy of the core archive and with whatever else $(FUZZ)/NAME is said to need, as
# objects under $(FUZZ)/. It starts from the files in seeds/NAME, here or under $(FUZZ).

FUZZ := $(B)/fuzz
FUZZERS := settings note record text elf task $(if $(HAVE_LOCALIZE),localize)
FUZZ_FLAGS := -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all
FUZZ_SUBJECTS := $(addprefix $(B)/selftests/recovery/,own_type session session-no-cfi plugin.so)

TESTS += selftests/fuzz/quick
TEST_NEEDS += fuzzers
STRESS += selftests/fuzz/run
STRESS_NEEDS += fuzzers
TEST_PACKAGES += clang libclang-rt-dev
TIDY_SKIP += $(if $(HAVE_LOCALIZE),,selftests/fuzz/localize.c)

$(FUZZ)/note: $(FUZZ)/userspace/daemon/protocol.o
$(FUZZ)/task: | $(FUZZ_SUBJECTS)

$(FUZZ)/text: FUZZ_LIBS = -Wl,--wrap=fopen,--wrap=pread,--wrap=file_read
$(FUZZ)/text: | $(FUZZ)/seeds/text
$(FUZZ)/seeds/text:
	mkdir -p $@ && for name in status stat maps cgroup limits; do cat /proc/self/$$name >$@/$$name; done

$(FUZZ)/elf: | $(FUZZ)/seeds/elf
$(FUZZ)/seeds/elf: $(FUZZ_SUBJECTS)
	install -D -t $@ $^

$(FUZZ)/userspace/localize/%.o $(FUZZ)/selftests/fuzz/localize.o \
$(B)/tidy/selftests/fuzz/localize.c.ok: override CPPFLAGS += $(LOCALIZE_FLAGS)
$(FUZZ)/localize: FUZZ_LIBS = $(LOCALIZE_LIBS)
$(FUZZ)/localize: $(patsubst %,$(FUZZ)/userspace/localize/%.o,formula model profile symbols terminal) \
	| $(FUZZ)/seeds/localize
$(FUZZ)/seeds/localize: selftests/localize/toy/toy.profile userspace/localize/profiles/v8.common
	install -D -t $@ $^
	echo 'int a(char *); int f(int n) { switch (n) { case 0: a("A"); case 1: a("B"); case 2: a("C");' \
		'case 3: a("D"); case 4: a("E"); } return 0; }' | \
		$(CC) -O2 -xc -shared -fPIC -nostdlib -s -Wl,-z,noseparate-code,-z,norelro -o $@/switch.so -

$(FUZZ)/%.o: %.c | $(GENERATED)
	@mkdir -p $(@D)
	clang -std=gnu11 $(CPPFLAGS) $(FUZZ_FLAGS) -fsanitize=fuzzer-no-link -MMD -MP -c -o $@ $<

$(FUZZ)/core.a: $(patsubst %.c,$(FUZZ)/%.o,$(wildcard $(CORE_FOLDERS:%=userspace/%/*.c)))
	rm -f $@
	$(AR) qcs $@ $^

$(FUZZERS:%=$(FUZZ)/%): $(FUZZ)/%: $(FUZZ)/selftests/fuzz/%.o $(FUZZ)/core.a
	clang $(FUZZ_FLAGS) -fsanitize=fuzzer -o $@ $(filter %.o,$^) $(filter %.a,$^) $(CORE_LIBS) \
		$(FUZZ_LIBS)

# A name of its own, because FUZZERS depends on packages that may not be installed yet.
.PHONY: fuzz fuzzers
fuzzers: $(FUZZERS:%=$(FUZZ)/%)

fuzz: ## Fuzz each parser for FUZZ_SECONDS, or the one that T names
	@scripts/need $(BUILD_PACKAGES) clang libclang-rt-dev g++
	@$(SUBMAKE) -s fuzzers
	@selftests/fuzz/run $(T)

-include $(shell find $(FUZZ) -name '*.d' 2>/dev/null)
