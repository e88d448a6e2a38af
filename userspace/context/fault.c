// SPDX-License-Identifier: GPL-2.0-only
#include "context/fault.h"

#include <fnmatch.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/param.h>

#include "binary/symbols.h"
#include "code/code.h"
#include "code/sites.h"
#include "context/calls.h"
#include "context/libc.h"
#include "context/overflow.h"

enum {
	NULL_REACH = 64 << 10, /* the default vm.mmap_min_addr */
	SEGV_CONTROL_PROTECTION = 10, /* SEGV_CPERR, whose address is 0 */
	ABORT_BUDGET = 400, /* instructions */
	LAST_WORDS_REACH = 8, /* bytes of code */
	LAST_WORDS_BUDGET = 4000,
};

static const char *const aborts[] = { "abort", NULL };

static const char *const raisers[] = { "raise", NULL };

static const char *const assertions[] = {
	"__assert_fail",
	"__assert_perror_fail",
	"__assert",
	"_ZSt21__glibcxx_assert_failPKciS0_S0_",
	NULL,
};

static const char *const throwers[] = {
	"__cxa_throw",
	"__cxa_rethrow",

	"_ZSt17rethrow_exceptionNSt15__exception_ptr13exception_ptrE",
	NULL,
};

/* With these on the stack, it was a frame that forbade the exception. */
static const char *const unwinders[] = { "_Unwind_RaiseException", "_Unwind_Resume", NULL };

static const char *const syncs[] = { "fsync", "fdatasync", "msync", NULL };

static const char *const lockers[] = {
	"pthread_mutex_lock",	 "pthread_mutex_trylock",  "pthread_mutex_timedlock",
	"pthread_mutex_unlock",	 "pthread_rwlock_rdlock",  "pthread_rwlock_wrlock",
	"pthread_rwlock_unlock", "pthread_cond_wait",	   "pthread_cond_timedwait",
	"pthread_cond_signal",	 "pthread_cond_broadcast", NULL,
};

static const char *const unlockers[] = { "pthread_mutex_unlock", "pthread_rwlock_unlock", NULL };

/* Each holds a lock while it calls the program, and only its own return gives that back. */
static const char *const lenders[] = {
	"pthread_once", "call_once",	   "dlopen", "dlmopen",
	"dlclose",	"dl_iterate_phdr", "fork",   NULL,
};

/* After a failed fsync() the data is lost and the next will succeed, so only a stop is safe. */
static bool follows_sync(struct context *context)
{
	for (unsigned int i = context->first; i < MIN(context->first + 2, context->stack.count);
	     i++)
		if (sites_call(&context->program, frame_site(context_frame(context, i)), syncs))
			return true;
	return false;
}

struct abort_lock {
	struct context *context;
	bool held;
};

/* glibc's recursive lock is a futex, a count and its owner. */
static void check_abort_lock(void *data, const struct site *site)
{
	struct abort_lock *lock = data;
	struct context *context = lock->context;

	lock->held |= value_is_known(site->args[0]) &&
		      program_word(&context->program, site->args[0].number + 2 * sizeof(int)) ==
			      libc_thread(context, &context->thread.regs);
}

/* abort() lets go of its lock only for its first signal. The next abort() would wait for ever. */
static bool is_second_try(struct context *context, unsigned int frame)
{
	struct abort_lock lock = { context };
	unsigned int budget = ABORT_BUDGET;
	struct table scanned = { 0 };
	struct site_scan scan = { &context->program, .scanned = &scanned, &budget, check_abort_lock,
				  &lock };

	sites_scan(&scan, frame_site(context_frame(context, frame)));
	table_deinit(&scanned);
	return lock.held;
}

static const char *classify_abort(struct context *context)
{
	int in_abort = calls_on_top(context, aborts);
	uint64_t caller;

	context->fault = FAULT_ABORT;
	if (in_abort < 0 || in_abort + 1 == (int)context->stack.count)
		return "the program sent itself the signal on purpose";
	if (is_second_try(context, in_abort))
		return "abort() is past its first signal, which the program ignored or handled";
	caller = frame_site(context_frame(context, in_abort + 1));

	/* What the runtime finds wrong by itself is damage: a canary, a bound, the heap. */
	if (calls_on_top(context, assertions) > in_abort && calls_allocator(context) < 0)
		context->fault = FAULT_ASSERT;
	else if (program_role(&context->program, caller) == MODULE_CXX)
		context->fault = calls_on_top(context, throwers) > 0 &&
						 calls_on_top(context, unwinders) < 0 ?
					 FAULT_THROW :
					 FAULT_ABORT;
	else if (context_in_runtime(context, in_abort + 1))
		return "the C library detected corrupted memory";
	return context->fault != FAULT_THROW && follows_sync(context) ?
		       "it stopped where it syncs a file, and data may have been lost" :
		       NULL;
}

