// SPDX-License-Identifier: GPL-2.0-only
/* Futexes, sleeps, and the birth and death of threads. */
#include <errno.h>
#include <limits.h>
#include <linux/futex.h>
#include <sched.h>
#include <sys/syscall.h>

#include "context/libc.h"
#include "process/tracee.h"
#include "trial/sandbox.h"

enum {
	CONTENDED = 2, /* what glibc's plain locks wait on */
	CONTROL_BLOCK_INTS = 256,
};

static bool is_rwlock(struct sandbox *sandbox, uint64_t futex)
{
	const struct holdings *holdings = &sandbox->context->holdings;

	for (unsigned int i = 0; i < holdings->count; i++)
		if (holdings->all[i].lock && futex - holdings->all[i].lock < 4 * sizeof(int))
			return true;
	return false;
}

/* glibc's locks wait with FUTEX_WAIT; its conditions and semaphores with FUTEX_WAIT_BITSET. */
static long futex_wait(struct sandbox *sandbox, const struct system_call *call, bool plain)
{
	struct wait wait = { WAIT_CONDITION, call->args[3] ? LONG_MAX : -1, -ETIMEDOUT,
			     call->args[0] };
	uint32_t word;

	if (!instance_read(&sandbox->instance, wait.futex, &word, sizeof(word)))
		return -EFAULT;
	if (word != (uint32_t)call->args[2])
		return -EAGAIN;
	if ((plain && word == CONTENDED) || is_rwlock(sandbox, wait.futex))
		wait.kind = WAIT_LOCK;
	return strand_block(sandbox, wait);
}

static long model_futex(struct sandbox *sandbox, const struct system_call *call)
{
	switch (call->args[1] & FUTEX_CMD_MASK) {
	case FUTEX_WAIT:
		return futex_wait(sandbox, call, true);
	case FUTEX_WAIT_BITSET:
		return futex_wait(sandbox, call, false);
	case FUTEX_WAKE:
	case FUTEX_WAKE_BITSET:
		return strands_wake(sandbox, call->args[0], call->args[2]);
	/* Waiters must expect spurious wake-ups, so waking all of them is a valid requeue. */
	case FUTEX_REQUEUE:
	case FUTEX_CMP_REQUEUE:
		return strands_wake(sandbox, call->args[0], INT_MAX);
	}
	return model_refuse(sandbox, call);
}

static long model_sleep(struct sandbox *sandbox, const struct system_call *call)
{
	uint64_t time = call->args[call->number == SYS_nanosleep ? 0 : 2];
	long timeout = sandbox_timeout(sandbox, time, 1000000);

	return strand_block(sandbox, (struct wait){ WAIT_SLEEP, timeout < 0 ? LONG_MAX : timeout });
}

static long model_yield(struct sandbox *sandbox, const struct system_call *call)
{
	return strand_block(sandbox, (struct wait){ WAIT_SLEEP });
}

static long model_clone(struct sandbox *sandbox, const struct system_call *call)
{
	struct thread child = strand_current(&sandbox->strands)->thread;
	uint64_t flags = call->args[0];
	pid_t tid;

	if (!(flags & CLONE_THREAD)) {
		sandbox->outcome->forks = strands_in_faulter(&sandbox->strands);
		return model_refuse(sandbox, call);
	}
	child.regs = sandbox->instance.regs;
	tracee_get_mask(sandbox->instance.pid, &child.blocked);
	arch.set(&child.regs, arch.result, 0);
	arch.set(&child.regs, arch.sp, call->args[1]);
	if (flags & CLONE_SETTLS)
		arch.set_thread_pointer(&child.regs, call->args[3]);
	tid = strands_add(sandbox, &child);
	if (tid > 0 && flags & CLONE_PARENT_SETTID)
		sandbox_put(sandbox, call->args[2], &tid, sizeof(tid));
	return tid;
}

/* The C library then falls back on clone(), whose arguments are in registers. */
static long model_absent(struct sandbox *sandbox, const struct system_call *call)
{
	return -ENOSYS;
}

/* A joiner waits on the id in the thread's control block, which the kernel clears. */
static long model_exit(struct sandbox *sandbox, const struct system_call *call)
{
	uint64_t block = libc_thread(sandbox->context, &sandbox->instance.regs);
	pid_t tid = strand_current(&sandbox->strands)->thread.tid, words[CONTROL_BLOCK_INTS];

	if (!context_siblings(sandbox->context) && strands_in_faulter(&sandbox->strands))
		return sandbox_end(sandbox, ENDING_EXITS, call->args[0] & 0xff);
	if (instance_read(&sandbox->instance, block, words, sizeof(words))) {
		for (size_t i = 0; i < ARRAY_SIZE(words); i++) {
			if (words[i] != tid)
				continue;
			sandbox_put(sandbox, block + i * sizeof(tid), &(pid_t){ 0 }, sizeof(tid));
			strands_wake(sandbox, block + i * sizeof(tid), INT_MAX);
		}
	}
	return strand_block(sandbox, (struct wait){ WAIT_FOREVER, .timeout_ms = -1 });
}

static long model_gettid(struct sandbox *sandbox, const struct system_call *call)
{
	return strand_current(&sandbox->strands)->thread.tid;
}

const struct model thread_models[] = {
	{ SYS_futex, model_futex },
	{ SYS_nanosleep, model_sleep },
	{ SYS_clock_nanosleep, model_sleep },
	{ SYS_sched_yield, model_yield },
	{ SYS_clone, model_clone },
	{ SYS_clone3, model_absent },
	{ SYS_exit, model_exit },
	{ SYS_gettid, model_gettid },
	{ SYS_rseq, model_succeed },
	{ SYS_set_robust_list, model_succeed },
	{ SYS_membarrier, model_succeed },
	{ 0 },
};
