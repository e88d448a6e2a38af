# SPDX-License-Identifier: GPL-2.0-only
# A program that calls module_open() depends on MODULE_OBJECTS, and links with MODULE_LIBS.

BPFTOOL ?= /usr/sbin/bpftool
BPF_SOURCES := $(wildcard bpf/*.bpf.c)
BPF_ARCH := $(patsubst x86_64,x86,$(ARCH:aarch64=arm64))
MODULE_OBJECTS := $(B)/bpf/loader.o
MODULE_LIBS := -lbpf

GENERATED += $(B)/bpf/reprieve.skel.h
# The analyser does not know that libbpf frees a skeleton, and finds a leak in the generated code.
TIDY_SKIP += $(BPF_SOURCES) bpf/loader.c
BUILD_PACKAGES += clang bpftool

$(B)/bpf/%.bpf.o: bpf/%.bpf.c $(wildcard bpf/*.h)
	@mkdir -p $(@D)
	clang -target bpf -O2 -g $(WARNINGS) -D__TARGET_ARCH_$(BPF_ARCH) \
		--sysroot=$(SYSROOT)/ -I=/usr/include/$(TRIPLET) -c -o $@ $<

$(B)/bpf/reprieve.skel.h: $(call objects,$(BPF_SOURCES))
	$(BPFTOOL) gen object $(@D)/linked.o $^
	$(BPFTOOL) gen skeleton $(@D)/linked.o name reprieve_bpf >$@

$(MODULE_OBJECTS): $(B)/bpf/reprieve.skel.h bpf/loader.h
$(B)/reprieved: $(MODULE_OBJECTS)
