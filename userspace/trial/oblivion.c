// SPDX-License-Identifier: GPL-2.0-only
#include "trial/oblivion.h"

#include <sys/mman.h>
#include <sys/syscall.h>

#include "code/code.h"

enum {
	OBJECT_SIZE = 128 << 10,
};

bool oblivion_skip(struct instance *instance)
{
	const struct insn *insn = code_at(&instance->context->program, regs_pc(&instance->regs));

	if (!insn || (insn->op > OP_CALL && insn->op != OP_TRAP) || insn->op == OP_PUSH)
		return false;
	for (int i = 0; i < ARCH_REGISTERS; i++)
		if (i != arch.sp && i != arch.pc &&
		    (insn->writes & 1UL << i || (insn->op == OP_CALL && i == arch.result)))
			arch.set(&instance->regs, i, 0);
	arch.set(&instance->regs, arch.pc, insn->next);
	return insn->op != OP_TRAP;
}

bool oblivion_lend(struct instance *instance)
{
	const struct insn *insn = code_at(&instance->context->program, regs_pc(&instance->regs));
	struct system_call map = { SYS_mmap,
				   { 0, OBJECT_SIZE, PROT_READ | PROT_WRITE,
				     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0 } };

	for (int i = 0; insn && insn->op < OP_CALL && i < 2; i++) {
		const struct operand *memory = i ? &insn->from : &insn->to;
		long object;

		if (memory->kind != OPERAND_MEMORY || memory->reg == NO_REGISTER ||
		    arch.get(&instance->regs, memory->reg) >= ARCH_PAGE)
			continue;
		object = instance_call(instance, &map);
		arch.set(&instance->regs, memory->reg, object + ARCH_PAGE);
		return object > 0;
	}
	return oblivion_skip(instance);
}
