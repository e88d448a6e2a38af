// SPDX-License-Identifier: GPL-2.0-only
/* Built without unwind tables, as the code of a JIT compiler is. */
#include "harness.h"

void call_without_tables(void (*function)(void *), void *arg)
{
	function(arg);
	mark('!');
}