static bool uses_pointer(const struct operand *operand)
{
	return operand->kind == OPERAND_MEMORY && operand->reg >= 0 && operand->reg != arch.sp;
}

/*
 * A bad pointer to a lock faults at its first use. After that, the lock may be half taken. One that
 * was to be released was taken by another pointer.
 */
static bool is_amid_locking(struct context *context)
{
	const struct frame *top = context_frame(context, 0);
	int frame = context->fault == FAULT_STACK ? -1 : calls_on_top(context, lockers);
	struct insn insn;

	if (frame || calls_frame_is(context, 0, unlockers))
		return frame >= 0;
	for (uint64_t at = frame_function(&context->program, top); at < frame_pc(top);
	     at = insn.next)
		if (!code_decode(&context->program, at, &insn) ||
		    (insn.op != OP_ADDRESS && (uses_pointer(&insn.to) || uses_pointer(&insn.from))))
			return true;
	return false;
}

static unsigned int find_lender(struct context *context)
{
	for (unsigned int i = context->first + 1; i + 1 < context->stack.count; i++)
		if (context_in_runtime(context, i) && !context_in_runtime(context, i + 1) &&
		    calls_frame_is(context, i, lenders))
			return i;
	return 0;
}

static const char *classify_access(struct context *context, const struct insn *insn)
{
	/* A general protection fault has no address. */
	if (context->code == SI_KERNEL)
		return insn->op >= OP_CALL ? "it jumped to a bad address" : NULL;
	if (context->signo == SIGSEGV &&
	    (context->code == SEGV_MTESERR || context->code == SEGV_MTEAERR))
		return "the hardware found a wrong memory tag, so memory may be corrupted";
	if (context->signo == SIGSEGV && context->code == SEGV_CONTROL_PROTECTION)
		return "the processor detected a return or a jump that was tampered with";
	if (context->signo == SIGBUS) {
		if (context->code != BUS_ADRERR)
			return "the hardware reported a fault in memory";
		context->fault = FAULT_BUS;
	} else if (context->address + ARCH_PAGE < NULL_REACH + ARCH_PAGE) {
		context->fault = FAULT_NULL;
	} else if (overflow_is_fault(context)) {
		context->fault = FAULT_STACK;
		overflow_examine(context);
	}
	return NULL;
}

struct last_words {
	struct program *program;
	uint64_t pc, stream;
	bool said;
};

static void check_last_words(void *data, const struct site *site)
{
	static const char *const complainers[] = { "perror", "warn",	     "warnx",
						   "syslog", "__syslog_chk", NULL };
	struct last_words *words = data;

	if (words->pc - site->insn->next > LAST_WORDS_REACH)
		return;
	words->said = program_is_named(words->program, site->target, complainers);
	for (int i = 0; i < ARCH_ARGUMENTS; i++)
		words->said |=
			value_is_known(site->args[i]) && site->args[i].number == words->stream;
}

/*
 * An instruction of a fixed size has no room for an address, so one just ahead of it loads that.
 * GCC instead uses any register that it knows to be 0, and puts a trap after the store.
 */
static bool stores_at_fixed_address(struct program *program, const struct insn *insn)
{
	const struct insn *next = code_at(program, insn->next);

	if (!insn->stores || insn->to.kind != OPERAND_MEMORY || insn->to.index != NO_REGISTER)
		return false;
	if (insn->to.reg == NO_REGISTER || (next && next->op == OP_TRAP))
		return true;
	for (uint64_t back = arch.insn_size; back && back <= LAST_WORDS_REACH;
	     back += arch.insn_size) {
		const struct insn *earlier = code_at(program, insn->at - back);

		if (earlier && earlier->writes & 1UL << insn->to.reg)
			return earlier->op == OP_MOVE && earlier->from.kind == OPERAND_CONSTANT;
	}
	return false;
}

/* A message on standard error, and then a trap or a store to a fixed address, is a way to abort. */
static bool has_last_words(struct context *context, const struct insn *insn)
{
	struct program *program = &context->program;
	struct last_words words = { program, insn->at };
	unsigned int budget = LAST_WORDS_BUDGET;
	struct table scanned = { 0 };
	struct site_scan scan = { program, .scanned = &scanned, &budget, check_last_words, &words };

	if (insn->op != OP_TRAP && !stores_at_fixed_address(program, insn))
		return false;
	words.stream = program_libc_symbol(program, "_IO_2_1_stderr_");
	if (words.stream)
		sites_scan(&scan, insn->at);
	table_deinit(&scanned);
	return words.said;
}

/*
 * A compiler's trap for a null pointer or a zero divisor follows a test for zero. The flags tell
 * of that, unless each branch that leads to the trap tests a register by itself.
 */
