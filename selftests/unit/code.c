// SPDX-License-Identifier: GPL-2.0-only
/* The readers of code and stacks, on this very process. */
#define UNW_LOCAL_ONLY
#include <fcntl.h>
#include <libunwind.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <cmocka.h>

#include "backend/ptrace/proc.h"
#include "code/epilogue.h"
#include "code/exits.h"
#include "code/flow.h"
#include "context/stack.h"
#include "process/tracee.h"

#define KEPT __attribute__((noinline, used))

static struct program program;
static struct stack stack;
static volatile int opaque;
static jmp_buf handler;

static ssize_t self_read(struct incident *in, uint64_t address, void *buffer, size_t size)
{
	return tracee_read(getpid(), address, buffer, size);
}

static int self_mappings(struct incident *in, struct mapping **list)
{
	return proc_mappings(getpid(), list);
}

static int self_open_code(struct incident *in, const struct mapping *code)
{
	FILE *maps = fopen("/proc/self/maps", "r");
	char line[512];
	int fd = -1;

	while (fd < 0 && fgets(line, sizeof(line), maps)) {
		line[strcspn(line, "\n")] = '\0';
		if (strtoul(line, NULL, 16) == code->start)
			fd = open(strchr(line, '/'), O_RDONLY);
	}
	fclose(maps);
	return fd;
}

static int look_at_self(void **state)
{
	static const struct incident_ops ops = { self_read, self_mappings,
						 .open_code = self_open_code };
	static struct incident self = { &ops };

	return program_init(&program, &self);
}

static int look_away(void **state)
{
	program_deinit(&program);
	return 0;
}

static uint64_t register_of(unw_cursor_t *cursor, int number)
{
	unw_word_t value = 0;

	unw_get_reg(cursor, number == arch.pc ? UNW_REG_IP : number, &value);
	return value;
}

/* libunwind numbers the general registers as DWARF does. */
KEPT static void compare_with_libunwind(void)
{
	uint64_t compared = (arch.callee_saved & ~arch.vectors) | 1UL << arch.sp | 1UL << arch.pc;
	struct regs regs = { 0 };
	unw_context_t context;
	unw_cursor_t cursor;
	unsigned int depth = 0;

	unw_getcontext(&context);
	unw_init_local(&cursor, &context);
	unw_step(&cursor);
	for (int i = 0; i < ARCH_REGISTERS; i++)
		arch.set(&regs, i, compared & 1UL << i ? register_of(&cursor, i) : 0);
	look_away(NULL);
	look_at_self(NULL);
	stack_unwind(&stack, &program, &regs);
	assert_int_equal(stack.end, STACK_WHOLE);

	for (const struct frame *frame = stack.frames; frame < stack.frames + stack.count;
	     frame++) {
		for (; depth < frame->depth; depth++)
			assert_true(unw_step(&cursor) > 0);
		for (int i = 0; i < ARCH_REGISTERS; i++)
			if (compared & 1UL << i)
				assert_int_equal(frame->regs[i], register_of(&cursor, i));
	}
	assert_true(unw_step(&cursor) <= 0);
}

static int compare_in_qsort(const void *a, const void *b)
{
	compare_with_libunwind();
	return opaque;
}

KEPT static int descend(int depth, unsigned int seed)
{
	volatile char *room = __builtin_alloca(rand_r(&seed) % 200 + 1);
	int pair[2] = { 0 };

	*room = depth;
	if (depth)
		return descend(depth - 1, seed) + *room;
	qsort(pair, 2, sizeof(*pair), compare_in_qsort);
	return *room;
}

static void unwinding_agrees_with_libunwind(void **state)
{
	descend(5, 1);
}

static void of_a_deep_stack_both_ends_are_kept(void **state)
{
	descend(3 * STACK_MAX_FRAMES, 2);
	assert_int_equal(stack.count, STACK_MAX_FRAMES);
	assert_int_equal(stack.frames[stack.count - 1].depth, stack.depth - 1);
}

static void on_signal(int signal)
{
	compare_with_libunwind();
	opaque = 0;
}

static void unwinding_passes_a_signal_frame(void **state)
{
	sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = on_signal }, NULL);
	raise(SIGUSR1);
	assert_int_equal(stack.signal_frames, 1);
}

