// SPDX-License-Identifier: GPL-2.0-only
/*
 * Has the processor enforce BTI in a victim's code. The loader would, if Debian 12's start-up files
 * had landing pads. They have none, so the guard is up only between their parts.
 */
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/mman.h>

extern char __executable_start[], etext[];

static void protect(int guard)
{
	if (getauxval(AT_HWCAP2) & HWCAP2_BTI &&
	    mprotect(__executable_start, etext - __executable_start, PROT_READ | PROT_EXEC | guard))
		abort();
}

__attribute__((constructor)) static void raise_guard(void)
{
	protect(PROT_BTI);
}

__attribute__((destructor)) static void lower_guard(void)
{
	protect(0);
}
