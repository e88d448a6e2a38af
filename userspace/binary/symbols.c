// SPDX-License-Identifier: GPL-2.0-only
#include "binary/symbols.h"

#include <gelf.h>
#include <string.h>

enum {
	VERSION_HIDDEN = 0x8000
};

static const char *name_of(const struct binary *binary, const struct section *table,
			   const GElf_Sym *symbol)
{
	return elf_strptr(binary->elf, table->strings, symbol->st_name) ?: "";
}

/* An indirect function's symbol is its resolver, and a thread-local's is an offset. */
static bool defines(const struct binary *binary, const struct section *table,
		    const GElf_Sym *symbol, const char *name)
{
	int type = GELF_ST_TYPE(symbol->st_info);

	return symbol->st_shndx != SHN_UNDEF && (type == STT_FUNC || type == STT_OBJECT) &&
	       !strcmp(name_of(binary, table, symbol), name);
}

static bool is_old_version(const struct binary *binary, int index)
{
	GElf_Versym version;

	return gelf_getversym(binary->versions.data, index, &version) && version & VERSION_HIDDEN;
}

static struct cursor hash_table(const struct binary *binary)
{
	const Elf_Data *table = binary->gnu_hash.data;

	return table && table->d_buf ? (struct cursor){ table->d_buf, table->d_size } :
				       (struct cursor){ 0 };
}

/* The first symbol of @name's chain in .gnu.hash, with @chain at its entry; 0 if there is none. */
static uint32_t find_chain(const struct binary *binary, const char *name, struct cursor *chain)
{
	struct cursor all = hash_table(binary), buckets;
	uint64_t count = cursor_unsigned(&all, 4), base = cursor_unsigned(&all, 4);
	uint32_t first;

	cursor_skip(&all, 4 + 8 * cursor_unsigned(&all, 4));
	buckets = cursor_take(&all, 4 * count);
	if (!count)
		return 0;
	cursor_skip(&buckets, 4 * (elf_gnu_hash(name) % count));
	first = cursor_unsigned(&buckets, 4);
	cursor_skip(&all, 4 * (first - base));
	*chain = all;
	return first < base || all.failed ? 0 : first;
}

static uint64_t find_hashed(const struct binary *binary, const char *name)
{
	struct cursor chain;
	GElf_Sym symbol;

	for (uint32_t i = find_chain(binary, name, &chain);
	     i && gelf_getsym(binary->dynsym.data, i, &symbol); i++) {
		if (defines(binary, &binary->dynsym, &symbol, name) && !is_old_version(binary, i))
			return symbol.st_value;
		if (cursor_unsigned(&chain, 4) & 1 || chain.failed)
			break;
	}
	return 0;
}

uint64_t symbol_find(const struct binary *binary, const char *name)
{
	const struct section *table = binary->dynsym.data ? &binary->dynsym : &binary->symtab;
	GElf_Sym symbol;

	if (binary->gnu_hash.data)
		return find_hashed(binary, name);
	for (int i = 0; gelf_getsym(table->data, i, &symbol); i++)
		if (defines(binary, table, &symbol, name))
			return symbol.st_value;
	return 0;
}

const char *symbol_at(const struct binary *binary, uint64_t address, uint64_t *offset)
{
	const struct section *table = binary->symtab.data ? &binary->symtab : &binary->dynsym;
	const char *best = NULL, *name;
	GElf_Sym symbol;

	for (int i = 0; gelf_getsym(table->data, i, &symbol); i++) {
		if (symbol.st_shndx == SHN_UNDEF || GELF_ST_TYPE(symbol.st_info) != STT_FUNC ||
		    address - symbol.st_value >= symbol.st_size)
			continue;
		/* Of aliases, the shortest is the one that people know. */
		name = name_of(binary, table, &symbol);
		if (!best || strlen(name) < strlen(best)) {
			best = name;
			*offset = address - symbol.st_value;
		}
	}
	return best;
}

/* With .gnu.hash, what a file needs comes ahead of the first symbol that is hashed, if one is. */
bool symbol_is_needed(const struct binary *binary, const char *name)
{
	struct cursor hash = hash_table(binary);
	uint64_t first = cursor_unsigned(&hash, 8) >> 32, end = first > 1 ? first : INT32_MAX;
	GElf_Sym symbol;

	for (uint64_t i = 0; i < end && gelf_getsym(binary->dynsym.data, i, &symbol); i++)
		if (symbol.st_shndx == SHN_UNDEF &&
		    !strcmp(name_of(binary, &binary->dynsym, &symbol), name))
			return true;
	return false;
}

const char *symbol_imported(const struct binary *binary, uint64_t slot)
{
	Elf_Data *relocations = binary->plt_relocations.data;
	GElf_Rela relocation;
	GElf_Sym symbol;
	int guess;

	/* Linkers list the slots in order, and the scan is for one that does not. */
	if (!gelf_getrela(relocations, 0, &relocation))
		return NULL;
	guess = (slot - relocation.r_offset) / sizeof(slot);
	if (!gelf_getrela(relocations, guess, &relocation) || relocation.r_offset != slot)
		for (int i = 0; gelf_getrela(relocations, i, &relocation); i++)
			if (relocation.r_offset == slot)
				break;
	if (relocation.r_offset != slot ||
	    !gelf_getsym(binary->dynsym.data, GELF_R_SYM(relocation.r_info), &symbol))
		return NULL;
	return name_of(binary, &binary->dynsym, &symbol);
}
