# SPDX-License-Identifier: GPL-2.0-only
# With an ARCH that is not this machine's, the build goes to build/ARCH and links against a private
# root of Debian's packages. That root gets each lib*-dev of BUILD_PACKAGES and TEST_PACKAGES, and
#   GUEST_PACKAGES  the programs that tests run in a guest of ARCH

DEBIAN_ARCH_x86_64 := amd64
DEBIAN_ARCH_aarch64 := arm64
DEBIAN_ARCH := $(or $(DEBIAN_ARCH_$(ARCH)),$(error ARCH is x86_64 or aarch64, not '$(ARCH)'))
TRIPLET := $(ARCH)-linux-gnu
VM := selftests/vm --arch $(DEBIAN_ARCH)

ifneq ($(ARCH),$(shell uname -m))
B := $(B)/$(ARCH)
CROSS_COMPILE := $(TRIPLET)-
CROSS_PACKAGES := $(addsuffix -$(subst _,-,$(TRIPLET)),gcc g++)
CC = $(CROSS_COMPILE)gcc --sysroot=$(SYSROOT)
CXX = $(CROSS_COMPILE)g++ --sysroot=$(SYSROOT)
AR := $(CROSS_COMPILE)ar
OBJCOPY := $(CROSS_COMPILE)objcopy
CLANG_TARGET = --target=$(TRIPLET) --sysroot=$(SYSROOT)
$(B)/tidy/%: private override CPPFLAGS += $(CLANG_TARGET)

# Make brings an included file up to date before all else, and so the root too.
include $(B)/sysroot.mk
$(B)/sysroot.mk: FORCE
	@mkdir -p $(@D)
	@scripts/need $(CROSS_PACKAGES)
	@line="SYSROOT := $$(scripts/debian-root $(DEBIAN_ARCH) libstdc++-12-dev $(sort $(GUEST_PACKAGES) \
		$(filter-out libclang%,$(filter lib%-dev,$(BUILD_PACKAGES) $(TEST_PACKAGES)))))" && \
		{ grep -sqxF "$$line" $@ || echo "$$line" >$@; }
endif
