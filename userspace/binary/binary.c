// SPDX-License-Identifier: GPL-2.0-only
#include "binary/binary.h"

#include <gelf.h>
#include <libiberty/libiberty.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
	CACHE_SIZE = 128,
	NT_REPRIEVE_ENTRY = 1,
};

/* Most recently used first. */
static struct binary *cache;

static void read_note(struct binary *binary, struct cursor *notes, size_t align)
{
	uint64_t name_size = cursor_unsigned(notes, 4), size = cursor_unsigned(notes, 4);
	uint64_t type = cursor_unsigned(notes, 4);
	struct cursor name = cursor_take(notes, name_size), body;
	const char *owner = cursor_string(&name);

	cursor_skip(notes, -notes->address % align);
	body = cursor_take(notes, size);
	cursor_skip(notes, -notes->address % align);
	if (type == NT_GNU_BUILD_ID && !strcmp(owner, "GNU")) {
		for (size_t i = 0; body.left && i + 2 < sizeof(binary->build_id); i += 2)
			sprintf(binary->build_id + i, "%02x", (int)cursor_unsigned(&body, 1));
	} else if (type == NT_REPRIEVE_ENTRY && size == 4 && !strcmp(owner, "reprieve")) {
		binary->crash_entry = body.address;
		binary->crash_entry += (int32_t)cursor_unsigned(&body, 4);
	}
}

static void read_segments(struct binary *binary)
{
	GElf_Phdr header;

	for (int i = 0; gelf_getphdr(binary->elf, i, &header); i++) {
		if (header.p_type == PT_GNU_EH_FRAME)
			binary->frame_index = header.p_vaddr;
		if (header.p_type != PT_LOAD || binary->segment_count == BINARY_MAX_SEGMENTS ||
		    header.p_offset > binary->image_size ||
		    header.p_filesz > binary->image_size - header.p_offset)
			continue;
		binary->segments[binary->segment_count++] =
			(struct segment){ header.p_vaddr, header.p_offset, header.p_filesz,
					  header.p_memsz, header.p_flags };
	}
	for (int i = 0; gelf_getphdr(binary->elf, i, &header); i++) {
		struct cursor all = binary_cursor(binary, header.p_vaddr);
		struct cursor notes = cursor_take(&all, header.p_filesz);

		while (header.p_type == PT_NOTE && notes.left)
			read_note(binary, &notes, header.p_align == 8 ? 8 : 4);
	}
}

static void read_soname(struct binary *binary, const struct section *dynamic)
{
	GElf_Dyn entry;

	for (int i = 0; gelf_getdyn(dynamic->data, i, &entry); i++)
		if (entry.d_tag == DT_SONAME)
			binary->soname =
				elf_strptr(binary->elf, dynamic->strings, entry.d_un.d_val) ?: "";
}

static void read_sections(struct binary *binary)
{
	struct section dynamic = { 0 };
	size_t names = 0;
	GElf_Shdr header;

	elf_getshdrstrndx(binary->elf, &names);
	for (Elf_Scn *scn = NULL; (scn = elf_nextscn(binary->elf, scn));) {
		struct section *wanted = NULL;
		const char *name;

		if (!gelf_getshdr(scn, &header))
			continue;
		name = elf_strptr(binary->elf, names, header.sh_name) ?: "";
		if (header.sh_type == SHT_DYNSYM) {
			wanted = &binary->dynsym;
		} else if (header.sh_type == SHT_SYMTAB) {
			wanted = &binary->symtab;
		} else if (header.sh_type == SHT_GNU_HASH) {
			wanted = &binary->gnu_hash;
		} else if (header.sh_type == SHT_GNU_versym) {
			wanted = &binary->versions;
		} else if (header.sh_type == SHT_DYNAMIC) {
			wanted = &dynamic;
		} else if (!strcmp(name, ".rela.plt")) {
			wanted = &binary->plt_relocations;
		} else if (!strcmp(name, ".eh_frame")) {
			binary->frames = header.sh_addr;
			binary->frames_size = header.sh_size;
		}
		if (wanted)
			*wanted = (struct section){ elf_getdata(scn, NULL), header.sh_link };
	}
	read_soname(binary, &dynamic);
}

