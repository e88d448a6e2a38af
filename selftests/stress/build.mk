# SPDX-License-Identifier: GPL-2.0-only
# The long campaigns. Each *.mk beside this file, and any other part's build.mk, may add to:
#   STRESS        programs that run one campaign at full size, with no arguments, and print TAP
#   STRESS_NEEDS  what must be built before them
# Their packages belong in TEST_PACKAGES, and a quick slice of each in TESTS.

include $(filter-out %/build.mk,$(wildcard selftests/stress/*.mk))

.PHONY: stress
stress: ## Run the campaigns of load, faults and hostile programs; T=word picks some
	@scripts/need $(BUILD_PACKAGES) $(TEST_PACKAGES)
	@$(SUBMAKE) -s all $(STRESS_NEEDS)
	@TEST_TIMEOUT=14400 selftests/run $(foreach t,$(STRESS),$(if $(findstring $(or $(T),/),$t),$t))
