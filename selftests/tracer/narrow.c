// SPDX-License-Identifier: GPL-2.0-only
/* Built as a 32-bit program with no C library, which only crashes. */
static int *volatile nowhere;

void _start(void)
{
	*nowhere = 1;
}
