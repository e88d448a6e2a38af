# SPDX-License-Identifier: GPL-2.0-only
# The packages are built in a copy of the tree, since that takes other flags and another PREFIX.

DEB_PACKAGES := build-essential debhelper
DEB_SOURCE := $(B)/deb/reprieve
DKMS_SOURCE = $(DESTDIR)/usr/src/reprieve-$(VERSION)

.PHONY: deb install-dkms
deb: ## Build Debian packages, into build/deb/
	@scripts/need $(BUILD_PACKAGES) $(DEB_PACKAGES)
	rm -rf $(B)/deb && mkdir -p $(DEB_SOURCE)
	tar -c --exclude=./build --exclude=./.git --exclude=__pycache__ . | tar -xoC $(DEB_SOURCE)
	sed -i 's/^Build-Depends:.*/&$(foreach p,$(filter-out gcc libc6-dev binutils xz-utils,$(sort $(BUILD_PACKAGES))),, $p)/' \
		$(DEB_SOURCE)/debian/control
	cd $(DEB_SOURCE) && MAKEFLAGS= dpkg-buildpackage --no-sign --post-clean
	rm -r $(DEB_SOURCE)

install-dkms:
	$(foreach f,$(KMOD_SOURCES),install -Dm644 $f $(DKMS_SOURCE)/$f &&) true
	sed 's/@VERSION@/$(VERSION)/; s/@SERIES@/$(subst $() ,|,$(subst .,[.],$(DEBIAN_SERIES)))/' \
		debian/dkms.conf.in >$(DKMS_SOURCE)/dkms.conf
	install -D -t $(DESTDIR)/usr/libexec/reprieve debian/build-module
	install -D debian/kernel-hook $(DESTDIR)/etc/kernel/postinst.d/reprieve-dkms
	install -D debian/kernel-hook $(DESTDIR)/etc/kernel/header_postinst.d/reprieve-dkms
