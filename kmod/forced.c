// SPDX-License-Identifier: GPL-2.0-only
/*
 * A fault whose signal is blocked or ignored resets the handler and unblocks it, ahead of any
 * tracepoint. That is harmless when the process dies, but one that resumes must get both back.
 */
#include "forced.h"

#include <linux/kprobes.h>

#include "signals.h"

struct note {
	struct task_struct *task; /* only ever compared */
	int signo;
	struct disposition disposition;
};

/* A note lasts for microseconds, until the signal is sent. A collision loses one, and no more. */
static struct note notes[256];
static DEFINE_RAW_SPINLOCK(notes_lock);

static struct note *own_note(void)
{
	return &notes[current->pid % ARRAY_SIZE(notes)];
}

static int on_force(struct kprobe *probe, struct pt_regs *regs)
{
	const struct kernel_siginfo *info = (void *)regs_get_kernel_argument(regs, 0);
	struct note note = { (void *)regs_get_kernel_argument(regs, 1), info->si_signo };
	struct disposition *was = &note.disposition;
	unsigned long flags;

	if (note.task != current)
		return 0;
	was->handler = READ_ONCE(sighand_of(current)->action[note.signo - 1].sa.sa_handler);
	was->blocked = sigismember(&current->blocked, note.signo);
	/* Anything but HANDLER_CURRENT, of an enum that kernel/signal.c keeps to itself. */
	was->fatal = (int)regs_get_kernel_argument(regs, 2);
	was->overwritten = was->fatal || was->blocked || was->handler == SIG_IGN;
	if (was->overwritten) {
		raw_spin_lock_irqsave(&notes_lock, flags);
		*own_note() = note;
		raw_spin_unlock_irqrestore(&notes_lock, flags);
	}
	return 0;
}

struct disposition forced_take(int signo)
{
	struct disposition was = {};
	struct note *note = own_note();

	lockdep_assert_irqs_disabled();
	if (READ_ONCE(note->task) != current)
		return was;
	raw_spin_lock(&notes_lock);
	if (note->task == current) {
		if (note->signo == signo)
			was = note->disposition;
		note->task = NULL;
	}
	raw_spin_unlock(&notes_lock);
	return was;
}

static struct kprobe force_probe = {
	.symbol_name = "force_sig_info_to_task",
	.pre_handler = on_force,
};

int forced_init(void)
{
	return register_kprobe(&force_probe);
}

void forced_exit(void)
{
	unregister_kprobe(&force_probe);
}
