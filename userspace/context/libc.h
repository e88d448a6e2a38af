/* SPDX-License-Identifier: GPL-2.0-only */
/* What we know of glibc's private state. Its FILE has the layout that our own has. */
#ifndef CONTEXT_LIBC_H
#define CONTEXT_LIBC_H

#include <stdio.h>

#include "context/context.h"

/* Each address is 0 where the C library is not glibc, or has no symbols. */
uint64_t libc_errno_address(struct context *context);
/* The control block of the thread that has @regs, which is its pthread_t. */
uint64_t libc_thread(struct context *context, const struct regs *regs);
/* What the addresses in a jmp_buf are mangled with. */
uint64_t libc_pointer_guard(struct context *context);
/* Reads the task's stdin or stdout, by its descriptor. Returns the FILE's address. */
uint64_t libc_stream(struct context *context, int fd, FILE *stream);
/* Where the lock of the FILE at @stream names its owner, if that is the faulting thread; or 0. */
uint64_t libc_stream_lock(struct context *context, uint64_t stream);
/* Whether what the program prints leaves stdout's buffer without waiting for more. */
bool libc_flushes_output(struct context *context);
/* stdout's address, if it is buffered by lines and holds the start of one; or 0. */
uint64_t libc_open_line(struct context *context);
/* Whether its command line has a word that is no option, such as a script or a file. */
bool libc_has_operands(struct context *context);

/* What stdin has read ahead. */
struct read_ahead {
	uint64_t next_slot, end_slot; /* in the FILE; 0 if it holds nothing */
	uint64_t next;
	uint64_t line_end; /* past the rest of a line that is half read, or else @next */
};

struct read_ahead libc_read_ahead(struct context *context);

/*
 * Notes the clean-up handlers that the runtime's frames on top of the stack have pushed, innermost
 * first. The thread's list would go on pointing at them, for its next longjmp() or its exit to call.
 */
void libc_find_cleanups(struct context *context);

#endif
