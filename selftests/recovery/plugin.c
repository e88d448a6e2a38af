// SPDX-License-Identifier: GPL-2.0-only
/* A function for an interpreter to load. */
#include "victim.h"

int crash(void *state)
{
	return *find(0);
}
