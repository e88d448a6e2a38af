/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What a function's exception table, its LSDA, says about one of its instructions. */
#ifndef LIB_CALLSITE_H
#define LIB_CALLSITE_H

#include <stdint.h>

enum callsite {
	CALLSITE_PLAIN, /* there is nothing to run */
	CALLSITE_CLEANS, /* a landing pad runs, and lets a forced unwind go on */
	CALLSITE_CATCHES_ALL,
	CALLSITE_FORBIDS, /* no exception was expected here, and C++ would call std::terminate() */
};

/*
 * @lsda may be NULL. It is the program's own read-only data, which gives no length, and is trusted
 * as the language's runtime trusts it. @offset counts from the start of the function.
 */
enum callsite callsite_classify(const uint8_t *lsda, uintptr_t offset);

#endif
