# SPDX-License-Identifier: GPL-2.0-only

LIBEXECDIR ?= $(PREFIX)/libexec
override CPPFLAGS += -DLIBEXECDIR='"$(LIBEXECDIR)"'

ALL += $(B)/reprieve $(B)/reprieve.1
BUILD_PACKAGES += scdoc
INSTALL += install-cli

$(B)/reprieve: $(call objects,$(wildcard userspace/cli/*.c)) $(CORE)
	$(LINK) $(CORE_LIBS)

$(B)/reprieve.1: userspace/cli/reprieve.1.scd
	@mkdir -p $(@D)
	scdoc <$< >$@

.PHONY: install-cli
install-cli: $(B)/reprieve $(B)/reprieve.1
	install -D $< $(DESTDIR)$(BINDIR)/reprieve
	install -Dm644 -t $(DESTDIR)$(MANDIR)/man1 $(B)/reprieve.1
	install -Dm644 userspace/cli/completion.bash \
		$(DESTDIR)$(DATADIR)/bash-completion/completions/reprieve
