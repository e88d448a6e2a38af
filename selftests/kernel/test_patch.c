// SPDX-License-Identifier: GPL-2.0-only
/* What a resume may change, and that it changes all of it or nothing. */
#include <setjmp.h>

#include "harness.h"

enum {
	FILL = 0xa5,
	KERNEL_RESTART = -512, /* ERESTARTSYS */
};

static struct frozen frozen;
static struct patch patch;
static char in_data[PAGE] = { 1 }, *memory;

static void begin_patch(void)
{
	rig_patch(frozen.in, &patch);
	memset(patch.bytes, FILL, sizeof(patch.bytes));
}

static void add_write(const void *address, size_t size)
{
	patch.writes[patch.write_count++] = (struct patch_write){ (uintptr_t)address, size };
}

static void add_loan(const void *address, size_t size)
{
	patch.loans[patch.loan_count++] = (struct patch_loan){ (uintptr_t)address, size };
}

static int apply(void)
{
	return frozen.in->ops->resume(frozen.in, &patch);
}

static bool is_filled(const char *bytes, size_t size)
{
	return *bytes == (char)FILL && !memcmp(bytes, bytes + 1, size - 1);
}

static int check_scattered_writes(void)
{
	const size_t size = PATCH_MAX_BYTES / PATCH_MAX_WRITES;
	int wrong = fault_once() || !is_filled(in_data, size);

	for (int i = 1; i < PATCH_MAX_WRITES; i++) {
		const char *at = memory + 2 * i * PAGE - 9;

		wrong |= at[-1] || !is_filled(at, size) || at[size];
	}
	return wrong;
}

TEST(the_largest_patch_is_written_across_pages)
{
	pid_t pid;

	memory = map_anonymous(2 * PATCH_MAX_WRITES * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE);
	pid = rig_freeze(check_scattered_writes, &frozen);
	begin_patch();
	add_write(in_data, PATCH_MAX_BYTES / PATCH_MAX_WRITES);
	for (int i = 1; i < PATCH_MAX_WRITES; i++)
		add_write(memory + 2 * i * PAGE - 9, PATCH_MAX_BYTES / PATCH_MAX_WRITES);
	patch.writes[0].size++;
	EXPECT_EQ(-EINVAL, apply());
	patch.writes[0].size--;
	EXPECT_EQ(0, apply());
	EXPECT_EQ(REPRIEVE_RESUMED, rig_outcome(frozen.fd));
	EXPECT_EQ(-ESRCH, apply());
	EXPECT_EQ(0, victim_status(pid));
	EXPECT_EQ(1, in_data[0]); /* which the victim shared until then */
}

static char *stack_bottom(void)
{
	struct mapping *list;
	uint64_t bottom = 0;

	for (int i = frozen.in->ops->mappings(frozen.in, &list); i-- > 0;)
		if (list[i].flags & MAPPING_STACK)
			bottom = list[i].start;
	free(list);
	MUST(bottom);
	return (char *)bottom;
}

static int check_told_place(void)
{
	return fault_once() || !is_filled((char *)board->values[0], PATCH_MAX_BYTES);
}

static void write_at(char *address)
{
	board->values[0] = (long)address;
	add_write(address, PATCH_MAX_BYTES);
}

TEST(a_write_below_the_main_stack_grows_it)
{
	pid_t pid = rig_freeze(check_told_place, &frozen);

	begin_patch();
	write_at(stack_bottom() - PATCH_MAX_BYTES - 100);
	EXPECT_EQ(0, apply());
	EXPECT_EQ(0, victim_status(pid));
}

static int check_with_full_stack(void)
{
	set_limit(RLIMIT_STACK, PAGE);
	return check_told_place();
}

TEST(past_the_stack_s_limit_it_takes_a_loan)
{
	pid_t pid = rig_freeze(check_with_full_stack, &frozen);

	begin_patch();
	write_at(stack_bottom() - PATCH_MAX_BYTES);
	EXPECT_EQ(-EFAULT, apply());
	EXPECT_EQ(SIGSEGV, victim_status(pid));

	pid = rig_freeze(check_with_full_stack, &frozen);
	begin_patch();
	add_loan(stack_bottom() - 16 * PAGE, 16 * PAGE);
	write_at(stack_bottom() - PATCH_MAX_BYTES + 8);
	EXPECT_EQ(0, apply());
	EXPECT_EQ(0, victim_status(pid));
}

TEST(a_guard_area_is_lent)
{
	char *guard = map_anonymous(16 * PAGE, PROT_NONE, MAP_PRIVATE);
	pid_t pid = rig_freeze(check_told_place, &frozen);

	begin_patch();
	add_loan(guard + 8 * PAGE, 8 * PAGE);
	write_at(guard + 9 * PAGE);
	EXPECT_EQ(0, apply());
	EXPECT_EQ(0, victim_status(pid));
}