static bool follows_test_for_zero(struct context *context, uint64_t trap)
{
	const struct regs *regs = &context->thread.regs;
	bool by_flags = false, by_register = false;
	struct function function = { 0 };
	struct insn insn;

	program_function(&context->program, trap, &function);
	for (uint64_t at = function.start;
	     at < function.end && code_decode(&context->program, at, &insn); at = insn.next) {
		bool taken = (uint64_t)insn.to.value == trap;

		if (insn.op != OP_BRANCH || (!taken && insn.next != trap))
			continue;
		by_register |= insn.left.kind == OPERAND_REGISTER;
		by_flags |= insn.left.kind != OPERAND_REGISTER;
		if (insn.left.kind == OPERAND_REGISTER && insn.condition == CONDITION_EQUAL &&
		    !insn.from.kind && taken != insn.negated &&
		    !(arch.get(regs, insn.left.reg) << (64 - 8 * insn.left.size)))
			return true;
	}
	return (by_flags || !by_register) && arch.found_equal(regs);
}

struct raising {
	uint64_t pc;
	bool is_constant;
};

static void check_raising(void *data, const struct site *site)
{
	struct raising *raising = data;

	raising->is_constant |=
		site->insn->next == raising->pc && site->args[0].kind == VALUE_CONSTANT;
}

/*
 * Arithmetic that is done in software, as GMP's is, reports a division by zero by raise(SIGFPE).
 * What only passes a signal on, such as a child's, has it in a variable.
 */
static bool divides_in_software(struct context *context)
{
	struct raising raising = { frame_pc(context_frame(context, context->first)) };
	unsigned int budget = ABORT_BUDGET;
	struct table scanned = { 0 };
	struct site_scan scan = { &context->program, .scanned = &scanned, &budget, check_raising,
				  &raising };

	if (context->signo == SIGFPE && calls_on_top(context, raisers) >= 0)
		sites_scan(&scan, raising.pc - 1);
	table_deinit(&scanned);
	return raising.is_constant;
}

static const char *classify_signal(struct context *context)
{
	const struct insn *insn = code_at(&context->program, regs_pc(&context->thread.regs));

	if (context->signo == SIGABRT)
		return classify_abort(context);
	if (context_is_raised(context) && !divides_in_software(context))
		return "the program sent itself the signal on purpose";
	if (insn && has_last_words(context, insn)) {
		context->fault = FAULT_ABORT;
		return NULL;
	}
	if (context->signo == SIGILL || context->signo == arch.trap_signal) {
		context->fault = insn && follows_test_for_zero(context, insn->at) ? FAULT_ILLEGAL :
										    FAULT_ABORT;
		return insn && insn->op == OP_TRAP ? NULL : "it ran an illegal instruction";
	}
	if (!insn)
		return "it jumped to a bad address";
	if (context->signo != SIGFPE)
		return classify_access(context, insn);
	context->fault = FAULT_DIVIDE;
	return NULL;
}

/* An interpreter may have its own, such as PyObject_Malloc(). C++ appends the arguments. */
static bool in_own_allocator(struct context *context)
{
	uint64_t pc = frame_pc(context_frame(context, 0)), offset;
	const struct module *module = program_module(&context->program, pc);
	const char *name = module ? symbol_at(module->binary, pc - module->bias, &offset) : NULL;

	return name && !fnmatch("*@(m|c|re)alloc*(E|Pv|m)", name, FNM_EXTMATCH | FNM_CASEFOLD);
}

static bool in_allocator(struct context *context)
{
	for (unsigned int i = 0; i < context->first; i++)
		if (program_role(&context->program, frame_site(context_frame(context, i))) ==
		    MODULE_ALLOCATOR)
			return true;
	return calls_allocator(context) >= 0 || in_own_allocator(context);
}

static bool is_sanitized(struct context *context)
{
	for (unsigned int i = 0; i < context->stack.count && i <= context->first; i++) {
		struct module *module =
			program_module(&context->program, frame_site(context_frame(context, i)));

		if (module && (module->role == MODULE_SANITIZER ||
			       module_symbol(module, "__sanitizer_print_stack_trace") ||
			       symbol_is_needed(module->binary, "__asan_init")))
			return true;
	}
	return false;
}

const char *fault_classify(struct context *context)
{
	const char *refusal = classify_signal(context);

	snprintf(context->message, sizeof(context->message), MESSAGE_MARK "%s",
		 fault_phrases[context->fault]);
	if (refusal)
		return refusal;
	if (context->stack.end == STACK_DAMAGED)
		return "its stack is damaged";
	if (context->stack.signal_frames)
		return "it failed inside a signal handler";
	if (is_amid_locking(context))
		return "it failed in the middle of taking or releasing a lock";
	context->lender = find_lender(context);
	libc_find_cleanups(context);
	/* A call that only ran out of stack is let finish. */
	if (context->fault != FAULT_STACK && in_allocator(context))
		return "it failed inside the memory allocator, so the heap may be corrupted";
	return is_sanitized(context) ? "it runs under a sanitizer, whose report must stand" : NULL;
}
