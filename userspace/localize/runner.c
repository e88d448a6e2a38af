// SPDX-License-Identifier: GPL-2.0-only
#include "localize/runner.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "localize/terminal.h"
#include "localize/workspace.h"

#define TICK_NS 20000000
#define MAX_FILE_BYTES (1UL << 30)
#define EXCERPT 120
#define COMPLAINT 400

enum {
	OUTPUT,
	ERRORS,
	REPORTS,
	FILES
};

struct process {
	GPid pid;
	int files[FILES];
	GPtrArray *runs;
	GArray *output_ends; /* for each run that has ended */
	off_t reports_read;
	double cpu, cpu_at_report;
	gint64 time_at_report;
	enum {
		RUNNING,
		KILLED_HUNG,
		KILLED_FOR_BUDGET
	} state;
};

struct runner {
	const struct plan *plan;
	GQueue waiting; /* of arrays of runs, each for one process */
	GPtrArray *processes;
	unsigned int done;
};

static void prepare_child(void *unused)
{
	sigset_t none;

	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	setpgid(0, 0);
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	setrlimit(RLIMIT_CORE, &(struct rlimit){ 0, 0 });
	setrlimit(RLIMIT_FSIZE, &(struct rlimit){ MAX_FILE_BYTES, MAX_FILE_BYTES });
}

static struct process *start(const struct plan *plan, GPtrArray *runs)
{
	g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
	struct process *process = g_new0(struct process, 1);
	g_auto(GStrv) command = NULL;
	GError *error = NULL;

	g_strv_builder_addv(builder, (const char **)plan->command);
	for (guint i = 0; i < runs->len; i++)
		g_strv_builder_add_many(builder, ((struct run *)runs->pdata[i])->test, NULL);
	command = g_strv_builder_end(builder);
	for (int i = 0; i < FILES; i++) {
		process->files[i] = memfd_create("output", MFD_CLOEXEC);
		if (process->files[i] < 0)
			die("cannot make a file for the engine's output: %s", strerror(errno));
	}
	if (!g_spawn_async_with_pipes_and_fds(
		    NULL, (const char **)command, (const char **)plan->environment,
		    G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_SEARCH_PATH | G_SPAWN_STDIN_FROM_DEV_NULL,
		    prepare_child, NULL, -1, process->files[OUTPUT], process->files[ERRORS],
		    &process->files[REPORTS], &(int){ 3 }, plan->batched, &process->pid, NULL, NULL,
		    NULL, &error))
		die("%s", error->message);
	process->runs = runs;
	process->output_ends = g_array_new(FALSE, FALSE, sizeof(gsize));
	process->time_at_report = g_get_monotonic_time();
	return process;
}

static void read_reports(struct runner *runner, struct process *process)
{
	while (process->output_ends->len < process->runs->len) {
		struct run *run = process->runs->pdata[process->output_ends->len];
		char line[64] = "", *size, *end;
		gsize output_end;

		if (pread(process->files[REPORTS], line, sizeof(line) - 1, process->reports_read) <
		    0)
			return;
		end = strchr(line, '\n');
		if (!end)
			return;
		run->ending = ENDING_EXIT;
		run->code = strtol(line, &size, 10) & 0xff;
		output_end = strtoul(size, NULL, 10);
		g_array_append_val(process->output_ends, output_end);
		process->reports_read += end + 1 - line;
		process->cpu_at_report = process->cpu;
		process->time_at_report = g_get_monotonic_time();
		runner->done++;
	}
}

static void charge(const struct plan *plan, struct process *process)
{
	struct timespec used;
	clockid_t clock;
	double cpu;

	if (clock_getcpuclockid(process->pid, &clock) || clock_gettime(clock, &used))
		return;
	cpu = used.tv_sec + used.tv_nsec / 1e9;
	if (plan->budget)
		*plan->budget -= cpu - process->cpu;
	process->cpu = cpu;
}

static bool spent(const struct plan *plan)
{
	return plan->budget && *plan->budget <= 0;
}

static void enforce_limits(const struct plan *plan, struct process *process)
{
	double limit = process->output_ends->len ? plan->next_limit : plan->first_limit;
	double waited = (g_get_monotonic_time() - process->time_at_report) / 1e6;

	if (process->cpu - process->cpu_at_report > limit || waited > plan->wall_limit)
		process->state = KILLED_HUNG;
	else if (spent(plan))
		process->state = KILLED_FOR_BUDGET;
	if (process->state != RUNNING)
		kill(-process->pid, SIGKILL);
}

static GBytes *contents(int fd)
{
	g_autoptr(GMappedFile) file = g_mapped_file_new_from_fd(fd, FALSE, NULL);

	return file ? g_mapped_file_get_bytes(file) : g_bytes_new(NULL, 0);
}

/* The run that the process was in when it ended takes its fate, and the rest wait again. */
static void settle_unreported(struct runner *runner, struct process *process, const siginfo_t *end)
{
	guint index = process->output_ends->len;
	struct run *run = process->runs->pdata[index];
	GPtrArray *rest = g_ptr_array_new();
	gsize all = G_MAXSIZE;

	run->ending = process->state == KILLED_HUNG ? ENDING_HANG :
		      end->si_code == CLD_EXITED    ? ENDING_EXIT :
						      ENDING_SIGNAL;
	run->code = end->si_status;
	run->errors = contents(process->files[ERRORS]);
	run->cpu = process->cpu;
	g_array_append_val(process->output_ends, all);
	runner->done++;
	while (++index < process->runs->len)
		g_ptr_array_add(rest, process->runs->pdata[index]);
	g_queue_push_tail(&runner->waiting, rest);
}