static sigjmp_buf escape;

static void leave(int signo)
{
	siglongjmp(escape, 1);
}

/* @memory is a page of data, a guard and a hole. Returns 0 if all three are as they were. */
static int check_untouched(void)
{
	unsigned char resident;
	int ends[2];

	memory[0] = 7;
	board->values[0] = (long)map_unserved_page();
	munmap(memory + 2 * PAGE, PAGE);
	signal(SIGSEGV, leave);
	if (!sigsetjmp(escape, 1))
		return fault_once() + 1;
	return pipe(ends) || memory[0] != 7 || write(ends[1], memory + PAGE, 1) != -1 ||
	       mincore(memory + PAGE, PAGE, &resident) ||
	       !mincore(memory + 2 * PAGE, PAGE, &resident);
}

static void add_bad_part(int which)
{
	const void *const targets[] = { board, "a constant", BAD_ADDRESS,
					(void *)board->values[0] };

	if (which < (int)ARRAY_SIZE(targets))
		add_write(targets[which], 8);
	else
		patch.loans[1].address = (uintptr_t)memory;
}

TEST(a_patch_with_one_bad_part_changes_nothing)
{
	memory = map_anonymous(3 * PAGE, PROT_NONE, MAP_PRIVATE);
	mprotect(memory, PAGE, PROT_READ | PROT_WRITE);
	for (int which = 0; which < 5; which++) {
		pid_t pid = rig_freeze(check_untouched, &frozen);

		begin_patch();
		add_loan(memory + PAGE, PAGE);
		add_loan(memory + 2 * PAGE, PAGE);
		add_write(memory, 8);
		add_bad_part(which);
		EXPECT_EQ(which < 4 ? -EFAULT : -EEXIST, apply());
		EXPECT_EQ(0, victim_status(pid));
		module_incident_close(frozen.in);
	}
}

TEST(privileged_registers_are_refused)
{
	pid_t pid = rig_freeze(fault_once, &frozen);

	for (int which = 0; begin_patch(), spoil_register(&patch.regs, which); which++)
		EXPECT_EQ(-EINVAL, apply());
	EXPECT_EQ(0, rig_resume(&frozen));
	EXPECT_EQ(0, victim_status(pid));
}

static int send_and_see_result(void)
{
	return syscall(SYS_tgkill, getpid(), gettid(), SIGABRT) != -1 || errno != -KERNEL_RESTART;
}

TEST(no_result_restarts_a_system_call)
{
	pid_t pid = rig_freeze(send_and_see_result, &frozen);

	begin_patch();
	arch.set(&patch.regs, arch.result, KERNEL_RESTART);
	EXPECT_EQ(0, apply());
	EXPECT_EQ(0, victim_status_unfrozen(pid));
}

static void tell_signal_state(void)
{
	sigset_t mask = {};

	sigprocmask(SIG_BLOCK, NULL, &mask);
	board->values[0] = mask.__val[0];
	board->values[1] = (long)signal(SIGSEGV, SIG_DFL);
}

static int fault_while_blocked(void)
{
	signal(SIGSEGV, leave);
	sigprocmask(SIG_SETMASK, &(sigset_t){ { SIGNAL_BIT(SIGSEGV) } }, NULL);
	fault_once();
	tell_signal_state();
	return 0;
}

static int fault_while_ignored(void)
{
	signal(SIGSEGV, SIG_IGN);
	fault_once();
	tell_signal_state();
	return 0;
}

TEST(a_blocked_signal_gets_its_handler_and_its_mask_back)
{
	pid_t pid = rig_freeze(fault_while_blocked, &frozen);

	EXPECT_FALSE(frozen.in->handled);
	EXPECT_EQ(0, rig_resume(&frozen));
	EXPECT_EQ(0, victim_status(pid));
	EXPECT_EQ(SIGNAL_BIT(SIGSEGV), board->values[0]);
	EXPECT_EQ((long)leave, board->values[1]);
}

TEST(an_ignored_signal_stays_ignored_and_the_patch_sets_the_mask)
{
	pid_t pid = rig_freeze(fault_while_ignored, &frozen);

	begin_patch();
	patch.blocked = SIGNAL_BIT(SIGUSR1) | SIGNAL_BIT(SIGKILL);
	EXPECT_EQ(0, apply());
	EXPECT_EQ(0, victim_status(pid));
	EXPECT_EQ(SIGNAL_BIT(SIGUSR1), board->values[0]);
	EXPECT_EQ((long)SIG_IGN, board->values[1]);
}

RIG_MAIN
