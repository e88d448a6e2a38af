# SPDX-License-Identifier: GPL-2.0-only

LIBEXECDIR ?= $(PREFIX)/libexec
override CPPFLAGS += -DLIBEXECDIR='"$(LIBEXECDIR)"' -DKERNEL_SERIES='"$(DEBIAN_SERIES)"'

ALL += $(B)/reprieve $(B)/reprieve.1
INSTALL += install-cli

$(B)/reprieve: $(call objects,$(wildcard userspace/cli/*.c)) $(CORE)
	$(LINK) $(CORE_LIBS)

.PHONY: tools install-tools install-cli
tools: $(B)/reprieve ## Build only the command, for `reprieve run`: no kernel headers or QEMU

install-tools: ## Install only that
	@$(call set_up_once,$(TOOLS_PACKAGES))
	@$(SUBMAKE) install-cli install-profiles

install-cli: $(B)/reprieve $(B)/reprieve.1
	install -D $< $(DESTDIR)$(BINDIR)/reprieve
	install -Dm644 -t $(DESTDIR)$(MANDIR)/man1 $(B)/reprieve.1
	install -Dm644 userspace/cli/completion.bash \
		$(DESTDIR)$(DATADIR)/bash-completion/completions/reprieve