static void finish(struct runner *runner, struct process *process, const siginfo_t *end)
{
	g_autoptr(GBytes) output = contents(process->files[OUTPUT]);
	gsize from = 0;

	/* Its id cannot be reused before it is reaped, so this reaches only what it left behind. */
	kill(-process->pid, SIGKILL);
	waitpid(process->pid, NULL, 0);
	if (process->output_ends->len < process->runs->len && process->state != KILLED_FOR_BUDGET)
		settle_unreported(runner, process, end);
	for (guint i = 0; i < process->output_ends->len; i++) {
		gsize to = g_array_index(process->output_ends, gsize, i);
		struct run *run = process->runs->pdata[i];

		to = CLAMP(to, from, g_bytes_get_size(output));
		if (run->ending != ENDING_HANG)
			run->output = g_bytes_new_from_bytes(output, from, to - from);
		from = to;
	}
	for (int i = 0; i < FILES; i++)
		close(process->files[i]);
	g_array_unref(process->output_ends);
	g_ptr_array_unref(process->runs);
	g_free(process);
}

static void tend(struct runner *runner)
{
	for (guint i = runner->processes->len; i--;) {
		struct process *process = runner->processes->pdata[i];
		siginfo_t end = {};

		waitid(P_PID, process->pid, &end, WEXITED | WNOHANG | WNOWAIT);
		charge(runner->plan, process);
		read_reports(runner, process);
		if (end.si_pid)
			finish(runner, g_ptr_array_steal_index(runner->processes, i), &end);
		else if (process->state == RUNNING)
			enforce_limits(runner->plan, process);
	}
}

static void wait_a_tick(struct runner *runner)
{
	sigset_t signals = workspace_signals();
	int received = sigtimedwait(&signals, NULL, &(struct timespec){ 0, TICK_NS });

	if (received < 0 || received == SIGCHLD)
		return;
	for (guint i = 0; i < runner->processes->len; i++) {
		const struct process *process = runner->processes->pdata[i];

		kill(-process->pid, SIGKILL);
		waitpid(process->pid, NULL, 0);
	}
	progress(runner->plan->title, 0, 0);
	raise(received);
	exit(EXIT_FAILURE);
}

static void share_out(struct runner *runner, struct run **runs, unsigned int count)
{
	const struct plan *plan = runner->plan;
	unsigned int shares = plan->batched ? MIN(plan->jobs, count) : count;

	for (unsigned int i = 0; i < count; i++) {
		unsigned int share = plan->paired ? i / 2 : i % shares;

		if (share == runner->waiting.length)
			g_queue_push_tail(&runner->waiting, g_ptr_array_new());
		*runs[i] = (struct run){ runs[i]->test };
		g_ptr_array_add(g_queue_peek_nth(&runner->waiting, share), runs[i]);
	}
}

void runner_run(const struct plan *plan, struct run **runs, unsigned int count)
{
	g_autoptr(GPtrArray) processes = g_ptr_array_new();
	struct runner runner = { plan, G_QUEUE_INIT, processes };

	share_out(&runner, runs, count);
	while (runner.waiting.length || processes->len) {
		if (runner.waiting.length && processes->len < plan->jobs) {
			GPtrArray *batch = g_queue_pop_head(&runner.waiting);

			if (batch->len && !spent(plan))
				g_ptr_array_add(processes, start(plan, batch));
			else
				g_ptr_array_unref(batch);
			continue;
		}
		progress(plan->title, runner.done, count);
		wait_a_tick(&runner);
		tend(&runner);
	}
	progress(plan->title, count, count);
}

bool runs_agree(const struct run *a, const struct run *b)
{
	/* The same fault can raise another signal under Valgrind. */
	return a->ending == b->ending && (a->ending != ENDING_EXIT || a->code == b->code) &&
	       a->output && b->output && g_bytes_equal(a->output, b->output);
}

static char *excerpt(GBytes *bytes, gsize most)
{
	gsize size = 0;
	const char *data = bytes ? g_bytes_get_data(bytes, &size) : NULL;
	g_autofree char *text = g_utf8_make_valid(data ?: "", MIN(size, most));

	return g_strconcat(g_strchomp(text), size > most ? "..." : "", NULL);
}

char *run_describe(const struct run *run)
{
	g_autofree char *output = excerpt(run->output, EXCERPT);
	GString *text;

	if (run->ending == ENDING_HANG)
		return g_strdup("hangs");
	text = g_string_new(NULL);
	g_string_printf(text, *output ? "prints \"%s\"" : "prints nothing%s", output);
	if (run->ending == ENDING_SIGNAL)
		g_string_append_printf(text, " and dies of SIG%s", sigabbrev_np(run->code) ?: "RT");
	else if (run->code)
		g_string_append_printf(text, " and exits with %d", run->code);
	return g_string_free(text, FALSE);
}

char *run_complaint(const struct run *run)
{
	return excerpt(run->errors, COMPLAINT);
}
