# SPDX-License-Identifier: GPL-2.0-only

SYSCONFDIR := /etc
UNITDIR ?= $(PREFIX)/lib/systemd/system

ALL += $(B)/reprieved
INSTALL += install-daemon

$(B)/reprieved: $(call objects,$(wildcard userspace/daemon/*.c)) $(CORE)
	$(LINK) $(CORE_LIBS) $(MODULE_LIBS)

.PHONY: install-daemon
install-daemon: $(B)/reprieved
	install -D $< $(DESTDIR)$(SBINDIR)/reprieved
