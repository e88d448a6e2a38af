// SPDX-License-Identifier: GPL-2.0-only
/* Our reading of CFI against libdw's, on real files, and on rules that are damaged. */
#include <dwarf.h>
#include <elfutils/libdw.h>
#include <fcntl.h>
#include <link.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <cmocka.h>

#include "binary/cfi.h"

enum {
	SAMPLES = 50000
};

/* Reads "a register or the CFA, plus an offset". Returns the operations used, or 0. */
static size_t read_sum(const Dwarf_Op *ops, size_t count, struct place *place)
{
	uint64_t base = 0, offset = 0;
	size_t used = 1;

	if (ops->atom == DW_OP_call_frame_cfa) {
		/* libdw puts the CFA ahead of every expression, as DWARF has it pushed. */
		if (count > 1 && ops[1].atom >= DW_OP_breg0 && ops[1].atom <= DW_OP_breg31)
			return read_sum(ops + 1, count - 1, place) ? 2 : 0;
		if (count > 1 && ops[1].atom == DW_OP_plus_uconst)
			offset = ops[used++].number;
		place->base = PLACE_CFA;
	} else {
		if (ops->atom == DW_OP_bregx) {
			base = ops->number;
			offset = ops->number2;
		} else {
			base = ops->atom - DW_OP_breg0;
			offset = ops->number;
		}
		if (base >= ARCH_REGISTERS)
			return 0;
		place->base = base;
	}
	place->offset = offset;
	return place->offset == (int64_t)offset ? used : 0;
}

static struct place read_cfa(const Dwarf_Op *ops, size_t count)
{
	struct place place = { 0 };
	size_t used = count ? read_sum(ops, count, &place) : 0;

	if (!used || place.base == PLACE_CFA)
		return place;
	if (used == count)
		place.kind = PLACE_VALUE;
	else if (used + 1 == count && ops[used].atom == DW_OP_deref)
		place.kind = PLACE_MEMORY;
	return place;
}

static struct place read_register(const Dwarf_Op *ops, size_t count)
{
	struct place place = { 0 };
	size_t used;

	if (count == 1 && ops->atom == DW_OP_regx && ops->number < ARCH_REGISTERS)
		return (struct place){ PLACE_VALUE, ops->number };
	used = read_sum(ops, count, &place);
	if (used == count)
		place.kind = PLACE_MEMORY;
	else if (used && used + 1 == count && ops[used].atom == DW_OP_stack_value)
		place.kind = PLACE_VALUE;
	return place;
}

static void read_rule(Dwarf_Frame *frame, struct cfi_rule *rule)
{
	Dwarf_Op room[3], *ops;
	size_t count;

	if (dwarf_frame_info(frame, NULL, NULL, &rule->signal_frame) != return_column() ||
	    dwarf_frame_cfa(frame, &ops, &count))
		return;
	rule->cfa = read_cfa(ops, count);
	rule->found = rule->cfa.kind != PLACE_UNKNOWN;

	for (int i = 0; i < ARCH_REGISTERS; i++) {
		if (dwarf_frame_register(frame, arch.dwarf_number(i), room, &ops, &count))
			continue;
		/* libdw 0.188 calls an unmentioned rbx undefined, where the ABI says unchanged. */
		if (count)
			rule->regs[i] = read_register(ops, count);
		else if (i == return_column() && ops)
			rule->outermost = true;
		else
			rule->regs[i].kind = PLACE_SAME;
	}
}

static bool same_place(struct place a, struct place b)
{
	return a.kind == b.kind && (a.kind == PLACE_UNKNOWN || a.kind == PLACE_SAME ||
				    (a.base == b.base && a.offset == b.offset));
}

static bool same_rule(const struct cfi_rule *ours, const struct cfi_rule *theirs)
{
	if (!ours || !theirs->found)
		return !ours == !theirs->found;
	for (int i = 0; i < ARCH_REGISTERS && !ours->outermost; i++)
		if (i != arch.sp && !same_place(ours->regs[i], theirs->regs[i]))
			return false;
	return same_place(ours->cfa, theirs->cfa) && ours->outermost == theirs->outermost &&
	       ours->signal_frame == theirs->signal_frame;
}

static struct binary *open_file(const char *path)
{
	int fd = open(path, O_RDONLY);
	struct binary *binary = binary_open(fd);

	close(fd);
	return binary;
}

static unsigned int compare_segment(struct binary *binary, const struct segment *code)
{
	Dwarf_CFI *cfi = dwarf_getcfi_elf(binary->elf);
	unsigned int found = 0;

	for (uint64_t at = code->address; at < code->address + code->size;
	     at += code->size / SAMPLES + 1) {
		struct cfi_rule theirs = { 0 };
		Dwarf_Frame *frame;

		if (!dwarf_cfi_addrframe(cfi, at, &frame)) {
			read_rule(frame, &theirs);
			free(frame);
		}
		if (!same_rule(cfi_rule_at(binary, at), &theirs))
			fail_msg("the rules differ at %#lx in %s", at, binary->path);
		found += theirs.found;
	}
	dwarf_cfi_end(cfi);
	return found;
}

static int compare_library(struct dl_phdr_info *file, size_t size, void *found)
{
	struct binary *binary = open_file(file->dlpi_name);

	for (unsigned int i = 0; binary && i < binary->segment_count; i++)
		if (binary->segments[i].flags & PF_X)
			*(unsigned int *)found += compare_segment(binary, &binary->segments[i]);
	return 0;
}

static void rules_equal_libdw_in_every_loaded_library(void **state)
{
	unsigned int found = 0;

	dl_iterate_phdr(compare_library, &found);
	assert_true(found > SAMPLES);
}

#define DESCRIBED(name, rules) \
	void name(void);       \
	asm(".text\n.globl " #name "\n" #name ": .cfi_startproc\n" rules "\nnop\n.cfi_endproc")

/* DW_CFA_same_value of register 2^28 - 1, for which libdw takes 4 GiB. */
DESCRIBED(names_a_huge_register, ".cfi_escape 0x08, 0xff, 0xff, 0xff, 0x7f");
DESCRIBED(remembers_without_end, ".rept 1000\n.cfi_escape 0x0a\n.endr");
DESCRIBED(restores_nothing, ".cfi_escape 0x0b");
DESCRIBED(has_a_huge_frame, ".cfi_escape 0x0e, 0xff, 0xff, 0xff, 0xff, 0x7f");

static const struct cfi_rule *rule_of(void (*function)(void))
{
	extern const char __ehdr_start[];

	return cfi_rule_at(open_file("/proc/self/exe"), (const char *)function - __ehdr_start);
}

static void damaged_rules_are_refused(void **state)
{
	assert_non_null(rule_of(names_a_huge_register));
	assert_null(rule_of(remembers_without_end));
	assert_null(rule_of(restores_nothing));
	assert_null(rule_of(has_a_huge_frame));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(rules_equal_libdw_in_every_loaded_library),
		cmocka_unit_test(damaged_rules_are_refused),
	};

	elf_version(EV_CURRENT);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
