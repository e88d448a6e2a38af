# SPDX-License-Identifier: GPL-2.0-only

# The guest has no network, so its root gets what the packages depend on.
$(B)/packages/root:
	@mkdir -p $(@D)
	selftests/packages/make-guest-root $@ $$(for deb in $(B)/deb/lib*.deb $(B)/deb/reprieve_*.deb \
		$(B)/deb/reprieve-daemon_*.deb; do \
		dpkg-deb -f $$deb Depends; done | tr , '\n' | awk '!/reprieve/ { print $$1 }')

.PHONY: test-packages
test-packages: deb $(addprefix $(B)/selftests/daemon/,patient mean.so) localize-tests ## Test the packages' whole life in a guest, and `make install` in a bare root; as root
	@scripts/need mmdebstrap lintian e2fsprogs qemu-system-x86 python3 git
	@$(SUBMAKE) -s $(B)/packages/root
	@TEST_TIMEOUT=7200 selftests/run selftests/packages/bare.py selftests/packages/life.py
