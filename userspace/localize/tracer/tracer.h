/* SPDX-License-Identifier: GPL-2.0-only */
/* The parts of the Valgrind tool. Valgrind runs one thread at a time, so nothing here locks. */
#ifndef LOCALIZE_TRACER_H
#define LOCALIZE_TRACER_H

#include <pub_tool_basics.h>
#include <pub_tool_hashtable.h>
#include <pub_tool_libcassert.h>
#include <pub_tool_libcbase.h>
#include <pub_tool_libcprint.h>
#include <pub_tool_mallocfree.h>
#include <pub_tool_threadstate.h>
#include <pub_tool_vki.h>

#include "localize/formula.h"
#include "localize/record.h"

/* output.c: the trace of the current test. */

/* Counts the tests, so that a number given out in one trace is not used in the next. */
extern UWord current_test;

void output_begin(const HChar *test);
void output_end(Bool overflowed);
void output_record(struct record record, const void *bytes);

/* calls.c: the compiler's call stack. */

struct function;
struct block;

/* @offset is its address as the file has it, wherever that is loaded. */
struct block *calls_block(const HChar *symbol, Addr address, UWord offset);
void calls_on_entry(struct block *block, Addr sp, UWord arg0, UWord arg1, UWord arg2);
void calls_on_block(struct block *block, Addr sp);
/* Drops the frames that have returned, given the stack pointer. */
void calls_unwind(Addr sp);
UInt calls_frame(void);
/* The node that was passed to the innermost function that was passed one. */
UInt calls_subject(void);
void calls_reset(void);

/* objects.c: nodes and instructions. */

#define PAGE_SHIFT 12
#define FILTER_SIZE (1 << 18)

extern struct formula layouts[GROUP_COUNT][KEYS];
/* Zero for most pages that hold nothing watched. Generated code tests it before each store. */
extern UChar page_filter[FILTER_SIZE];

/* Applies a group's layout to a call of one of its functions. */
void objects_on_call(enum group group, struct formula_scope *call);
void objects_on_store(Addr address, UWord size);
/* Records what the stores since the last call have changed. */
void objects_settle(void);
UInt objects_node_at(Addr address);
Bool objects_overflowed(void);
void objects_reset(void);

/* The length of the engine's string at @address, or as much of it as is readable, up to @most. */
SizeT client_string_length(Addr address, SizeT most);

static inline void *client_pointer(Addr address)
{
	return (void *)address;
}

#endif
