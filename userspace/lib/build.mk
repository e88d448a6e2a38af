# SPDX-License-Identifier: GPL-2.0-only
# libreprieve, shared and static. It uses nothing else in the tree.

INCLUDEDIR ?= $(PREFIX)/include
OBJCOPY ?= objcopy

LIB_SONAME := libreprieve.so.0
LIB_SHARED := $(B)/libreprieve.so
LIB_STATIC := $(B)/libreprieve.a
LIB_MANUAL := $(B)/reprieve.3
LIB_SOURCES := $(filter-out userspace/lib/arch_%,$(wildcard userspace/lib/*.c)) \
	userspace/lib/arch_$(ARCH).c
LIB_OBJECTS := $(call objects,$(LIB_SOURCES))
LIB_SYMBOLS = $(shell sed -n 's/^\t\(reprieve_.*\);/\1/p' userspace/lib/libreprieve.map)

# Signal handlers use the thread-local variables, and any other model may allocate at first use.
LIB_CFLAGS := -fPIC -fexceptions -fno-lto -fno-plt -ftls-model=initial-exec
# Skipping a frame does not pop a shadow stack, so the objects must not claim to support one.
LIB_CFLAGS_x86_64 := -fcf-protection=branch
LIB_CFLAGS_aarch64 := -mbranch-protection=pac-ret+bti

ALL += $(LIB_SHARED) $(LIB_STATIC) $(LIB_MANUAL)
INSTALL += install-lib
BUILD_PACKAGES += binutils

$(LIB_OBJECTS): override CFLAGS += $(LIB_CFLAGS) $(LIB_CFLAGS_$(ARCH))

# nodelete: the pool's threads and the signal handlers outlive a dlclose().
$(B)/$(LIB_SONAME): $(LIB_OBJECTS) userspace/lib/libreprieve.map
	$(LINK) -shared -pthread -Wl,-soname,$(LIB_SONAME),-z,defs,-z,now,-z,nodelete \
		-Wl,--version-script,userspace/lib/libreprieve.map

$(LIB_SHARED): $(B)/$(LIB_SONAME)
	ln -sf $(LIB_SONAME) $@

# One object, so that its inner names stay out of the program's, and any use brings the note.
$(B)/libreprieve.o: $(LIB_OBJECTS) userspace/lib/libreprieve.map
	$(CC) -r -nostdlib -o $@ $(LIB_OBJECTS)
	$(OBJCOPY) $(LIB_SYMBOLS:%=-G %) -G DW.ref.__gcc_personality_v0 $@

$(LIB_STATIC): $(B)/libreprieve.o
	rm -f $@
	$(AR) qcs $@ $<

.PHONY: install-lib
install-lib: $(LIB_SHARED) $(LIB_STATIC) $(LIB_MANUAL)
	install -Dm644 -t $(DESTDIR)$(INCLUDEDIR) include/reprieve.h
	install -Dm644 -t $(DESTDIR)$(LIBDIR) $(B)/$(LIB_SONAME) $(LIB_STATIC)
	ln -sf $(LIB_SONAME) $(DESTDIR)$(LIBDIR)/libreprieve.so
	sed -e 's|@PREFIX@|$(PREFIX)|; s|@LIBDIR@|$(LIBDIR)|; s|@INCLUDEDIR@|$(INCLUDEDIR)|' \
		-e 's|@VERSION@|$(VERSION)|' userspace/lib/reprieve.pc.in | \
		install -Dm644 /dev/stdin $(DESTDIR)$(LIBDIR)/pkgconfig/reprieve.pc
	install -Dm644 -t $(DESTDIR)$(MANDIR)/man3 $(LIB_MANUAL)
	for name in $(LIB_SYMBOLS); do ln -sf reprieve.3 $(DESTDIR)$(MANDIR)/man3/$$name.3; done
