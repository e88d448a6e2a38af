/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * An ELF file of code, and what has been learned from it. The file is untrusted. All addresses
 * here are the file's own, before any load bias.
 */
#ifndef BINARY_BINARY_H
#define BINARY_BINARY_H

#include <gelf.h>
#include <sys/stat.h>

#include "arch/arch.h"
#include "binary/cursor.h"
#include "binary/table.h"

enum {
	BINARY_MAX_SEGMENTS = 16
};

struct segment {
	uint64_t address, offset, file_size, size;
	unsigned int flags; /* PF_* */
};

/* A section, with the string table that it links to. */
struct section {
	Elf_Data *data;
	size_t strings;
};

struct binary {
	struct binary *next; /* in the cache */
	struct stat identity;
	char path[256];
	char build_id[41];
	const char *soname; /* never NULL */
	uint64_t crash_entry; /* of a program that has libreprieve linked in, or 0 */

	Elf *elf;
	const unsigned char *image;
	size_t image_size;
	struct segment segments[BINARY_MAX_SEGMENTS];
	unsigned int segment_count;
	struct section dynsym, symtab, gnu_hash, versions, plt_relocations;
	uint64_t frame_index, frames, frames_size; /* .eh_frame_hdr and .eh_frame */

	/* Learned on demand, and kept while the file is cached. */
	struct table rules; /* by pc: struct cfi_rule */
	struct table endings; /* by function: how it ends */
	struct table results; /* by function: what it returns */
	struct table flows; /* by call site and value: what follows */
	struct function_entry *functions; /* where the file has no index of its own */
	size_t function_count;
	struct gadget gadgets[GADGET_COUNT];
	bool searched[GADGET_COUNT];
};

/* Reads the file @fd, or finds it in the cache. NULL if it is no ELF file for this machine. */
struct binary *binary_open(int fd);
/* Bounds the cache. No binary may be in use. */
void binary_cache_trim(void);
/* For a file that is not to be cached. Takes over @elf, even on failure. */
struct binary *binary_from_elf(Elf *elf);
void binary_free(struct binary *binary);

/* From @address to the end of what the file holds of its segment. */
struct cursor binary_cursor(const struct binary *binary, uint64_t address);
struct gadget binary_gadget(struct binary *binary, enum gadget_kind kind);

#endif
