# SPDX-License-Identifier: GPL-2.0-only

INSTALL += install-profiles

# Programs in the build tree find the profiles beside them.
$(CORE): | $(B)/profiles
$(B)/profiles:
	@mkdir -p $(@D)
	ln -sfr profiles $@

.PHONY: install-profiles
install-profiles:
	install -Dm644 -t $(DESTDIR)$(DATADIR)/reprieve/profiles profiles/*.conf
