/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef CODE_EPILOGUE_H
#define CODE_EPILOGUE_H

#include "process/program.h"

/*
 * Unwinds a frame that has no CFI, by following its code to a return. On success @regs become the
 * caller's, exactly as the function itself would have restored them, and *@pc_slot is where its pc
 * was kept, or 0. A function that is @interrupted may still have that in the link register.
 */
bool epilogue_unwind(struct program *program, uint64_t regs[ARCH_REGISTERS], bool interrupted,
		     uint64_t *pc_slot);

#endif
