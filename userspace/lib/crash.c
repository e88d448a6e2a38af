// SPDX-License-Identifier: LGPL-2.1-or-later
/* Crash recovery's way into a reprieve_try(). */
#include <errno.h>
#include <stdlib.h>

#include "lib/error.h"
#include "lib/fault.h"
#include "lib/terminate.h"
#include "lib/try.h"

void reprieve_crashed(const char *message)
{
	struct reprieve_error error = { .errnum = errno, .name = REPRIEVE_CRASH };

	/* Silently: this may be one of several ways out that are being tried. */
	if (!try_innermost() || try_innermost()->seals)
		abort();
	text_copy(error.message, sizeof(error.message), message);
	faults_rearm();
	terminate_unforeseen(&error);
}

/* The note needs a name that cannot be interposed. ".L" keeps it out of the symbol table. */
static _Noreturn void crashed(const char *message) __asm__(".Lcrashed")
	__attribute__((used, alias("reprieve_crashed")));

/*
 * Crash recovery finds the function by this note where there are no symbols. The descriptor is the
 * distance from itself, so it needs no relocation, and "R" keeps both from --gc-sections.
 */
__asm__(".pushsection .note.reprieve, \"aR\", %note\n"
	".balign 4\n"
	".long 9, 4, 1\n" /* the sizes of the owner and the descriptor, and the type */
	".asciz \"reprieve\"\n"
	".balign 4\n"
	".long .Lcrashed - .\n"
	".popsection");
