// SPDX-License-Identifier: GPL-2.0-only
#include "localize/symbols.h"

#include <Zydis/Zydis.h>
#include <fcntl.h>
#include <gelf.h>
#include <string.h>
#include <unistd.h>

#include "localize/profile.h"

#define PROLOGUE_INSTRUCTIONS 24
#define CASE_INSTRUCTIONS 6
#define MAX_CASES 4096
#define MAX_NAME 80

static Elf *open_elf(const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	Elf *elf;

	if (fd < 0)
		return NULL;
	elf_version(EV_CURRENT);
	elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
	elf_cntl(elf, ELF_C_FDREAD);
	close(fd);
	return elf;
}

static uint64_t find_function(Elf *elf, char **patterns)
{
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		GElf_Shdr header;
		GElf_Sym symbol;
		Elf_Data *data;

		if (!gelf_getshdr(section, &header) ||
		    (header.sh_type != SHT_SYMTAB && header.sh_type != SHT_DYNSYM))
			continue;
		data = elf_getdata(section, NULL);
		for (int i = 0; gelf_getsym(data, i, &symbol); i++) {
			const char *name = elf_strptr(elf, header.sh_link, symbol.st_name);

			if (GELF_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_shndx && name &&
			    patterns_match(patterns, name))
				return symbol.st_value;
		}
	}
	return 0;
}

static bool defines(const char *path, char **patterns)
{
	Elf *elf = open_elf(path);
	bool found = find_function(elf, patterns);

	elf_end(elf);
	return found;
}

char *symbols_find_file(const char *program, char **patterns)
{
	g_autoptr(GRegex) library = g_regex_new("=> (/.*) \\(0x", 0, 0, NULL);
	g_autoptr(GMatchInfo) match = NULL;
	g_autofree char *listing = NULL;

	if (defines(program, patterns))
		return g_strdup(program);
	if (!g_spawn_sync(NULL, (char *[]){ "ldd", (char *)program, NULL }, NULL,
			  G_SPAWN_SEARCH_PATH | G_SPAWN_STDERR_TO_DEV_NULL, NULL, NULL, &listing,
			  NULL, NULL, NULL))
		return NULL;
	for (g_regex_match(library, listing, 0, &match); g_match_info_matches(match);
	     g_match_info_next(match, NULL)) {
		g_autofree char *path = g_match_info_fetch(match, 1);

		if (defines(path, patterns))
			return g_steal_pointer(&path);
	}
	return NULL;
}

/* The @size bytes that are loaded at @address, or NULL. */
static const void *bytes_at(Elf *elf, uint64_t address, size_t size)
{
	size_t file_size;
	const char *file = elf_rawfile(elf, &file_size);
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
		uint64_t offset = address - segment.p_vaddr + segment.p_offset;

		if (segment.p_type == PT_LOAD && address - segment.p_vaddr < segment.p_filesz &&
		    offset < file_size && size <= file_size - offset)
			return file + offset;
	}
	return NULL;
}

/* Decodes the instruction at @address and moves past it. */
static bool decode(Elf *elf, uint64_t *address, ZydisDisassembledInstruction *decoded)
{
	const void *code = bytes_at(elf, *address, ZYDIS_MAX_INSTRUCTION_LENGTH);

	if (!code || ZYAN_FAILED(ZydisDisassembleIntel(ZYDIS_MACHINE_MODE_LONG_64, *address, code,
						       ZYDIS_MAX_INSTRUCTION_LENGTH, decoded)))
		return false;
	*address += decoded->info.length;
	return true;
}

/* The constant that an instruction takes or the address that it computes, or 0. */
static uint64_t constant_of(const ZydisDisassembledInstruction *decoded)
{
	const ZydisDecodedOperand *source = &decoded->operands[1];
	ZyanU64 address = 0;

	if (source->type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
		return source->imm.value.u;
	if (decoded->info.mnemonic == ZYDIS_MNEMONIC_LEA)
		ZydisCalcAbsoluteAddress(&decoded->info, source, decoded->runtime_address,
					 &address);
	return address;
}

static char *name_in_case(Elf *elf, uint64_t address)
{
	ZydisDisassembledInstruction decoded;

	for (int i = 0; i < CASE_INSTRUCTIONS && decode(elf, &address, &decoded); i++) {
		uint64_t constant = constant_of(&decoded);
		const char *text = bytes_at(elf, constant, MAX_NAME);

		/* A small constant is the string's length, which may also be a loaded address. */
		if (constant > MAX_NAME && text && g_ascii_isalpha(*text) &&
		    memchr(text, '\0', MAX_NAME))
			return g_strdup(text);
	}
	return NULL;
}

struct jump_table {
	uint64_t address, cases;
	bool relative; /* 32-bit offsets from the table, as in position-independent code */
};

static struct jump_table find_table(Elf *elf, uint64_t address)
{
	ZydisDisassembledInstruction decoded;
	struct jump_table table = {};

	for (int i = 0; i < PROLOGUE_INSTRUCTIONS && decode(elf, &address, &decoded); i++) {
		const ZydisDecodedOperand *target = &decoded.operands[0];

		if (decoded.info.mnemonic == ZYDIS_MNEMONIC_CMP)
			table.cases = MIN(constant_of(&decoded) + 1, MAX_CASES);
		if (decoded.info.mnemonic == ZYDIS_MNEMONIC_LEA)
			table.address = constant_of(&decoded);
		if (decoded.info.mnemonic != ZYDIS_MNEMONIC_JMP)
			continue;
		table.relative = target->type == ZYDIS_OPERAND_TYPE_REGISTER;
		if (target->type == ZYDIS_OPERAND_TYPE_MEMORY)
			table.address = target->mem.disp.value;
		return table;
	}
	return (struct jump_table){};
}

GPtrArray *symbols_read_switch(const char *file, const char *printer)
{
	GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
	Elf *elf = open_elf(file);
	uint64_t function = find_function(elf, (char *[]){ (char *)printer, NULL });
	struct jump_table table = function ? find_table(elf, function) : (struct jump_table){};
	size_t width = table.relative ? sizeof(int32_t) : sizeof(uint64_t);
	const char *entries = table.address ? bytes_at(elf, table.address, table.cases * width) : 0;

	for (uint64_t i = 0; entries && i < table.cases; i++) {
		uint64_t entry = 0;

		memcpy(&entry, entries + i * width, width);
		entry = table.relative ? table.address + (int32_t)entry : entry;
		g_ptr_array_add(names, name_in_case(elf, entry));
	}
	elf_end(elf);
	return names;
}
