// SPDX-License-Identifier: GPL-2.0-only
/* The formats are in the Linux Standard Base, "Exception Frames", and the Itanium C++ ABI. */
#include "binary/function.h"

#include <dwarf.h>
#include <libiberty/libiberty.h>
#include <stdlib.h>
#include <string.h>

enum {
	MAX_ACTIONS = 64
};

/* Takes one CIE or FDE. Sets *@cie to the address of an FDE's CIE, or to 0. */
static struct cursor take_record(struct cursor *frames, uint64_t *cie)
{
	struct cursor record = cursor_take(frames, cursor_unsigned(frames, 4));
	uint64_t place = record.address, distance = cursor_unsigned(&record, 4);

	*cie = distance ? place - distance : 0;
	return record;
}

static void read_augmentation(struct cursor *cie, const char *letters, struct description *into)
{
	struct cursor data = cursor_take(cie, cursor_uleb(cie));

	for (; *letters; letters++) {
		if (*letters == 'R')
			into->address_encoding = cursor_unsigned(&data, 1);
		else if (*letters == 'L')
			into->exceptions_encoding = cursor_unsigned(&data, 1);
		else if (*letters == 'P')
			cursor_encoded(&data, cursor_unsigned(&data, 1));
		else if (*letters == 'S')
			into->signal_frame = true;
	}
	cie->failed |= data.failed;
}

static bool read_cie(const struct binary *binary, uint64_t address, struct description *into)
{
	struct cursor frames = binary_cursor(binary, address);
	struct cursor cie = take_record(&frames, &address);
	uint64_t version = cursor_unsigned(&cie, 1);
	const char *letters = cursor_string(&cie);

	*into = (struct description){ .augmented = *letters == 'z',
				      .address_encoding = DW_EH_PE_absptr,
				      .exceptions_encoding = DW_EH_PE_omit };
	into->code_unit = cursor_uleb(&cie);
	into->data_unit = cursor_sleb(&cie);
	into->return_column = version == 1 ? cursor_unsigned(&cie, 1) : cursor_uleb(&cie);
	if (into->augmented)
		read_augmentation(&cie, letters, into);
	into->common_rules = cie;
	return !address && !cie.failed;
}

static bool read_fde(const struct binary *binary, struct cursor *frames, struct description *into)
{
	struct function *function = &into->function;
	uint64_t cie;
	struct cursor fde = take_record(frames, &cie), data;

	if (!cie || !read_cie(binary, cie, into))
		return false;
	function->start = cursor_encoded(&fde, into->address_encoding);
	function->end = function->start + cursor_encoded(&fde, into->address_encoding & 0x0f);
	data = cursor_take(&fde, into->augmented ? cursor_uleb(&fde) : 0);
	if (data.left)
		function->exceptions = cursor_encoded(&data, into->exceptions_encoding);
	into->rules = fde;
	return !data.failed;
}

/* open_index() has checked that the table is all there. */
static uint64_t index_word(const struct binary *binary, struct cursor table, size_t number)
{
	int32_t word;

	memcpy(&word, table.at + sizeof(word) * number, sizeof(word));
	return binary->frame_index + word;
}

/* Finds the sorted table of .eh_frame_hdr, and returns how many entries it has. */
static size_t open_index(const struct binary *binary, struct cursor *table)
{
	uint64_t version, frames_form, count_form, form, count;

	*table = binary_cursor(binary, binary->frame_index);
	version = cursor_unsigned(table, 1);
	frames_form = cursor_unsigned(table, 1);
	count_form = cursor_unsigned(table, 1);
	form = cursor_unsigned(table, 1);
	cursor_encoded(table, frames_form);
	count = cursor_encoded(table, count_form);
	if (version != 1 || form != (DW_EH_PE_datarel | DW_EH_PE_sdata4) || count > table->left / 8)
		return 0;
	return count;
}

