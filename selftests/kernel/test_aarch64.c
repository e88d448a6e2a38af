// SPDX-License-Identifier: GPL-2.0-only
/* What only arm64 has: signed and tagged pointers, BTI, SVE, and x0 as argument and result. */
#include <asm/ptrace.h>
#include <signal.h>
#include <sys/auxv.h>

#include "harness.h"

#define NEEDS(word, capability)                \
	if (!(getauxval(word) & (capability))) \
	SKIP(return, "the processor lacks " #capability)
#define TAGGED(pointer) ((void *)((uintptr_t)(pointer) | 0x5aUL << 56))

enum {
	MARK = 0x5eed5eed,
	ROUND_UP = 1 << 22,
	NOP = 0xd503201f,
	RET = 0xd65f03c0,
};

static struct frozen frozen;
static long (*probe)(void);
static void (*set_up)(void);

/* Returns the signal that stopped @function in a fresh instance, negated, or else its result. */
static long try(long (*function)(void))
{
	pid_t instance = frozen.in->ops->spawn(frozen.in);
	long result;
	int signo;

	MUST(instance > 0);
	signo = instance_call(frozen.in, instance, function, &result);
	frozen.in->ops->discard(frozen.in, instance);
	return signo ? -signo : result;
}

static int probe_around_fault(void)
{
	set_up();
	board->values[0] = probe();
	return fault_once() || probe() != board->values[0];
}

/* Expects the task, each instance and the resumed task to get one result, and returns it. */
static long expect_alike(struct __test_metadata *_metadata, void (*first)(void),
			 long (*function)(void))
{
	pid_t pid;

	set_up = first;
	probe = function;
	pid = rig_freeze(probe_around_fault, &frozen);
	EXPECT_EQ(board->values[0], try(probe));
	EXPECT_EQ(board->values[0], try(probe));
	EXPECT_EQ(0, rig_resume(&frozen));
	EXPECT_EQ(0, victim_status(pid));
	return board->values[0];
}

static void change_nothing(void)
{
}

static long sign_with_each_key(void)
{
	unsigned long digest = 0;

	for (unsigned long salt = 0; salt < 8; salt++) {
		unsigned long ia = PAGE, ib = PAGE, da = PAGE, db = PAGE, ga;

		asm(".arch_extension pauth\n"
		    "pacia %0, %5; pacib %1, %5; pacda %2, %5; pacdb %3, %5; pacga %4, %5, %5"
		    : "+&r"(ia), "+&r"(ib), "+&r"(da), "+&r"(db), "=&r"(ga)
		    : "r"(salt));
		digest = digest * 31 + (ia >> 48) + (ib >> 40) + (da >> 32) + (db >> 24) + ga;
	}
	return digest >> 1;
}

static void reset_keys(void)
{
	MUST(!prctl(PR_PAC_RESET_KEYS, 0, 0, 0, 0));
}

static void disable_two_keys(void)
{
	MUST(!prctl(PR_PAC_SET_ENABLED_KEYS, PR_PAC_APIAKEY | PR_PAC_APDBKEY, 0, 0, 0));
}

TEST(an_instance_signs_as_the_task_does_and_nobody_else_is_affected)
{
	long own;

	NEEDS(AT_HWCAP, HWCAP_PACA);
	own = sign_with_each_key();
	EXPECT_NE(own, expect_alike(_metadata, reset_keys, sign_with_each_key));
	EXPECT_NE(own, expect_alike(_metadata, disable_two_keys, sign_with_each_key));
	EXPECT_EQ(own, expect_alike(_metadata, change_nothing, sign_with_each_key));
}

static uint32_t *guarded;

/* QEMU remembers whether a place was guarded, so each call goes to another. */
static long call_without_landing_pad(int entry)
{
	((void (*)(void)) & guarded[2 * entry])();
	return 0;
}

static long call_first(void)
{
	return call_without_landing_pad(0);
}

static long call_third(void)
{
	return call_without_landing_pad(2);
}

static long drop_guard_and_call(void)
{
	return mprotect(guarded, PAGE, PROT_READ | PROT_EXEC) ?: call_without_landing_pad(1);
}

TEST(a_bad_branch_faults_in_each_instance_and_a_patch_can_undo_it)
{
	struct patch patch;
	pid_t pid;

	NEEDS(AT_HWCAP2, HWCAP2_BTI);
	guarded = map_anonymous(PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE);
	for (int i = 0; i < 6; i++)
		guarded[i] = i % 2 ? RET : NOP;
	ASSERT_EQ(0, mprotect(guarded, PAGE, PROT_READ | PROT_EXEC | PROT_BTI));
	pid = rig_freeze((void *)call_first, &frozen);
	EXPECT_EQ(SIGILL, frozen.in->signo);
	EXPECT_EQ(-SIGILL, try(call_first));
	EXPECT_EQ(0, try(drop_guard_and_call));
	EXPECT_EQ(-SIGILL, try(call_third));

	rig_patch(frozen.in, &patch);
	EXPECT_NE(0, patch.regs.user.pstate & PSR_BTYPE_MASK);
	patch.regs.user.pstate &= ~PSR_BTYPE_MASK;
	EXPECT_EQ(0, frozen.in->ops->resume(frozen.in, &patch));
	EXPECT_EQ(0, victim_status_unfrozen(pid));
}

static int raise_trap(void)
{
	return raise(SIGTRAP);
}

TEST(a_sigtrap_that_is_no_brk_does_not_freeze)
{
	EXPECT_EQ(SIGTRAP, victim_status_unfrozen(victim_start(raise_trap)));
}

static int fault_through_tag(void)
{
	return fault_load(TAGGED(BAD_ADDRESS)) != ANSWER;
}

/* A pointer whose top byte alone is set is more likely damaged than null. */
TEST(a_fault_s_address_is_told_with_its_tag)
{
	pid_t pid = rig_freeze(fault_through_tag, &frozen);

	EXPECT_EQ((uintptr_t)TAGGED(BAD_ADDRESS), frozen.in->address);
	EXPECT_EQ(0, rig_resume(&frozen));
	EXPECT_EQ(0, victim_status(pid));
}

static long pass_tagged_pointer(void)
{
	stack_t stack;

	return sigaltstack(NULL, TAGGED(&stack)) ? errno : 0;
}

static void allow_tags(void)
{
	MUST(!prctl(PR_SET_TAGGED_ADDR_CTRL, PR_TAGGED_ADDR_ENABLE, 0, 0, 0));
}

TEST(an_instance_s_calls_take_tagged_pointers_if_the_task_s_do)
{
	EXPECT_EQ(0, expect_alike(_metadata, allow_tags, pass_tagged_pointer));
	EXPECT_EQ(EFAULT, expect_alike(_metadata, change_nothing, pass_tagged_pointer));
}

static int fault_with_tags_checked(void)
{
	MUST(!prctl(PR_SET_TAGGED_ADDR_CTRL, PR_TAGGED_ADDR_ENABLE | PR_MTE_TCF_SYNC, 0, 0, 0));
	return fault_once();
}

TEST(a_task_whose_tags_are_checked_is_never_resumed)
{
	pid_t pid;

	NEEDS(AT_HWCAP2, HWCAP2_MTE);
	pid = rig_freeze(fault_with_tags_checked, &frozen);
	EXPECT_EQ(REPRIEVE_FOREIGN, frozen.task.info.flags & REPRIEVE_BARRED);
	EXPECT_EQ(-EPERM, rig_resume(&frozen));
	EXPECT_EQ(SIGSEGV, victim_status(pid));
}

static long thread_state(void)
{
	long fpcr;

	asm volatile("mrs %0, fpcr" : "=r"(fpcr));
	return (long)__builtin_thread_pointer() + fpcr;
}

static void *round_up_and_fault(void *unused)
{
	asm volatile("msr fpcr, %0" : : "r"((long)ROUND_UP));
	return (void *)(long)probe_around_fault();
}

static int fault_in_thread(void)
{
	void *result;

	return pthread_join(thread_start(round_up_and_fault, NULL), &result) || result;
}

TEST(an_instance_has_the_thread_s_pointer_and_rounding)
{
	pid_t pid;

	set_up = change_nothing;
	probe = thread_state;
	pid = rig_freeze(fault_in_thread, &frozen);
	EXPECT_EQ(board->values[0], arch.thread_pointer(&frozen.in->thread.regs) + ROUND_UP);
	EXPECT_EQ(board->values[0], try(thread_state));
	EXPECT_EQ(0, rig_resume(&frozen));
	EXPECT_EQ(0, victim_status(pid));
}

/* Z31 counts up from MARK, and P7 picks all its lanes. */
long fill_sve(long first), sum_sve(void), fault_with_sve(long first);
void spin_with_sve(long first, volatile long *ready);

asm(".text; .arch_extension sve\n"
    ".globl sum_sve\n"
    "fill_sve: index z31.d, x0, 1; ptrue p7.d; ret\n"
    "spin_with_sve: bl fill_sve; str x0, [x1]; b .\n"
    "fault_with_sve: mov x9, x30; bl fill_sve; mov x0, 16; bl fault_load; mov x30, x9\n"
    "sum_sve: uaddv d0, p7, z31.d; fmov x0, d0; ret\n");

static long vector_length;

static long expected_sum(void)
{
	long lanes = vector_length / sizeof(long);

	return lanes * MARK + lanes * (lanes - 1) / 2;
}

static int fault_at_vector_length(void)
{
	MUST(prctl(PR_SVE_SET_VL, vector_length) == vector_length);
	return fault_with_sve(MARK) != expected_sum();
}

TEST(sve_registers_reach_each_instance_and_outlive_a_patch_at_any_length)
{
	NEEDS(AT_HWCAP, HWCAP_SVE);
	/* The worker's is the shortest, so an instance's buffer has to grow. */
	vector_length = prctl(PR_SVE_SET_VL, SVE_VL_MAX);
	ASSERT_EQ(SVE_VL_MIN, prctl(PR_SVE_SET_VL, SVE_VL_MIN));
	for (; vector_length >= SVE_VL_MIN; vector_length /= 2) {
		pid_t pid = rig_freeze(fault_at_vector_length, &frozen);

		EXPECT_EQ(MARK, vector_in(&frozen.in->thread));
		EXPECT_EQ(expected_sum(), try(sum_sve));
		EXPECT_EQ(expected_sum(), try(sum_sve));
		EXPECT_EQ(0, rig_resume(&frozen));
		EXPECT_EQ(0, victim_status(pid));
	}
}

static void *spin(void *unused)
{
	spin_with_sve(MARK, &board->ready);
	return NULL;
}

static int fault_beside_sve(void)
{
	thread_start(spin, NULL);
	UNTIL(board->ready);
	return fault_once();
}

static struct thread only_sibling(void)
{
	struct thread *siblings, sibling;

	MUST(frozen.in->ops->siblings(frozen.in, &siblings) == 1);
	sibling = siblings[0];
	free(siblings);
	return sibling;
}

TEST(a_sibling_s_v_registers_are_told_while_it_uses_sve)
{
	struct thread sibling;
	pid_t pid;

	NEEDS(AT_HWCAP, HWCAP_SVE);
	pid = rig_freeze(fault_beside_sve, &frozen);
	sibling = only_sibling();
	EXPECT_EQ(MARK, vector_in(&sibling));
	EXPECT_EQ(0, rig_resume(&frozen));
	EXPECT_EQ(0, victim_status(pid));
}

static int wake[2];

static void *read_as_many_as_its_number(void *unused)
{
	char bytes[PAGE];

	board->values[0] = gettid();
	return (void *)(read(wake[0], bytes, wake[0]) - wake[0]);
}

static int fault_beside_reader(void)
{
	pthread_t thread = thread_start(read_as_many_as_its_number, NULL);
	void *result;

	UNTIL(board->values[0] && is_asleep_in(board->values[0], SYS_read));
	return fault_once() || pthread_join(thread, &result) || result;
}

TEST(a_call_whose_result_is_its_first_argument_is_seen_to_finish)
{
	pid_t pid;

	ASSERT_EQ(0, pipe(wake));
	pid = rig_freeze(fault_beside_reader, &frozen);
	EXPECT_TRUE(only_sibling().in_syscall);
	ASSERT_EQ(wake[0], write(wake[1], (char[PAGE]){}, wake[0]));
	UNTIL(!only_sibling().in_syscall);
	EXPECT_EQ(0, rig_resume(&frozen));
	EXPECT_EQ(0, victim_status(pid));
}

static int run_another_program(void)
{
	return execl("/bin/dash", "sh", "-c", "trap : SEGV; kill -SEGV $$", NULL);
}

/* Another program's, since a forked victim has its vDSO where the worker has. */
TEST(a_handler_in_an_instance_returns_through_the_task_s_vdso)
{
	pid_t pid = rig_freeze(run_another_program, &frozen);
	pid_t instance = frozen.in->ops->spawn(frozen.in);
	struct regs regs = frozen.in->thread.regs;
	struct system_call call;

	ASSERT_EQ(0, tracee_set_regs(instance, &regs));
	ptrace(PTRACE_SYSEMU, instance, 0, SIGSEGV);
	ASSERT_EQ(W_STOPCODE(SYSCALL_STOP), victim_status(instance));
	ASSERT_EQ(0, tracee_get_regs(instance, &regs));
	arch.syscall_get(&regs, &call);
	EXPECT_EQ(SYS_rt_sigreturn, call.number);
	EXPECT_EQ(0, rig_resume(&frozen));
	EXPECT_EQ(0, victim_status(pid));
}

RIG_MAIN
