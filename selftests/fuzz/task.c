// SPDX-License-Identifier: GPL-2.0-only
/*
 * A task's registers, stack, jmp_bufs, data and code, through all that is made of them before a
 * trial. The input picks one of a few real crashes, and lists what is forged in it.
 */
#include <assert.h>
#include <libiberty/libiberty.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include "backend/ptrace/frozen.h"
#include "engine/explain.h"
#include "context/farewell.h"
#include "context/fault.h"
#include "record/core.h"
#include "strategy/fate.h"
#include "strategy/strategy.h"

#define SUBJECT(name) "build/selftests/recovery/" name

enum {
	MAX_FORGERIES = 64,
	MAX_FRAMES = 8,
	/* Where a forgery is made. */
	IN_STACK = 0,
	IN_CODE,
	IN_DATA,
	IN_THREAD,
	IN_REGISTER,
	IN_SIGNAL,
	PLACES,
};

/* Addresses differ from run to run, so a value is an offset from something. */
struct forgery {
	uint8_t place, base;
	int16_t index;
	int32_t offset;
};

static struct crash {
	char *argv[3];
	struct frozen frozen;
	struct subject subject;
	struct mapping *mappings;
	int mapping_count;
} crashes[] = {
	{ { SUBJECT("session"), "raises" } },	     { { SUBJECT("session"), "forwards" } },
	{ { SUBJECT("session"), "jumps" } },	     { { SUBJECT("session"), "syncs" } },
	{ { SUBJECT("session-no-cfi"), "raises" } }, { { SUBJECT("own_type") } },
};

static struct {
	uint64_t address, value;
	size_t size;
} overlay[MAX_FORGERIES];
static size_t overlay_count;
static const struct incident_ops *real_ops;

static void crash_start(struct crash *crash)
{
	struct proc_status status;
	siginfo_t info;
	int input[2];
	pid_t pid;

	if (pipe(input) || write(input[1], "0\n", 2) != 2)
		abort();
	pid = fork();
	if (!pid) {
		dup2(input[0], STDIN_FILENO);
		close(STDOUT_FILENO);
		ptrace(PTRACE_TRACEME, 0, 0, 0);
		execv(*crash->argv, crash->argv);
		_exit(EXIT_FAILURE);
	}
	if (waitpid(pid, NULL, 0) < 0 || ptrace(PTRACE_SETOPTIONS, pid, 0, PTRACE_O_EXITKILL) ||
	    ptrace(PTRACE_CONT, pid, 0, 0) || waitpid(pid, NULL, 0) < 0 ||
	    ptrace(PTRACE_GETSIGINFO, pid, 0, &info) || proc_status(pid, &status) ||
	    subject_read(&crash->subject, pid))
		abort();
	frozen_init(&crash->frozen, pid, &status, &info);
	real_ops = crash->frozen.incident.ops;
	crash->mapping_count = proc_mappings(pid, &crash->mappings);
	crash->subject.core_limit = 16 * ARCH_PAGE;
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	for (size_t i = 0; i < ARRAY_SIZE(crashes); i++)
		crash_start(&crashes[i]);
	engine_init();
	return 0;
}

static ssize_t read_forged(struct incident *in, uint64_t address, void *buffer, size_t size)
{
	ssize_t done = real_ops->read(in, address, buffer, size);

	for (size_t i = 0; i < overlay_count; i++) {
		uint64_t at = overlay[i].address - address;

		if (done > 0 && at < (size_t)done)
			memcpy((char *)buffer + at, &overlay[i].value,
			       MIN(overlay[i].size, done - at));
	}
	return done;
}

/* The program is mapped lowest, so this is its own. */
static const struct mapping *first_with(const struct crash *crash, unsigned int prot)
{
	const struct mapping *mapping = crash->mappings;

	while (!(mapping->prot & prot))
		mapping++;
	return mapping;
}

