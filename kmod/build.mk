# SPDX-License-Identifier: GPL-2.0-only
# The module is built for KERNEL if that is of a series that it supports and its headers are here,
# and otherwise for Debian's current kernels.

KERNEL ?= $(shell uname -r)
KERNEL_HEADERS ?= $(SYSROOT)/lib/modules/$(KERNEL)/build
DEBIAN_SERIES := 6.1 6.12
# The one that `make demo` and `make corpus-vm` boot.
SERIES ?= 6.1
DEBIAN_MODULES := $(DEBIAN_SERIES:%=$(B)/kmod/%/reprieve.ko)
HAS_HEADERS := $(and $(filter $(DEBIAN_SERIES:=.%),$(KERNEL)),$(wildcard $(KERNEL_HEADERS)/Makefile))
MODULES := $(if $(HAS_HEADERS),$(B)/kmod/$(KERNEL)/reprieve.ko,$(DEBIAN_MODULES))
ifeq ($(origin KERNEL)$(HAS_HEADERS),command line)
$(error Linux $(KERNEL) is not of $(DEBIAN_SERIES), or has no headers in $(KERNEL_HEADERS))
endif
KMOD_SOURCES := Kbuild include/linux/reprieve.h $(wildcard kmod/*.[ch])

ALL += $(MODULES)
INSTALL += install-kmod
LINT += lint-kmod
TIDY_SKIP += $(wildcard kmod/*.c)
BUILD_PACKAGES += kmod cpio xz-utils zstd
TEST_PACKAGES += sparse perl

# Kbuild writes beside its sources, so it is given links to them.
# kbuild FOLDER, ARGUMENTS
kbuild = mkdir -p $1/kmod $1/include/linux && \
	$(foreach f,$(KMOD_SOURCES),ln -sfn $(CURDIR)/$f $1/$f &&) \
	$(MAKE) -s -C $1/headers/ M=$(abspath $1) ARCH=$(ARCH:aarch64=arm64) \
		CROSS_COMPILE=$(CROSS_COMPILE) CONFIG_DEBUG_INFO_BTF_MODULES= $2

$(B)/kmod/$(KERNEL)/headers:
	@mkdir -p $(@D)
	ln -sfn $(KERNEL_HEADERS) $@

# Asked each time, and touched only when Debian has a newer kernel.
$(patsubst %,$(B)/kmod/%/release,$(DEBIAN_SERIES) debug): $(B)/kmod/%/release: FORCE
	@mkdir -p $(@D)
	@kernel=$$(scripts/debian-kernel --arch $(DEBIAN_ARCH) $*) && ln -sfn "$$kernel/build" $(@D)/headers && \
		{ cmp -s "$$kernel/release" $@ || cp "$$kernel/release" $@; }

$(B)/kmod/$(KERNEL)/release: | $(B)/kmod/$(KERNEL)/headers
	echo $(KERNEL) >$@

$(B)/kmod/%/reprieve.ko: $(B)/kmod/%/release $(KMOD_SOURCES)
	@echo "Building reprieve.ko for Linux $$(cat $<)" >&2
	+@$(call kbuild,$(@D),KCFLAGS='-Werror -g0' modules)
	@touch $@

.PHONY: FORCE kmod install-kmod lint-kmod
FORCE:

kmod: $(MODULES) ## Build the kernel module alone; KERNEL=RELEASE picks another kernel

install-kmod: $(MODULES)
	for module in $^; do \
		release=$$(cat $${module%/*}/release) && \
		install -Dm644 $$module $(DESTDIR)/lib/modules/$$release/updates/reprieve.ko && \
		if [ -z "$(DESTDIR)" ] && [ -e /lib/modules/$$release/modules.order ]; then \
			depmod $$release; \
		fi || exit; \
	done

$(B)/kmod/sparse.ok: $(B)/kmod/6.1/reprieve.ko
	+@$(call kbuild,$(<D),KCFLAGS='-Werror -g0' C=2 CF=-Wsparse-error modules)
	@touch $@

# One source serves two series. It uses -ENOSYS and NR_CPUS only as the marks that the kernel sets.
$(B)/kmod/checkpatch.ok: $(filter %.c %.h,$(KMOD_SOURCES))
	@mkdir -p $(@D)
	kernel=$$(scripts/debian-kernel 6.12 harness) && \
		perl "$$kernel/harness/checkpatch.pl" --no-tree --strict --terse --no-summary --show-types \
		--ignore LINUX_VERSION_CODE,CONSTANT_COMPARISON,ENOSYS,NR_CPUS --file $^
	@touch $@

lint-kmod: $(B)/kmod/sparse.ok $(B)/kmod/checkpatch.ok