struct binary *binary_from_elf(Elf *elf)
{
	struct binary *binary;
	GElf_Ehdr header;

	if (!gelf_getehdr(elf, &header) || header.e_ident[EI_CLASS] != ELFCLASS64 ||
	    header.e_machine != arch.machine) {
		elf_end(elf);
		return NULL;
	}
	binary = xcalloc(1, sizeof(*binary));
	binary->elf = elf;
	binary->soname = "";
	binary->image = (const unsigned char *)elf_rawfile(elf, &binary->image_size);
	read_segments(binary);
	read_sections(binary);
	return binary;
}

void binary_free(struct binary *binary)
{
	table_free_values(&binary->rules);
	table_free_values(&binary->results);
	table_free_values(&binary->flows);
	table_deinit(&binary->endings);
	free(binary->functions);
	elf_end(binary->elf);
	free(binary);
}

static bool same_file(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino && a->st_size == b->st_size &&
	       a->st_ctim.tv_sec == b->st_ctim.tv_sec && a->st_ctim.tv_nsec == b->st_ctim.tv_nsec;
}

static struct binary *load(int fd, const struct stat *identity)
{
	struct binary *binary;
	char link[32];

	elf_version(EV_CURRENT);
	binary = binary_from_elf(elf_begin(fd, ELF_C_READ_MMAP, NULL));
	if (!binary)
		return NULL;
	elf_cntl(binary->elf, ELF_C_FDDONE);
	binary->identity = *identity;
	snprintf(link, sizeof(link), "/proc/self/fd/%d", fd);
	if (readlink(link, binary->path, sizeof(binary->path) - 1) < 0)
		strcpy(binary->path, "?");
	return binary;
}

struct binary *binary_open(int fd)
{
	struct binary **link = &cache, *binary;
	struct stat identity;

	if (fstat(fd, &identity))
		return NULL;
	while (*link && !same_file(&(*link)->identity, &identity))
		link = &(*link)->next;
	binary = *link;
	if (binary)
		*link = binary->next;
	else
		binary = load(fd, &identity);
	if (binary) {
		binary->next = cache;
		cache = binary;
	}
	return binary;
}

void binary_cache_trim(void)
{
	struct binary **link = &cache, *binary;

	for (int kept = 0; *link && kept < CACHE_SIZE; kept++)
		link = &(*link)->next;
	while ((binary = *link)) {
		*link = binary->next;
		binary_free(binary);
	}
}

static const struct segment *binary_segment(const struct binary *binary, uint64_t address)
{
	for (unsigned int i = 0; i < binary->segment_count; i++)
		if (address - binary->segments[i].address < binary->segments[i].size)
			return &binary->segments[i];
	return NULL;
}

struct cursor binary_cursor(const struct binary *binary, uint64_t address)
{
	const struct segment *segment = binary_segment(binary, address);
	struct cursor cursor = { .failed = true };

	if (segment) {
		cursor = (struct cursor){ binary->image + segment->offset, segment->file_size,
					  segment->address };
		cursor_skip(&cursor, address - segment->address);
	}
	return cursor;
}

struct gadget binary_gadget(struct binary *binary, enum gadget_kind kind)
{
	struct gadget *gadget = &binary->gadgets[kind];

	for (unsigned int i = 0;
	     i < binary->segment_count && !binary->searched[kind] && !gadget->address; i++) {
		const struct segment *segment = &binary->segments[i];

		if (segment->flags & PF_X)
			*gadget = arch.find_gadget(kind, binary->image + segment->offset,
						   segment->file_size, segment->address);
	}
	binary->searched[kind] = true;
	return *gadget;
}
