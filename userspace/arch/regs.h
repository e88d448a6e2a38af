/* SPDX-License-Identifier: GPL-2.0-only */
/* The one place where the architecture is chosen: its struct regs, and ARCH_REGISTERS. */
#ifndef ARCH_REGS_H
#define ARCH_REGS_H

#ifdef __aarch64__
#include "arch/aarch64/regs.h"
#else
#include "arch/x86_64/regs.h"
#endif

#endif