/* The last FDE that starts at or below @address. */
static uint64_t search_index(const struct binary *binary, uint64_t address)
{
	struct cursor table;
	size_t low = 0, high = open_index(binary, &table);
	while (low < high) {
		size_t middle = (low + high) / 2;

		if (index_word(binary, table, 2 * middle) <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low ? index_word(binary, table, 2 * low - 1) : 0;
}

static int by_start(const void *left, const void *right)
{
	const struct function_entry *a = left, *b = right;

	return (a->start > b->start) - (a->start < b->start);
}

/* A static program has no .eh_frame_hdr. */
static void make_index(struct binary *binary)
{
	struct cursor all = binary_cursor(binary, binary->frames);
	struct cursor frames = cursor_take(&all, binary->frames_size);
	struct description fde;

	/* An FDE that reads well has a length, a CIE and two addresses. */
	binary->functions = xmalloc((frames.left / 10 + 1) * sizeof(*binary->functions));
	while (frames.left) {
		uint64_t at = frames.address;

		if (read_fde(binary, &frames, &fde) && fde.function.start)
			binary->functions[binary->function_count++] =
				(struct function_entry){ fde.function.start, at };
	}
	qsort(binary->functions, binary->function_count, sizeof(*binary->functions), by_start);
}

static int between_entries(const void *key, const void *element)
{
	const struct function_entry *entry = element;
	uint64_t address = *(const uint64_t *)key;

	return address < entry[0].start ? -1 : address >= entry[1].start;
}

static uint64_t search_own_index(struct binary *binary, uint64_t address)
{
	const struct function_entry *entry;

	if (!binary->functions)
		make_index(binary);
	binary->functions[binary->function_count].start = UINT64_MAX;
	entry = bsearch(&address, binary->functions, binary->function_count, sizeof(*entry),
			between_entries);
	return entry ? entry->description : 0;
}

static uint64_t find_fde(struct binary *binary, uint64_t address)
{
	return binary->frame_index ? search_index(binary, address) :
				     search_own_index(binary, address);
}

uint64_t function_described_before(struct binary *binary, uint64_t address)
{
	uint64_t fde = find_fde(binary, address);
	struct function_entry before = { 0 }, entry;
	struct cursor table;
	size_t count = binary->frame_index ? open_index(binary, &table) : binary->function_count;

	for (size_t i = 0; i < count; i++) {
		if (binary->frame_index)
			entry = (struct function_entry){ index_word(binary, table, 2 * i),
							 index_word(binary, table, 2 * i + 1) };
		else
			entry = binary->functions[i];
		if (entry.description < fde && entry.description > before.description)
			before = entry;
	}
	return before.start;
}

bool function_describe(struct binary *binary, uint64_t address, struct description *description)
{
	uint64_t fde = find_fde(binary, address);
	struct cursor frames = binary_cursor(binary, fde);
	const struct function *found = &description->function;

	return fde && read_fde(binary, &frames, description) && address >= found->start &&
	       address < found->end &&
	       found->end - found->start <= binary_cursor(binary, found->start).left;
}

bool function_find(struct binary *binary, uint64_t address, struct function *function)
{
	struct description description;

	if (!function_describe(binary, address, &description))
		return false;
	*function = description.function;
	return true;
}

/* A filter above 0 is a catch clause, 0 a clean-up, and one below an exception specification. */
static enum landing read_actions(const struct binary *binary, uint64_t action)
{
	for (int i = 0; i < MAX_ACTIONS; i++) {
		struct cursor record = binary_cursor(binary, action);
		int64_t filter = cursor_sleb(&record), next;

		action = record.address;
		next = cursor_sleb(&record);
		if (record.failed || filter < 0)
			break;
		if (filter || !next)
			return filter ? LANDING_CATCH : LANDING_CLEANUP;
		action += next;
	}
	return LANDING_TERMINATE;
}

enum landing function_landing(const struct binary *binary, const struct function *function,
			      uint64_t address)
{
	struct cursor area = binary_cursor(binary, function->exceptions), sites;
	uint8_t form;

	if (!function->exceptions)
		return LANDING_NONE;
	cursor_encoded(&area, cursor_unsigned(&area, 1)); /* the base of the landing pads */
	if (cursor_unsigned(&area, 1) != DW_EH_PE_omit)
		cursor_uleb(&area); /* the table of types */
	form = cursor_unsigned(&area, 1);
	sites = cursor_take(&area, cursor_uleb(&area));

	while (sites.left && !sites.failed) {
		uint64_t start = function->start + cursor_encoded(&sites, form);
		uint64_t size = cursor_encoded(&sites, form), pad = cursor_encoded(&sites, form);
		uint64_t action = cursor_uleb(&sites);

		if (sites.failed || address - start >= size)
			continue;
		if (!pad)
			return LANDING_NONE;
		return action ? read_actions(binary, area.address + action - 1) : LANDING_CLEANUP;
	}
	return LANDING_TERMINATE;
}
