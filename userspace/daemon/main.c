// SPDX-License-Identifier: GPL-2.0-only
#include <getopt.h>
#include <malloc.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sysexits.h>
#include <systemd/sd-daemon.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/places.h"
#include "daemon/daemon.h"
#include "daemon/intake.h"
#include "daemon/ledger.h"
#include "daemon/pool.h"
#include "daemon/scribe.h"
#include "daemon/server.h"
#include "daemon/worker.h"
#include "policy/stop.h"
#include "record/metrics.h"
#include "trial/counter.h"

enum {
	FD_INCIDENTS,
	FD_EVENTS,
	FD_SIGNALS,
	FD_WAKE,
	FD_SERVER,
	FD_COUNT = FD_SERVER + SERVER_FDS
};
enum {
	DRAIN_MS = 3000,
	MAX_FILES = 4096
};

static const char usage[] = "Usage: reprieved [OPTIONS]\n\n"
			    "Decide what becomes of the crashes that the kernel module freezes.\n\n"
			    "  --metrics=FOLDER  where to write reprieve.prom (" PLACE_METRICS ")\n"
			    "  --stopped         only set reprieve_up to 0, for ExecStopPost=\n"
			    "  --help, --version\n";

#define FAIL(status, ...) (log_line(LOG_ERR, __VA_ARGS__), exit(status))

/* Returns whether --stopped was given. */
static bool parse_options(int argc, char **argv)
{
	static const struct option options[] = {
		{ "metrics", required_argument, NULL, 'm' },
		{ "stopped", no_argument, NULL, 's' },
		{ "help", no_argument, NULL, 'h' },
		{ "version", no_argument, NULL, 'V' },
		{ 0 },
	};
	bool stopped = false;

	for (int option; (option = getopt_long(argc, argv, "h", options, NULL)) != -1;) {
		if (option == 'h' || option == 'V') {
			fputs(option == 'h' ? usage : "reprieved " VERSION "\n", stdout);
			exit(EXIT_SUCCESS);
		}
		if (option == '?')
			FAIL(EX_USAGE, "see `reprieved --help`");
		if (option == 'm')
			reprieved.metrics_folder = optarg;
		stopped |= option == 's';
	}
	if (optind < argc)
		FAIL(EX_USAGE, "\"%s\" is no option; see `reprieved --help`", argv[optind]);
	return stopped;
}

static int catch_signals(void)
{
	sigset_t caught;

	sigemptyset(&caught);
	sigaddset(&caught, SIGHUP);
	sigaddset(&caught, SIGINT);
	sigaddset(&caught, SIGTERM);
	sigaddset(&caught, SIGCHLD);
	signal(SIGPIPE, SIG_IGN);
	signal(SIGCHLD, SIG_DFL);
	sigprocmask(SIG_BLOCK, &caught, NULL);
	return signalfd(-1, &caught, SFD_CLOEXEC);
}

static void check(int err, const char *what)
{
	if (err < 0)
		FAIL(EXIT_FAILURE, "cannot %s: %s", what, strerror(-err));
}

static void start(struct pollfd fds[FD_COUNT])
{
	const char *why;
	int counter;

	fds[FD_SIGNALS].fd = catch_signals();
	fds[FD_WAKE].fd = reprieved.wake = eventfd(0, EFD_CLOEXEC);
	if (fds[FD_SIGNALS].fd < 0 || reprieved.wake < 0)
		FAIL(EXIT_FAILURE, "cannot open descriptors: %m");
	if (module_open(&reprieved.module, &why))
		FAIL(EX_UNAVAILABLE, "%s; `reprieve doctor` says more", why);
	fds[FD_INCIDENTS].fd = module_incident_fd(reprieved.module);
	fds[FD_EVENTS].fd = module_event_fd(reprieved.module);
	counter = counter_open(0, 0);
	reprieved.has_counters = counter >= 0;
	if (counter >= 0)
		close(counter);
	if (stop_is_set())
		check(module_set_off(true), "set the emergency stop");
	ledger_load();
	check(pool_start(), "start a worker");
	if (daemon_reload())
		exit(EX_CONFIG);
	check(scribe_start(), "start a thread");
	check(server_open(fds + FD_SERVER), "listen on " PLACE_CONTROL);
	for (int i = 0; i < FD_SERVER; i++)
		fds[i].events = POLLIN;
	log_line(LOG_INFO, "ready, with %u rules; instructions are counted by %s",
		 reprieved.rules.count,
		 reprieved.has_counters ? "perf" : "single steps, as there is no hardware counter");
	sd_notify(true, "READY=1");
}

/* Returns false when it is time to stop. */
static bool turn(struct pollfd fds[FD_COUNT], int timeout_ms)
{
	struct signalfd_siginfo caught = { 0 };
	eventfd_t count;

	if (poll(fds, FD_COUNT, timeout_ms) < 0)
		return true;
	if (fds[FD_INCIDENTS].revents)
		intake_incidents();
	if (fds[FD_EVENTS].revents)
		intake_events();
	if (fds[FD_WAKE].revents)
		eventfd_read(reprieved.wake, &count);
	server_serve(fds + FD_SERVER);
	if (fds[FD_SIGNALS].revents && read(fds[FD_SIGNALS].fd, &caught, sizeof(caught)) < 0)
		return true;
	if (caught.ssi_signo == SIGHUP)
		daemon_reload();
	return caught.ssi_signo != SIGINT && caught.ssi_signo != SIGTERM;
}

/* Those being heard get their verdicts and records. Our exit declines whatever is left. */
static void stop(struct pollfd fds[FD_COUNT])
{
	uint64_t deadline_ms = clock_ms() + DRAIN_MS;

	server_close();
	module_watch(reprieved.module, NULL, 0);
	scribe_state(false, module_is_off() > 0, false);
	while ((intake_pending() || !scribe_is_idle()) && clock_left(deadline_ms))
		turn(fds, 10);
}

int main(int argc, char **argv)
{
	static struct pollfd fds[FD_COUNT];
	static char metrics_folder[PATH_MAX];
	static const struct metrics stopped;

	if (argc == 1 && !strcmp(argv[0], WORKER_NAME))
		return worker_main();
	umask(022);
	reprieved.metrics_folder = place_path(metrics_folder, PLACE_METRICS);
	if (parse_options(argc, argv)) {
		check(metrics_write(&stopped, reprieved.metrics_folder), "write the metrics");
		return EXIT_SUCCESS;
	}
	/* Threads come and go, and an arena for each would outlast them. */
	mallopt(M_ARENA_MAX, 1);
	/* Or khugepaged fills in again what was given back after a storm. */
	prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
	setrlimit(RLIMIT_NOFILE, &(struct rlimit){ MAX_FILES, MAX_FILES });
	start(fds);
	while (turn(fds, pool_tend()))
		;
	stop(fds);
	_exit(EXIT_SUCCESS);
}
