// SPDX-License-Identifier: GPL-2.0-only
#include "record/excerpt.h"

#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>

#include "arch/arch.h"

/* The bits of coredump_filter, from core(5). */
enum {
	DUMP_PRIVATE = 1 << 0,
	DUMP_SHARED = 1 << 1,
	DUMP_FILE = 1 << 2,
	DUMP_SHARED_FILE = 1 << 3
};

enum {
	STACK_BYTES = 256 << 10,
	GUARD_BYTES = 1 << 20,
	MAX_HEADERS = 32,
	MAX_TAGS = 256
};
enum {
	MAX_LIBRARIES = 256,
	MAX_NAME = 256
};

struct mapping *excerpt_mapping(const struct excerpt *excerpt, uint64_t address)
{
	int low = 0, high = excerpt->mapping_count;

	while (low < high) {
		int middle = (low + high) / 2;

		if (excerpt->mappings[middle].end <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low < excerpt->mapping_count ? &excerpt->mappings[low] : NULL;
}

static bool may_dump(const struct excerpt *excerpt, uint64_t page)
{
	const struct mapping *mapping = excerpt_mapping(excerpt, page);
	unsigned int filter = excerpt->subject->dump_filter, both = DUMP_SHARED | DUMP_SHARED_FILE;

	if (!mapping || mapping->start > page || !(mapping->prot & PROT_READ) ||
	    (mapping->flags & MAPPING_NODUMP))
		return false;
	/* Anonymous shared memory is a file too, and a mapping does not tell which kind it is. */
	if (mapping->flags & MAPPING_SHARED)
		return (filter & both) == both;
	return filter & (mapping->flags & MAPPING_FILE ? DUMP_PRIVATE | DUMP_FILE : DUMP_PRIVATE);
}

static void add(struct excerpt *excerpt, uint64_t address, uint64_t size)
{
	/* By offsets: a register may hold a small negative number, and the address then wraps. */
	for (uint64_t done = 0; done < address % ARCH_PAGE + size; done += ARCH_PAGE) {
		uint64_t page = page_of(address) + done;
		unsigned int i = 0;

		while (i < excerpt->count && excerpt->pages[i] != page)
			i++;
		if (i == excerpt->count && i < excerpt->limit && may_dump(excerpt, page))
			excerpt->pages[excerpt->count++] = page;
	}
}

/* Reads, and keeps what was read. */
static bool take(struct excerpt *excerpt, uint64_t address, void *buffer, size_t size)
{
	add(excerpt, address, size);
	return excerpt->in->ops->read(excerpt->in, address, buffer, size) == (ssize_t)size;
}

static void add_stack(struct excerpt *excerpt, uint64_t size)
{
	uint64_t sp = regs_sp(&excerpt->in->thread.regs);
	const struct mapping *stack = excerpt_mapping(excerpt, sp);

	/* After an overflow the pointer is in the guard, or in no mapping at all. */
	if (stack && !(stack->prot & PROT_READ))
		stack = excerpt_mapping(excerpt, stack->end);
	if (stack && stack->start < sp + GUARD_BYTES) {
		uint64_t low = MAX(stack->start, sp - arch.red_zone);

		add(excerpt, low, MIN(stack->end - low, size));
	}
}

/* The way that gdb goes: from the program's headers, by DT_DEBUG, to the dynamic linker's list. */
static uint64_t find_r_debug(struct excerpt *excerpt)
{
	uint64_t address = subject_auxv(excerpt->subject, AT_PHDR), bias = 0, dynamic = 0;
	uint64_t count = MIN(subject_auxv(excerpt->subject, AT_PHNUM), MAX_HEADERS);
	Elf64_Phdr headers[MAX_HEADERS];
	Elf64_Dyn tag;

	if (!take(excerpt, address, headers, count * sizeof(*headers)))
		return 0;
	for (uint64_t i = 0; i < count; i++) {
		if (headers[i].p_type == PT_PHDR)
			bias = address - headers[i].p_vaddr;
		else if (headers[i].p_type == PT_DYNAMIC)
			dynamic = headers[i].p_vaddr;
	}
	for (int i = 0; dynamic && i < MAX_TAGS; i++) {
		if (!take(excerpt, bias + dynamic + i * sizeof(tag), &tag, sizeof(tag)) ||
		    !tag.d_tag)
			break;
		if (tag.d_tag == DT_DEBUG)
			return tag.d_un.d_ptr;
	}
	return 0;
}

static void add_libraries(struct excerpt *excerpt)
{
	uint64_t address = find_r_debug(excerpt);
	struct r_debug debug;
	struct link_map link;

	if (!address || !take(excerpt, address, &debug, sizeof(debug)))
		return;
	link.l_next = debug.r_map;
	for (int i = 0; link.l_next && i < MAX_LIBRARIES; i++) {
		if (!take(excerpt, (uintptr_t)link.l_next, &link, sizeof(link)))
			return;
		add(excerpt, (uintptr_t)link.l_name, MAX_NAME);
		add(excerpt, link.l_addr, sizeof(Elf64_Ehdr)); /* and so its build id */
	}
}

static int by_address(const void *left, const void *right)
{
	const uint64_t *a = left, *b = right;

	return (*a > *b) - (*a < *b);
}

void excerpt_choose(struct excerpt *excerpt, const struct report *report)
{
	const struct regs *regs = &excerpt->in->thread.regs;

	add_stack(excerpt, 2 * ARCH_PAGE);
	add_libraries(excerpt);
	add_stack(excerpt, STACK_BYTES);
	add(excerpt, arch.thread_pointer(regs) - ARCH_PAGE / 2, ARCH_PAGE);
	for (int number = 0; number < ARCH_REGISTERS; number++)
		add(excerpt, arch.get(regs, number), 1);
	for (unsigned int i = 0; i < report->page_count; i++)
		add(excerpt, report->pages[i], 1);
	for (int i = 0; i < excerpt->mapping_count; i++) {
		const struct mapping *mapping = &excerpt->mappings[i];

		if (mapping->flags & MAPPING_VDSO)
			add(excerpt, mapping->start,
			    MIN(mapping->end - mapping->start, STACK_BYTES));
	}
	qsort(excerpt->pages, excerpt->count, sizeof(*excerpt->pages), by_address);
}
