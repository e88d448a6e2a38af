/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef CODE_EPILOGUE_H
#define CODE_EPILOGUE_H

#include "process/program.h"

/*
 * Unwinds a frame that has no CFI, by following its code to a return. On success @regs become the
 * caller's, exactly as the function itself would have restored them.
 */
bool epilogue_unwind(struct program *program, uint64_t regs[ARCH_REGISTERS]);

#endif