static void forge(const struct crash *crash, struct incident *in, struct forgery forgery)
{
	static const int signals[] = { SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT };
	const struct regs *regs = &crash->frozen.incident.thread.regs;
	const struct mapping *code = first_with(crash, PROT_EXEC);
	uint16_t index = forgery.index;
	int place = forgery.place % PLACES;
	const uint64_t addresses[PLACES] = {
		[IN_STACK] = regs_sp(regs) + index % 512 * 8,
		[IN_CODE] = code->start + index % (code->end - code->start),
		[IN_DATA] = first_with(crash, PROT_WRITE)->start + index % 512 * 8,
		[IN_THREAD] = arch.thread_pointer(regs) + forgery.index % 64 * 8,
	};
	uint64_t bases[] = { 0, 0, regs_sp(regs), regs_pc(regs), 1UL << 63 }, value;

	real_ops->read(in, addresses[place], &bases[1], sizeof(*bases));
	value = forgery.base < 128 ? bases[forgery.base % ARRAY_SIZE(bases)] :
				     crash->mappings[forgery.base % crash->mapping_count].start;
	value += forgery.offset;
	if (place == IN_REGISTER) {
		arch.set(&in->thread.regs, index % ARCH_REGISTERS, value);
	} else if (place == IN_SIGNAL) {
		in->signo = signals[index % ARRAY_SIZE(signals)];
		in->code = forgery.index >> 8;
		in->trusted = index & 128;
		in->address = value;
	} else {
		overlay[overlay_count].address = addresses[place];
		overlay[overlay_count].value = place == IN_CODE ? (uint32_t)forgery.offset : value;
		overlay[overlay_count++].size = place == IN_CODE ? 1 + forgery.base % 4 : 8;
	}
}

static void lower(struct context *context, struct candidates *list)
{
	static struct patch patch;

	for (; list->count; list->count--) {
		struct plan *plan = &list->all[list->count - 1]->plan;
		size_t size = 0;

		if (!plan_lower(context, plan, &patch, &(unsigned int){ 0 }))
			continue;
		assert(patch.write_count <= PATCH_MAX_WRITES &&
		       patch.loan_count <= PATCH_MAX_LOANS);
		for (unsigned int i = 0; i < patch.write_count; i++)
			size += patch.writes[i].size;
		assert(size <= PATCH_MAX_BYTES);
	}
}

static void find_candidates(struct context *context)
{
	static strategy_fn *const strategies[] = {
		strategy_profiles,	  strategy_near_raisers,     strategy_far_raisers,
		strategy_distant_raisers, strategy_doubtful_raisers, strategy_jumps,
		strategy_reporters,	  strategy_line_restarts
	};
	struct candidates list = { .count = 0 };

	holdings_find(context);
	assert(farewells_find(context).count <= FAREWELLS_MAX);
	for (size_t i = 0; i < ARRAY_SIZE(strategies); i++) {
		strategies[i](context, &list);
		lower(context, &list);
	}
	for (unsigned int frame = 1; frame < MIN(context->stack.count, MAX_FRAMES); frame++) {
		if (!strategy_can_return(context, frame))
			continue;
		strategy_forwards(context, frame, &list);
		strategy_returns(context, frame, &list);
		lower(context, &list);
	}
}

/* What was learnt of forged code must not reach the next input. */
static void forget_code(struct context *context, const struct crash *crash)
{
	struct module *module =
		program_module(&context->program, first_with(crash, PROT_EXEC)->start);

	table_free_values(&module->binary->results);
	table_free_values(&module->binary->flows);
	table_deinit(&module->binary->endings);
}

int LLVMFuzzerTestOneInput(const unsigned char *data, size_t size)
{
	const struct crash *crash = &crashes[size ? data[size - 1] % ARRAY_SIZE(crashes) : 0];
	struct frozen frozen = crash->frozen;
	struct incident_ops ops = *real_ops;
	static struct context context;
	static struct report report;
	struct forgery forgery;

	overlay_count = 0;
	for (size_t i = 0; i < MIN(size / sizeof(forgery), MAX_FORGERIES); i++) {
		memcpy(&forgery, data + i * sizeof(forgery), sizeof(forgery));
		forge(crash, &frozen.incident, forgery);
	}
	ops.read = read_forged;
	frozen.incident.ops = &ops;
	if (context_init(&context, &frozen.incident))
		abort();
	if (!fault_classify(&context) && !strategy_refusal(&context))
		find_candidates(&context);
	context_site(&context);
	report.page_count = 0;
	explain_pages(&context, &report);
	close(core_make(&frozen.incident, &crash->subject, &report, false));
	forget_code(&context, crash);
	context_deinit(&context);
	if (frozen.pidfd >= 0)
		close(frozen.pidfd);
	return 0;
}
