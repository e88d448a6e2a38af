# SPDX-License-Identifier: GPL-2.0-only

DEMO_PACKAGES := python3 nginx libnginx-mod-http-js

TESTS += selftests/demo/test
TEST_PACKAGES += $(DEMO_PACKAGES)
ARM64_TESTS += selftests/demo/test
GUEST_PACKAGES += $(DEMO_PACKAGES)

.PHONY: demo
demo: ## Boot a stock kernel, and show python3 and nginx dying and then surviving; SERIES=6.12, ARCH=aarch64
	@scripts/need $(BUILD_PACKAGES) $(DEMO_PACKAGES)
	@$(SUBMAKE) -s $(B)/reprieve $(B)/reprieved
	@echo "Booting Debian's Linux $(SERIES) in QEMU, with the module and the daemon"
	@$(VM) --kernel $(SERIES) -- selftests/demo/run
