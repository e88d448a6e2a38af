# SPDX-License-Identifier: GPL-2.0-only

TRACKED = $(wildcard $(shell git ls-files -co --exclude-standard 2>/dev/null))
C_FILES = $(filter %.c %.h %.cc,$(TRACKED))
scripts_of = $(shell grep -slE '^\#!.*$(1)' $(TRACKED))
TIDIED = $(patsubst %,$(B)/tidy/%.ok,$(filter-out $(TIDY_SKIP),$(filter %.c,$(TRACKED))))

lint: $(TIDIED) $(LINT) ## Run the linters
	scripts/check-layers
	clang-format --dry-run -Werror $(C_FILES)
	shellcheck -x $(sort $(call scripts_of,\b(ba)?sh\b) $(filter %.sh %.bash,$(TRACKED)))
	flake8 $(sort $(call scripts_of,python3) $(filter %.py,$(TRACKED)))

$(B)/tidy/%.ok: % .clang-tidy | $(GENERATED)
	@mkdir -p $(@D)
	clang-tidy --quiet $< -- -std=gnu11 $(CPPFLAGS) >$@.log 2>&1 || { cat $@.log; exit 1; }
	@touch $@

format: ## Format the C files
	clang-format -i $(C_FILES)
