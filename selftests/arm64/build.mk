# SPDX-License-Identifier: GPL-2.0-only
# `make test-arm64` builds with ARCH=aarch64, and takes these lists from the other parts:
#   ARM64_TESTS   programs that boot guests of their own; selftests/vm defaults to arm64 for them
#   ARM64_INSIDE  programs that need no module, and share guests
#   ARM64_NEEDS   what must be built before them
# It lints the files that have aarch64 or arm64 in their paths, which `make lint` on x86 cannot.

ARM64_SOURCES = $(foreach f,$(filter-out kmod/% bpf/%,$(filter %.c,$(TRACKED))),\
	$(if $(findstring aarch64,$f)$(findstring arm64,$f),$f))

ifneq ($(ARCH),aarch64)
TIDY_SKIP += $(ARM64_SOURCES)
endif

.PHONY: test-arm64 check-arm64 arm64-lint arm64-run
test-arm64: ## Set up, lint and test for arm64, in a guest
	@scripts/need $(BUILD_PACKAGES) clang-tidy flex sparse python3 git qemu-system-arm
	@$(SUBMAKE) -s ARCH=aarch64 arm64-lint
	@$(SUBMAKE) -s ARCH=aarch64 arm64-run

check-arm64: ## Run the arm64 tests whose path contains T
	@$(SUBMAKE) -s ARCH=aarch64 arm64-run

arm64-lint:
	@$(MAKE) lint-kmod $(ARM64_SOURCES:%=$(B)/tidy/%.ok)

chosen = $(foreach t,$1,$(if $(findstring $(T),$t)$(if $(T),,all),$t))
arm64-run:
	@$(MAKE) all $(ARM64_NEEDS)
	@MAKEFLAGS= VM_ARCH=arm64 TEST_TIMEOUT=3600 \
		INSIDE='$(patsubst $(B)/%,build/%,$(call chosen,$(ARM64_INSIDE)))' \
		selftests/run $(if $(strip $(call chosen,$(ARM64_INSIDE))),selftests/arm64/inside) \
		$(call chosen,$(ARM64_TESTS))
