# SPDX-License-Identifier: GPL-2.0-only

LIBEXECDIR ?= $(PREFIX)/libexec
override CPPFLAGS += -DLIBEXECDIR='"$(LIBEXECDIR)"'

ALL += $(B)/reprieve
INSTALL += install-cli

$(B)/reprieve: $(call objects,$(wildcard userspace/cli/*.c)) $(CORE)
	$(LINK) $(CORE_LIBS)

.PHONY: install-cli
install-cli: $(B)/reprieve
	install -D $< $(DESTDIR)$(BINDIR)/reprieve
