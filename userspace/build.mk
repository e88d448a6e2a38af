# SPDX-License-Identifier: GPL-2.0-only
# What the command, the daemon and the unit tests share is one archive.

CORE := $(B)/core.a
CORE_FOLDERS := base arch arch/$(ARCH) binary process code context strategy trial ranking engine backend \
	backend/ptrace backend/module policy record
DECODER_LIBS_x86_64 := -lZydis
CORE_LIBS := -ldw -lelf $(DECODER_LIBS_$(ARCH)) -ljson-c -lsystemd -lsmartcols -lseccomp -liberty
BUILD_PACKAGES += libdw-dev libelf-dev libzydis-dev libjson-c-dev libsystemd-dev \
	libsmartcols-dev libseccomp-dev libiberty-dev libbpf-dev

$(CORE): $(call objects,$(wildcard $(CORE_FOLDERS:%=userspace/%/*.c)))
	rm -f $@
	$(AR) qcs $@ $^
