// SPDX-License-Identifier: GPL-2.0-only
#include "harness.h"

OPAQUE void run_illegal_instruction(void *unused)
{
	__asm__ volatile("ud2");
}
