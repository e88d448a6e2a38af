# SPDX-License-Identifier: GPL-2.0-only
# The injector reads and patches x86-64 instructions.

ifeq ($(ARCH),x86_64)
CAMPAIGN := $(B)/selftests/campaign
CAMPAIGN_TOOLS := $(CAMPAIGN)/shim.so $(CAMPAIGN)/survey
TESTS += selftests/campaign/test.py
TEST_NEEDS += $(CAMPAIGN_TOOLS) $(CAMPAIGN)/liar.so
TEST_PACKAGES += bc dash jq redis-server

$(CAMPAIGN)/%.so: selftests/campaign/%.c
	@mkdir -p $(@D)
	$(COMPILE) -shared -fPIC -Wl,-z,now -o $@ $<

$(CAMPAIGN)/survey: $(CAMPAIGN)/survey.o
	$(LINK) -lZydis

.PHONY: campaign compare campaign-tools
campaign-tools: setup
	@$(SUBMAKE) -s all $(CAMPAIGN_TOOLS)

campaign: campaign-tools ## Inject faults into running programs; ARGS=--help lists the options
	@selftests/campaign/run $(ARGS)

compare: campaign-tools ## Tabulate survived and harmed for each ranking and strategy
	@selftests/campaign/compare $(ARGS)
else
TIDY_SKIP += $(wildcard selftests/campaign/*.c)
endif
