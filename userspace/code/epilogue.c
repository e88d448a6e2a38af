// SPDX-License-Identifier: GPL-2.0-only
#include "code/epilogue.h"

#include <string.h>

#include "code/code.h"
#include "code/exits.h"

enum {
	MAX_STEPS = 4000,
	MAX_PENDING = 128,
	STACK_ALIGN = 16,
	MAX_PUSHED = 8,
};

struct path {
	uint64_t regs[ARCH_REGISTERS];
	uint64_t known; /* a mask */
	uint64_t pc_slot;
	/* What a prologue that was cut short has yet to push, from the floor down. */
	uint64_t pushed[MAX_PUSHED];
	unsigned int pushed_known; /* a mask */
};

struct search {
	struct program *program;
	uint64_t floor; /* below it, the stack holds nothing of this frame's */
	struct table seen;
	unsigned int steps, pending_count;
	struct path pending[MAX_PENDING];
};

static void assign(struct path *path, unsigned int reg, uint64_t value, bool known)
{
	path->regs[reg] = value;
	path->known = (path->known & ~(1UL << reg)) | (uint64_t)known << reg;
}

static void load(struct search *search, struct path *path, int reg, uint64_t address)
{
	uint64_t slot = (search->floor - address) / sizeof(uint64_t) - 1;

	if (address < search->floor && slot < MAX_PUSHED)
		assign(path, reg, path->pushed[slot], path->pushed_known >> slot & 1);
	else
		assign(path, reg, program_word(search->program, address), address >= search->floor);
	if (reg == return_column())
		path->pc_slot = address;
}

static void push(struct search *search, struct path *path, const struct operand *from)
{
	uint64_t slot = (search->floor - path->regs[arch.sp]) / sizeof(uint64_t);

	path->regs[arch.sp] -= sizeof(uint64_t);
	if (slot >= MAX_PUSHED)
		return;
	path->pushed_known &= ~(1U << slot);
	if (from->kind == OPERAND_REGISTER && from->reg >= 0 && path->known >> from->reg & 1) {
		path->pushed[slot] = path->regs[from->reg];
		path->pushed_known |= 1U << slot;
	}
}

static void pop(struct search *search, struct path *path, int reg)
{
	if (reg != NO_REGISTER)
		load(search, path, reg, path->regs[arch.sp]);
	path->regs[arch.sp] += sizeof(uint64_t);
}

/* Follows what epilogues are made of. Any other instruction spoils the registers that it writes. */
static void step(struct search *search, struct path *path, const struct insn *insn)
{
	const struct operand *from = &insn->from;
	int to = insn->to.kind == OPERAND_REGISTER && insn->to.size == 8 ? insn->to.reg :
									   NO_REGISTER;
	bool in_frame = to != NO_REGISTER && from->reg >= 0 &&
			(from->reg == arch.sp || from->reg == arch.fp) &&
			from->index == NO_REGISTER && path->known & 1UL << from->reg;
	bool by_constant = to != NO_REGISTER && to == arch.sp && from->kind == OPERAND_CONSTANT &&
			   (insn->left.reg == arch.sp || insn->left.reg == arch.fp);

	if (insn_is_compound(insn)) {
		struct insn parts[INSN_MAX_PARTS];

		for (unsigned int i = 0, count = insn_split(insn, parts); i < count; i++)
			step(search, path, &parts[i]);
	} else if (insn->op == OP_PUSH) {
		push(search, path, &insn->to);
	} else if (insn->op == OP_POP) {
		pop(search, path, to);
	} else if (insn->op == OP_LEAVE) {
		assign(path, arch.sp, path->regs[arch.fp], path->known & 1UL << arch.fp);
		pop(search, path, arch.fp);
	} else if (by_constant && (insn->op == OP_ADD || insn->op == OP_SUB)) {
		assign(path, to,
		       path->regs[insn->left.reg] +
			       (insn->op == OP_ADD ? from->value : -from->value),
		       path->known & 1UL << insn->left.reg);
	} else if (in_frame && insn->op == OP_MOVE && from->kind == OPERAND_MEMORY) {
		load(search, path, to, path->regs[from->reg] + from->value);
	} else if (in_frame && to == arch.sp && (insn->op == OP_MOVE || insn->op == OP_ADDRESS)) {
		assign(path, to, path->regs[from->reg] + from->value, true);
	} else {
		path->known &= ~insn->writes;
	}
}

static bool do_return(struct search *search, struct path *path)
{
	uint64_t needed = arch.callee_saved | 1UL << arch.sp | 1UL << return_column();

	if (arch.link == NO_REGISTER)
		pop(search, path, arch.pc);
	path->regs[arch.pc] = arch.strip(path->regs[return_column()]);
	return (path->known & needed) == needed && path->regs[arch.sp] >= search->floor &&
	       path->regs[arch.sp] % STACK_ALIGN == 0 &&
	       code_call_before(search->program, path->regs[arch.pc]);
}

static bool pops(const struct insn *insn)
{
	if (insn->op == OP_POP)
		return insn->to.reg >= 0 && arch.callee_saved & 1UL << insn->to.reg;
	return insn->advance > 0 && insn->from.reg == arch.sp;
}

/* A jump that comes straight after a pop is a tail call, and as good as a return. */
static bool follow(struct search *search, struct path *path)
{
	uint64_t pc = path->regs[arch.pc];
	const struct insn *insn;
	bool popped = false;

	for (; search->steps++ < MAX_STEPS && !(*table_slot(&search->seen, pc))++;
	     pc = insn->next) {
		insn = code_at(search->program, pc);
		if (!insn || insn_stops(insn) ||
		    (insn->op == OP_CALL && call_is_final(search->program, insn)))
			return false;
		if (insn->op == OP_RETURN || (insn->op == OP_JUMP && popped))
			return do_return(search, path);
		if ((insn->op == OP_BRANCH || insn->op == OP_JUMP) &&
		    insn->to.kind == OPERAND_CONSTANT && search->pending_count < MAX_PENDING) {
			path->regs[arch.pc] = insn->to.value;
			search->pending[search->pending_count++] = *path;
		}
		if (insn->op == OP_JUMP)
			return false;
		if (insn->op < OP_CALL)
			step(search, path, insn);
		else if (insn->op == OP_CALL && arch.link != NO_REGISTER)
			assign(path, arch.link, 0, false);
		popped = insn->op == OP_NOP ? popped : pops(insn);
	}
	return false;
}

bool epilogue_unwind(struct program *program, uint64_t regs[ARCH_REGISTERS], bool interrupted,
		     uint64_t *pc_slot)
{
	struct search search = { program, regs[arch.sp], .pending_count = 1 };
	bool found = false;
	struct path path;

	memcpy(search.pending->regs, regs, sizeof(path.regs));
	search.pending->known =
		arch.callee_saved | 1UL << arch.sp | (uint64_t)interrupted << return_column();
	while (search.pending_count && !found) {
		path = search.pending[--search.pending_count];
		found = follow(&search, &path);
	}
	table_deinit(&search.seen);
	if (found) {
		*pc_slot = path.pc_slot;
		memcpy(regs, path.regs, sizeof(path.regs));
	}
	return found;
}
