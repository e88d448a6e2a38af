// SPDX-License-Identifier: GPL-2.0-only
#include "mishaps.h"

struct chaos *chaos;

static void dawdle(unsigned long span_us)
{
	usleep(random() % span_us);
}

int strike_task(const struct crasher *crasher, const char *cgroup, unsigned long span_us)
{
	static const int signals[] = { SIGKILL, SIGTERM, SIGSTOP, SIGSTOP };
	int signo = signals[random() % ARRAY_SIZE(signals)], choice = random() % 10;

	if (choice > 5)
		return 0;
	dawdle(span_us);
	if (choice == 5) {
		tgkill(crasher->pid, crasher->sibling, CRASHER_END_THREAD);
		return 0;
	}
	if (choice == 4) {
		write_file(PATH(CGROUPS "%s/cgroup.freeze", cgroup), "1");
		dawdle(span_us);
		write_file(PATH(CGROUPS "%s/cgroup.freeze", cgroup), "0");
		return 0;
	}
	/* A sibling that is about to exit would take any other signal with it. */
	if (choice < 2 || signo == SIGTERM || tgkill(crasher->pid, crasher->sibling, signo))
		kill(crasher->pid, signo);
	if (signo != SIGSTOP)
		return signo;
	dawdle(span_us);
	kill(crasher->pid, SIGCONT);
	return 0;
}

bool can_run_short(void)
{
	return !access("/proc/self/make-it-fail", F_OK);
}

void expose_to_shortage(pid_t pid)
{
	if (can_run_short())
		write_file(PATH("/proc/%d/make-it-fail", pid), "1");
}

void end_shortage(void)
{
	if (can_run_short())
		set_faults("times", "0");
}

static void run_short(void)
{
	if (can_run_short())
		set_faults("times", "10");
}

static void dawdle_a_while(void)
{
	dawdle(chaos->lanes[0].span_us);
}

static pid_t signal_one(const pid_t *pids, unsigned int count, int signo)
{
	pid_t pid = count ? pids[random() % count] : 0;

	if (pid)
		kill(pid, signo);
	return pid;
}

static pid_t signal_worker(int signo)
{
	struct census census = census_take();

	return signal_one(census.worker, census.workers, signo);
}

static void signal_instance(int signo)
{
	struct census census = census_take();

	signal_one(census.instance, census.instances, signo);
}

static void kill_instance(void)
{
	signal_instance(SIGKILL);
}

static void stop_instance(void)
{
	signal_instance(SIGSTOP);
}

static void kill_worker(void)
{
	signal_worker(SIGKILL);
}

static void stop_worker(void)
{
	signal_worker(SIGSTOP);
}

static void pause_worker(void)
{
	pid_t pid = signal_worker(SIGSTOP);

	dawdle_a_while();
	if (pid)
		kill(pid, SIGCONT);
}

static void pause_daemon(void)
{
	kill(daemon_pid, SIGSTOP);
	dawdle_a_while();
	kill(daemon_pid, SIGCONT);
}

/* Until an incident has ended without it in each lane. One may have had its verdict already. */
static void stop_daemon(void)
{
	struct chaos before;

	kill(daemon_pid, SIGSTOP);
	before = *chaos;
	for (int i = 0; i < LANES; i++)
		MUST(EVENTUALLY(chaos->lanes[i].incidents >= before.lanes[i].incidents + 2));
	kill(daemon_pid, SIGCONT);
}

void revive_daemon(void)
{
	end_shortage();
	daemon_start("daemon");
	expose_to_shortage(daemon_pid);
	chaos->daemon_is_down = false;
}

/* A crash with no daemon is no incident, so the lanes begin none meanwhile. */
static void bring_down_daemon(int signo)
{
	chaos->daemon_is_down = true;
	daemon_end(signo);
}

static void kill_daemon(void)
{
	bring_down_daemon(SIGKILL);
	revive_daemon();
}

static void restart_daemon(void)
{
	bring_down_daemon(SIGTERM);
	revive_daemon();
}

/* At the first moment that it can be, to meet the last task on its way out of the module. */
static void reload_module(void)
{
	uint64_t end_ms = clock_ms() + PATIENCE_MS;

	MUST(!module_unload());
	bring_down_daemon(SIGKILL);
	while (!module_unload())
		MUST(clock_left(end_ms));
	MUST(!system("modprobe reprieve"));
	revive_daemon();
}

static void switch_off(void)
{
	MUST(!module_set_off(true) && !module_set_off(false));
}

static struct mishap {
	const char *name;
	void (*cause)(void);
	unsigned int weight;
	bool ends_daemon;
	unsigned int count;
} mishaps[] = {
	{ "an instance killed", kill_instance, 4 },
	{ "an instance stopped", stop_instance, 2 },
	{ "a worker killed", kill_worker, 3 },
	{ "a worker stopped", stop_worker, 1 },
	{ "a worker paused", pause_worker, 2 },
	{ "the daemon paused", pause_daemon, 2 },
	{ "the daemon stopped past the deadline", stop_daemon, 1 },
	{ "the daemon killed", kill_daemon, 1, true },
	{ "the daemon restarted", restart_daemon, 1, true },
	{ "the daemon killed, and the module reloaded", reload_module, 1, true },
	{ "the off switch", switch_off, 2 },
	{ "allocations failing, if the kernel can", run_short, 3 },
};

bool strike_system(bool spares_daemon)
{
	static struct mishap *round[32];
	static unsigned int left;
	struct mishap *mishap;
	unsigned int pick;

	if (!left)
		for (mishap = mishaps; mishap < mishaps + ARRAY_SIZE(mishaps); mishap++)
			for (unsigned int i = 0; i < mishap->weight; i++)
				round[left++] = mishap;
	pick = random() % left;
	mishap = round[pick];
	round[pick] = round[--left];
	if (!spares_daemon || !mishap->ends_daemon) {
		dawdle_a_while();
		mishap->cause();
		mishap->count++;
	}
	return !left;
}

/*
 * If 9p runs short while it closes a file, it reuses a number that the host still has in use, and
 * every later open fails. So the files that the exposed processes open are copied off the 9p root.
 */
static void leave_9p(void)
{
	MUST(!system("touch -c /etc/ld.so.cache /etc/localtime build/reprieved " CRASHER
		     " $(ldd build/reprieved | grep -o '/[^ ]*')"));
}

void mishaps_init(void)
{
	chaos = map_anonymous(sizeof(*chaos), PROT_READ | PROT_WRITE, MAP_SHARED);
	for (int i = 0; i < LANES; i++)
		chaos->lanes[i].span_us = 50000;
	if (can_run_short()) {
		leave_9p();
		set_faults("task-filter", "1");
		set_faults("probability", "2");
	}
}

void mishaps_report(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(mishaps); i++)
		printf("# %5u times %s\n", mishaps[i].count, mishaps[i].name);
}
