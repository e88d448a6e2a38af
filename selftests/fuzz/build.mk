# SPDX-License-Identifier: GPL-2.0-only
# libFuzzer targets. To add one, write selftests/fuzz/NAME.c and append NAME to FUZZERS. It is linked
# with a sanitized copy of the core archive and with whatever else $(B)/fuzz/NAME is said to need,
# as objects under $(B)/fuzz/. It starts from the files in selftests/fuzz/seeds/NAME, if any.

FUZZERS += settings note record profile output elf
FUZZ_SECONDS ?= 600
FUZZ_FLAGS := -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all

$(B)/fuzz/note: $(B)/fuzz/userspace/daemon/protocol.o

# Its seeds are built: a library, and a C++ program with exception tables.
$(B)/fuzz/elf: | $(B)/fuzz/elf.corpus
$(B)/fuzz/elf.corpus: $(B)/selftests/recovery/plugin.so $(B)/selftests/recovery/own_type
	install -D -t $@ $^

$(B)/fuzz/%.o: %.c | $(GENERATED)
	@mkdir -p $(@D)
	clang -std=gnu11 $(CPPFLAGS) $(FUZZ_FLAGS) -fsanitize=fuzzer-no-link -MMD -MP -c -o $@ $<

$(B)/fuzz/core.a: $(patsubst %.c,$(B)/fuzz/%.o,$(wildcard $(CORE_FOLDERS:%=userspace/%/*.c)))
	rm -f $@
	$(AR) qcs $@ $^

$(B)/fuzz/%: $(B)/fuzz/selftests/fuzz/%.o $(B)/fuzz/core.a
	clang $(FUZZ_FLAGS) -fsanitize=fuzzer -o $@ $(filter %.o,$^) $(filter %.a,$^) $(CORE_LIBS)

.PHONY: fuzz
fuzz: ## Fuzz each parser for FUZZ_SECONDS, or those whose name contains T
	@scripts/need $(BUILD_PACKAGES) clang libclang-rt-dev
	@$(SUBMAKE) -s $(FUZZERS:%=$(B)/fuzz/%)
	@for name in $(foreach f,$(FUZZERS),$(if $(findstring $(T),$f)$(if $(T),,all),$f)); do \
		at=$(B)/fuzz/$$name && mkdir -p $$at.corpus && \
		if $$at -max_total_time=$(FUZZ_SECONDS) -timeout=10 -artifact_prefix=$$at. $$at.corpus \
			$$(ls -d selftests/fuzz/seeds/$$name 2>/dev/null) >$$at.log 2>&1; \
		then echo "$$name: $$(tail -n 1 $$at.log)"; else tail -n 60 $$at.log; exit 1; fi; \
	done

-include $(shell find $(B)/fuzz -name '*.d' 2>/dev/null)
