/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What differs between architectures:
 *   TRAP_SIGNAL           the signal for a compiler's trap
 *   ON_ENTRY, ENTRY_PROG  the section and the head of a program that runs on entry to a function
 */
#ifndef BPF_ARCH_BPF_H
#define BPF_ARCH_BPF_H

#ifdef __TARGET_ARCH_arm64

#include <asm/ptrace.h>

struct pt_regs;

#define TRAP_SIGNAL SIGTRAP
/* Linux 6.1 has no fentry here. */
#define ON_ENTRY "kprobe/"
#define ENTRY_PROG BPF_KPROBE

#else

#define TRAP_SIGNAL SIGILL
#define ON_ENTRY "fentry/"
#define ENTRY_PROG BPF_PROG

#endif

#endif
