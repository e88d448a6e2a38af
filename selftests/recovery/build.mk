# SPDX-License-Identifier: GPL-2.0-only

SUBJECT := $(B)/selftests/recovery
SUBJECT_FLAGS := -D_GNU_SOURCE -D_FORTIFY_SOURCE=2 $(WARNINGS) -Wno-clobbered -Wno-infinite-recursion -O2 -s \
	$(BRANCH_FLAGS)

TESTS += $(addprefix selftests/recovery/,suite.py servers.py runtimes.py guest)
SUBJECTS := $(addprefix $(SUBJECT)/,server session session-no-cfi session-static tool own_type \
	plugin.so editor completer errors leftovers statics manners talker reader own_string delegate \
	library recursions totals loops interrupts numbers climbs keeper remnants muddles rounds streams \
	doubter lister timers scanner scanner-reentrant)
TEST_NEEDS += $(SUBJECTS)
ARM64_INSIDE += selftests/recovery/suite.py selftests/recovery/servers.py
ARM64_TESTS += selftests/recovery/guest
ARM64_NEEDS += $(SUBJECTS)
TEST_PACKAGES += flex g++ lua5.4 perl ruby php-cli libreadline-dev
GUEST_PACKAGES += libreadline-dev

# Optimised and stripped, as Debian's programs are.
$(SUBJECT)/%: selftests/recovery/%.c $(wildcard selftests/recovery/*.h) $(BRANCH_GUARD)
	@mkdir -p $(@D)
	$(CC) $(SUBJECT_FLAGS) -o $@ $< $(SUBJECT_LIBS) $(BRANCH_LINK)

$(SUBJECT)/completer: SUBJECT_LIBS := -lreadline
$(SUBJECT)/remnants: SUBJECT_LIBS := -rdynamic

$(SUBJECT)/session-no-cfi: VARIANT := -fno-asynchronous-unwind-tables -fno-unwind-tables
$(SUBJECT)/session-static: VARIANT := -static
$(SUBJECT)/session-%: selftests/recovery/session.c selftests/recovery/victim.h
	@mkdir -p $(@D)
	$(CC) $(SUBJECT_FLAGS) $(VARIANT) -o $@ $<

$(SUBJECT)/scanner-reentrant: VARIANT := --reentrant -DSCANNER=scanner
$(SUBJECT)/scanner $(SUBJECT)/scanner-reentrant: selftests/recovery/scanner.l selftests/recovery/victim.h $(BRANCH_GUARD)
	@mkdir -p $(@D)
	flex $(VARIANT) -o $@.c $<
	$(CC) $(SUBJECT_FLAGS) -w -I$(<D) -o $@ $@.c $(BRANCH_LINK)

$(SUBJECT)/plugin.so: selftests/recovery/plugin.c selftests/recovery/victim.h
	@mkdir -p $(@D)
	$(CC) $(SUBJECT_FLAGS) -shared -fPIC -o $@ $<

$(SUBJECT)/%: selftests/recovery/%.cc selftests/recovery/victim.h $(BRANCH_GUARD)
	@mkdir -p $(@D)
	$(CXX) $(SUBJECT_FLAGS) -o $@ $< $(BRANCH_LINK)

.PHONY: corpus
corpus: setup ## Run the crash corpus in CORPUS under `reprieve run`, with the options in ARGS
ifeq ($(wildcard $(CORPUS)/run),)
	@echo "Skipped: there is no crash corpus in $(CORPUS). Name its folder with CORPUS=."
else
	@scripts/need $$(sed -n 's/^# packages: *//p' $(CORPUS)/cases/*/case)
	@$(SUBMAKE) -s $(B)/reprieve
	@selftests/recovery/corpus $(CORPUS) "$(ARGS)" $(CASES)
endif

# Those that reproduce on arm64, survive on x86-64, and need no compiler and no package's own set-up.
CORPUS_ARM64 := python-ctypes-null nginx-njs-if-match bash-runaway-function guile-negative-count \
	haproxy-inc-gpc-untracked jq-todate-nanoseconds ledger-select-comma luajit-ffi-getenv \
	perl-overload-recursion python-busy-thread python-chained-map sqlite-mmap-truncated \
	stockfish-option-typo vim-short-circuit yacas-negative-array yacas-unlist-empty

.PHONY: corpus-arm64
corpus-arm64: CASES ?= $(CORPUS_ARM64)
corpus-arm64: ## Run part of the crash corpus in an arm64 guest, on both backends; CASES="a b" picks some
ifeq ($(wildcard $(CORPUS)/run),)
	@echo "Skipped: there is no crash corpus in $(CORPUS). Name its folder with CORPUS=."
else
	@scripts/need $(BUILD_PACKAGES) python3
	@$(SUBMAKE) -s ARCH=aarch64 all
	@scripts/debian-root arm64 $$(sed -n 's/^# packages: *//p' $(CASES:%=$(CORPUS)/cases/%/case)) >/dev/null
	@selftests/vm --arch arm64 --kernel $(SERIES) --steady -- \
		selftests/recovery/corpus-arm64 $(CORPUS) $(CASES)
endif
