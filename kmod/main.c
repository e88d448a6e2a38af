// SPDX-License-Identifier: GPL-2.0-only
/*
 * reprieve freezes a crashing task, lets a helper try ways out in clones of it, and resumes it
 * with the one that the helper chooses. This is mechanism only: it parses nothing and holds no
 * policy. include/linux/reprieve.h is its interface.
 */
#include <linux/module.h>
#include <linux/tracepoint.h>
#include <trace/events/signal.h>
#include <trace/events/task.h>

#include "device.h"
#include "errand.h"
#include "forced.h"
#include "gate.h"
#include "hold.h"

/* These tracepoints are not exported, so they are found by name. */
static struct tracepoint *signal_generate, *task_newtask;

static void __init match_tracepoint(struct tracepoint *tracepoint, void *unused)
{
	if (!strcmp(tracepoint->name, "signal_generate"))
		signal_generate = tracepoint;
	else if (!strcmp(tracepoint->name, "task_newtask"))
		task_newtask = tracepoint;
}

static int __init probes_init(void)
{
	int err;

	check_trace_callback_type_signal_generate(gate_on_signal);
	check_trace_callback_type_task_newtask(hold_on_new_task);
	for_each_kernel_tracepoint(match_tracepoint, NULL);
	if (!signal_generate || !task_newtask)
		return -ENOENT;
	err = tracepoint_probe_register(task_newtask, hold_on_new_task, NULL);
	if (err)
		return err;
	err = tracepoint_probe_register(signal_generate, gate_on_signal, NULL);
	if (err) {
		tracepoint_probe_unregister(task_newtask, hold_on_new_task, NULL);
		tracepoint_synchronize_unregister();
	}
	return err;
}

static void probes_exit(void)
{
	tracepoint_probe_unregister(signal_generate, gate_on_signal, NULL);
	tracepoint_probe_unregister(task_newtask, hold_on_new_task, NULL);
	tracepoint_synchronize_unregister();
}

static int __init reprieve_init(void)
{
	int err = errand_init();

	if (err)
		return err;
	err = probes_init();
	if (err)
		goto exit_errand;
	err = forced_init();
	if (err)
		goto exit_probes;
	err = device_init();
	if (err)
		goto exit_forced;
	return 0;

exit_forced:
	forced_exit();
exit_probes:
	probes_exit();
exit_errand:
	errand_exit();
	return err;
}

static void __exit reprieve_exit(void)
{
	device_exit();
	forced_exit();
	probes_exit();
	errand_exit();
	/* Task work that dropped the last reference may still be on its way out of our text. */
	synchronize_rcu_tasks();
}

module_init(reprieve_init);
module_exit(reprieve_exit);
MODULE_DESCRIPTION("Freezes a crashing task, and resumes it as a helper decides");
MODULE_LICENSE("GPL");
MODULE_VERSION(__stringify(REPRIEVE_INTERFACE));
