/* SPDX-License-Identifier: GPL-2.0-only */
/* From what a trial does to its outcome. */
#ifndef TRIAL_EVIDENCE_H
#define TRIAL_EVIDENCE_H

#include "trial/sandbox.h"

/* Of the @total bytes that were written, @bytes are the first @size. */
void text_append(struct text *text, const char *bytes, size_t size, size_t total);

void evidence_begin(struct sandbox *sandbox);
/* It takes a write as text_append() does. */
void evidence_written(struct sandbox *sandbox, int fd, struct file *file, const char *bytes,
		      size_t size, size_t total);
void evidence_connected(struct sandbox *sandbox, struct file *file);
void evidence_closed(struct sandbox *sandbox, struct file *file);
/* Whether our message has been written yet, if only to stdout's buffer. */
bool evidence_told(struct sandbox *sandbox);
/* The innermost of the context's frames that the faulting thread has not left. */
unsigned int evidence_rest(struct sandbox *sandbox);
/* Whether the instance stands where the task faulted. */
bool evidence_same_place(struct sandbox *sandbox);

/* Counts what stdio's other streams hold as written. */
void evidence_flush(struct sandbox *sandbox);
/* Looks at the instance as the trial has left it. */
void evidence_finish(struct sandbox *sandbox);

#endif
