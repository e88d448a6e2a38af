# SPDX-License-Identifier: GPL-2.0-only
# The localizer is built only where its libraries and Valgrind are; nothing else needs them.
# It finds the tracer and the profiles in the folder localize/ beside itself, here and installed.

LOCALIZE_PACKAGES := valgrind libglib2.0-dev duktape-dev node-acorn
LOCALIZE_MODULES := glib-2.0 duktape
ACORN ?= /usr/share/nodejs/acorn/dist/acorn.js

LOCALIZE_OBJECTS := $(call objects,$(wildcard userspace/localize/*.c))
TRACER_OBJECTS := $(call objects,$(wildcard userspace/localize/tracer/*.c)) \
	$(B)/userspace/localize/tracer/formula.o
LOCALIZE_DATA := $(patsubst userspace/localize/profiles/%,$(B)/localize/%, \
	$(wildcard userspace/localize/profiles/*))
LOCALIZE := $(B)/reprieve-localize $(B)/localize/tracer $(LOCALIZE_DATA)

system_headers = $(patsubst -I%,-isystem %,$(shell pkg-config --cflags $(1)))
LOCALIZE_FLAGS = $(call system_headers,$(LOCALIZE_MODULES)) -DACORN_PATH='"$(ACORN)"'
LOCALIZE_LIBS = $(shell pkg-config --libs $(LOCALIZE_MODULES)) -ljson-c -lelf -lZydis -liberty -lm
TRACER_FLAGS = $(call system_headers,valgrind) -DVGA_amd64 -DVGO_linux -DVGP_amd64_linux \
	-DVGPV_amd64_linux_vanilla

ifeq ($(ARCH),x86_64)
BUILD_PACKAGES += $(LOCALIZE_PACKAGES)
HAVE_LOCALIZE := $(shell pkg-config --exists valgrind $(LOCALIZE_MODULES) 2>/dev/null && echo y)
endif

ifdef HAVE_LOCALIZE
ALL += $(LOCALIZE) $(B)/reprieve-localize.1
INSTALL += install-localize
else
TIDY_SKIP += $(wildcard userspace/localize/*.c userspace/localize/*/*.c)
endif

$(LOCALIZE_OBJECTS): override CPPFLAGS += $(LOCALIZE_FLAGS)
$(B)/tidy/userspace/localize/%: override CPPFLAGS += $(LOCALIZE_FLAGS) $(TRACER_FLAGS)

$(B)/reprieve-localize: $(LOCALIZE_OBJECTS)
	$(LINK) $(LOCALIZE_LIBS)

# A Valgrind tool has no libc and a fixed address, so the user's hardening flags cannot apply.
$(TRACER_OBJECTS): override CPPFLAGS += $(TRACER_FLAGS) -U_FORTIFY_SOURCE
$(TRACER_OBJECTS): override CFLAGS := -O2 -g -fno-stack-protector -fno-builtin \
	-fno-strict-aliasing -fno-pie

$(B)/userspace/localize/tracer/formula.o: userspace/localize/formula.c
	@mkdir -p $(@D)
	$(COMPILE) -MMD -MP -c -o $@ $<

$(B)/localize/tracer: $(TRACER_OBJECTS)
	@mkdir -p $(@D)
	$(CC) -o $@ $^ -static -no-pie -nodefaultlibs -nostartfiles -u _start -Wl,--build-id=none \
		-Wl,-Ttext-segment=$(shell pkg-config --variable=valt_load_address valgrind) \
		$(shell pkg-config --libs valgrind) -lgcc-sup-amd64-linux

$(LOCALIZE_DATA): $(B)/localize/%: userspace/localize/profiles/%
	install -D -m 644 $< $@

.PHONY: localize install-localize
localize: $(LOCALIZE) ## Build only the localizer

install-localize: $(LOCALIZE) $(B)/reprieve-localize.1
	install -D -t $(DESTDIR)$(LIBEXECDIR)/reprieve $(B)/reprieve-localize
	install -D -t $(DESTDIR)$(LIBEXECDIR)/reprieve/localize $(B)/localize/tracer
	install -m 644 -t $(DESTDIR)$(LIBEXECDIR)/reprieve/localize $(LOCALIZE_DATA)
	install -D -m 644 -t $(DESTDIR)$(MANDIR)/man1 $(B)/reprieve-localize.1
