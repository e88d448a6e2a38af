# SPDX-License-Identifier: GPL-2.0-only
#
# Each part of the tree has a build.mk, which adds to these lists:
#   ALL             what `make` builds
#   INSTALL         the targets that `make install` runs
#   GENERATED       headers that must exist before clang-tidy runs
#   TESTS           programs that print TAP, run by `make test`
#   TEST_NEEDS      what must be built before them
#   LINT            more targets for `make lint`
#   TIDY_SKIP       C files that clang-tidy cannot compile as ordinary userspace
#   BUILD_PACKAGES  Debian packages that `make` needs
#   TEST_PACKAGES   and those that `make test` needs besides

VERSION := 0.2.0
PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
SBINDIR ?= $(PREFIX)/sbin
LIBDIR ?= $(PREFIX)/lib
DATADIR ?= $(PREFIX)/share
MANDIR ?= $(DATADIR)/man
ARCH ?= $(shell uname -m)
B := build

CFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra -Werror -Wno-unused-parameter -Wno-missing-field-initializers
override CPPFLAGS += -D_GNU_SOURCE -DVERSION='"$(VERSION)"' -Iuserspace -Iinclude -I$(B)
COMPILE = $(CC) -std=gnu11 $(WARNINGS) $(CPPFLAGS) $(CFLAGS)
LINK = $(CC) $(CFLAGS) $(LDFLAGS) -Wl,--as-needed -o $@ $(filter %.o %.a,$^)
SUBMAKE = $(MAKE) --no-print-directory -j$(shell nproc)
objects = $(patsubst %.c,$(B)/%.o,$(1))
# Whoever has built something, stages an install or is not on Debian 12 sees to the packages alone.
set_up_once = [ -e $(CORE) ] || [ -n "$(DESTDIR)" ] || \
	! grep -qsx VERSION_CODENAME=bookworm /etc/os-release || scripts/need $(1)

LINT :=
BUILD_PACKAGES := gcc libc6-dev pkg-config scdoc
TEST_PACKAGES := clang-format clang-tidy shellcheck flake8 python3 git

.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
.SECONDARY:
.PHONY: all install install-parts setup test check lint format clean help

include scripts/cross.mk userspace/build.mk
TOOLS_PACKAGES := $(BUILD_PACKAGES)
include kmod/build.mk bpf/build.mk $(wildcard userspace/*/build.mk selftests/*/build.mk) debian/build.mk

all: $(ALL) ## Build everything

$(B)/%.o: %.c
	@mkdir -p $(@D)
	$(COMPILE) -MMD -MP -c -o $@ $<

vpath %.scd $(wildcard userspace/*/)
$(B)/%: %.scd
	@mkdir -p $(@D)
	scdoc <$< >$@

# What INSTALL holds depends on the packages that are there, so a second make reads it.
install: ## Install under PREFIX, within DESTDIR
	@$(call set_up_once,$(BUILD_PACKAGES))
	@$(SUBMAKE) install-parts

install-parts: $(INSTALL)

setup: ## Install the Debian packages that the build needs
	@scripts/need $(BUILD_PACKAGES)

test: ## Set up, lint, and run every test
	@scripts/need $(BUILD_PACKAGES) $(TEST_PACKAGES)
	@$(SUBMAKE) -s lint all $(TEST_NEEDS)
	@selftests/run $(TESTS)

check: all $(TEST_NEEDS) ## Run the tests whose path contains T, as in `make check T=ranking`
	@selftests/run $(foreach t,$(TESTS),$(if $(findstring $(T),$t),$t))

include scripts/lint.mk

clean: ## Remove what was built
	rm -rf $(B)

help: ## List these targets
	@sed -n 's/^\([a-z0-9-]*\):.*## /\1\t/p' $(MAKEFILE_LIST) | expand -t 18

-include $(shell find $(B)/userspace $(B)/selftests -name '*.d' 2>/dev/null)
