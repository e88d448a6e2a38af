/* SPDX-License-Identifier: GPL-2.0-only */
/* The programs that must not stay traced. */
#ifndef BACKEND_PTRACE_EXEC_H
#define BACKEND_PTRACE_EXEC_H

#include "backend/ptrace/tracer.h"

/* At PTRACE_EVENT_EXEC: detaches from a program that is set-id or excepted, and says if it did. */
bool exec_let_go(const struct tracer_client *client, pid_t pid);

#endif