static void an_epilogue_tells_what_cfi_does(void **state)
{
	unsigned int agreed = 0;

	descend(5, 3);
	/* The pages of the stack were read while those frames were there. */
	for (unsigned int i = 0; i < 10; i++) {
		struct frame frame = stack.frames[i];

		if (!epilogue_unwind(&program, frame.regs, false, &frame.pc_slot))
			continue;
		for (int j = 0; j < ARCH_REGISTERS; j++)
			if ((arch.callee_saved | 1UL << arch.sp | 1UL << arch.pc) & 1UL << j)
				assert_int_equal(frame.regs[j], stack.frames[i + 1].regs[j]);
		agreed++;
	}
	assert_true(agreed >= 8);
}

#ifdef __x86_64__
void cut_short(void);
__asm__(".text; cut_short: push %rbx; push %rbp; xor %ebx, %ebx; xor %ebp, %ebp; pop %rbp; pop %rbx; ret");

/* A stack mostly runs out at one of these. */
static void and_so_does_a_prologue_that_has_yet_to_push(void **state)
{
	uint64_t words[]
		__attribute__((aligned(16))) = { 0, (uint64_t)__builtin_return_address(0) };
	uint64_t regs[ARCH_REGISTERS] = { 0 }, slot;

	regs[arch.fp] = 42;
	regs[arch.sp] = (uint64_t)&words[1];
	regs[arch.pc] = (uint64_t)cut_short;
	assert_true(epilogue_unwind(&program, regs, true, &slot));
	assert_int_equal(regs[arch.pc], words[1]);
	assert_int_equal(regs[arch.fp], 42);
}
#endif

KEPT static int inner_status(void)
{
	return opaque ? -5 : getpid() > 1 ? 0 : 7;
}

KEPT static int outer_status(void)
{
	if (opaque == 3)
		return -22;
	return inner_status();
}

static void results_include_those_passed_on(void **state)
{
	const struct results *results = flow_results(&program, (uint64_t)outer_status);

	assert_true(results_have(results, -22));
	assert_true(results_have(results, -5));
	assert_false(results_have(results, -1));
}

KEPT __attribute__((noreturn)) static void raise_error(const char *text)
{
	puts(text);
	longjmp(handler, 1);
}

KEPT __attribute__((noreturn)) static void quit(void)
{
	exit(opaque);
}

KEPT static void maybe_raise(void)
{
	if (opaque)
		raise_error("no");
}

static void exits_are_told_apart(void **state)
{
	assert_int_equal(exits_of(&program, (uint64_t)raise_error), EXIT_JUMPS);
	assert_int_equal(exits_of(&program, (uint64_t)quit), EXIT_QUITS);
	assert_int_equal(exits_of(&program, (uint64_t)maybe_raise), EXIT_RETURNS);
	assert_int_equal(exits_of(&program, 0), EXIT_RETURNS);
}

static void a_cursor_never_reads_past_its_end(void **state)
{
	unsigned int seed = 4;

	for (int i = 0; i < 20000; i++) {
		unsigned char bytes[16];
		size_t size = rand_r(&seed) % sizeof(bytes);
		struct cursor cursor = { bytes, size };

		for (size_t j = 0; j < sizeof(bytes); j++)
			bytes[j] = j < size ? rand_r(&seed) : 0x80;
		while (!cursor.failed) {
			cursor_encoded(&cursor, rand_r(&seed) % 0x20);
			assert_true(cursor.at + cursor.left <= bytes + size);
		}
	}
}

#define ON_SELF(test) cmocka_unit_test_setup_teardown(test, look_at_self, look_away)

int main(void)
{
	const struct CMUnitTest tests[] = {
		ON_SELF(unwinding_agrees_with_libunwind),
		ON_SELF(of_a_deep_stack_both_ends_are_kept),
		ON_SELF(unwinding_passes_a_signal_frame),
		ON_SELF(an_epilogue_tells_what_cfi_does),
#ifdef __x86_64__
		ON_SELF(and_so_does_a_prologue_that_has_yet_to_push),
#endif
		ON_SELF(results_include_those_passed_on),
		ON_SELF(exits_are_told_apart),
		cmocka_unit_test(a_cursor_never_reads_past_its_end),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
