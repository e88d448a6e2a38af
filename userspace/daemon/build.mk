# SPDX-License-Identifier: GPL-2.0-only

UNITDIR ?= $(PREFIX)/lib/systemd/system
DAEMON_MANUALS := $(B)/reprieved.8 $(B)/reprieve.conf.5

ALL += $(B)/reprieved $(DAEMON_MANUALS)
INSTALL += install-daemon

$(B)/reprieved: $(call objects,$(wildcard userspace/daemon/*.c)) $(CORE)
	$(LINK) $(CORE_LIBS) $(MODULE_LIBS)

# The settings are under /etc whatever the PREFIX, and an operator's own are never replaced.
.PHONY: install-daemon
install-daemon: $(B)/reprieved $(DAEMON_MANUALS)
	install -D $< $(DESTDIR)$(SBINDIR)/reprieved
	sed 's|@SBINDIR@|$(SBINDIR)|; s|@BINDIR@|$(BINDIR)|' userspace/daemon/reprieved.service.in | \
		install -Dm644 /dev/stdin $(DESTDIR)$(UNITDIR)/reprieved.service
	install -d $(DESTDIR)/etc/reprieve/reprieve.conf.d
	test -e $(DESTDIR)/etc/reprieve/reprieve.conf || \
		install -m644 userspace/daemon/reprieve.conf $(DESTDIR)/etc/reprieve/
	install -Dm644 -t $(DESTDIR)$(DATADIR)/doc/reprieve/examples userspace/daemon/alerts.yml
	install -Dm644 -t $(DESTDIR)$(MANDIR)/man5 $(B)/reprieve.conf.5
	install -Dm644 -t $(DESTDIR)$(MANDIR)/man8 $(B)/reprieved.8
