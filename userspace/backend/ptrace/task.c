// SPDX-License-Identifier: GPL-2.0-only
#include "backend/ptrace/task.h"

#include <search.h>
#include <stdlib.h>

static void *tasks;

static int compare(const void *a, const void *b)
{
	return ((const struct task *)a)->tid - ((const struct task *)b)->tid;
}

struct task *task_find(pid_t tid)
{
	struct task **found = tfind(&(struct task){ tid }, &tasks, compare);

	return found ? *found : NULL;
}

struct task *task_get(pid_t tid)
{
	struct task *task = task_find(tid);

	if (task)
		return task;
	task = calloc(1, sizeof(*task));
	if (!task)
		return NULL;
	task->tid = tid;
	if (tsearch(task, &tasks, compare))
		return task;
	free(task);
	return NULL;
}

void task_forget(pid_t tid)
{
	struct task *task = task_find(tid);

	if (task)
		tdelete(task, &tasks, compare);
	free(task);
}
