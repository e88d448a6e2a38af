// SPDX-License-Identifier: GPL-2.0-only
/* brk, tagged pointers, signed return addresses and BTI. */
#include <pthread.h>
#include <stdint.h>
#include <sys/auxv.h>
#include <sys/mman.h>

#include "harness.h"
#include "lib/arch.h"

OPAQUE void run_illegal_instruction(void *unused)
{
	__asm__ volatile("udf 0");
}

OPAQUE static void trap(void *unused)
{
	__builtin_trap();
}

TEST(a_compilers_trap_belongs_to_the_range_of_its_code)
{
	struct reprieve_error error;

	CHECK(!reprieve_bind_range((void *)trap, 64, "trap", answer, (void *)&reprieve_terminate));
	CHECK(reprieve_try(trap, NULL, &error));
	CHECK(error.signo == SIGTRAP && *(uint32_t *)error.address >> 21 == 0x6a1 /* brk */);
}

TEST_DIES(a_trap_outside_the_ranges_kills, SIGTRAP, "")
{
	CHECK(!reprieve_bind_range(map_inaccessible(PAGE), PAGE, "r", answer, NULL));
	reprieve_try(trap, NULL, NULL);
}

static char *with_tag(char *pointer, uintptr_t tag)
{
	return (char *)((uintptr_t)pointer | tag << 56);
}

TEST(a_range_is_the_same_under_any_tag)
{
	char *plain = map_inaccessible(PAGE), *tagged = with_tag(plain, 0xa5);
	char *const ways_in[] = { plain, tagged, with_tag(plain, 7) };
	struct reprieve_error error;

	CHECK(!reprieve_bind_range(tagged, PAGE, "r", answer, (void *)&reprieve_terminate));
	CHECK(reprieve_bind_range(plain + 1, 1, "r", answer, NULL) < 0);
	for (int i = 0; i < 3; i++) {
		CHECK(reprieve_try(store_to, ways_in[i] + 9, &error));
		CHECK(error.object == tagged && error.address == tagged + 9);
	}
	CHECK(!reprieve_unbind_range(tagged));
}

/* This build has the library's sources in it. */
#if defined(__ARM_FEATURE_BTI_DEFAULT) && defined(__ARM_FEATURE_PAC_DEFAULT)

extern char __ehdr_start[], etext[];

static void guard_code(void)
{
	CHECK(!mprotect(__ehdr_start, etext - __ehdr_start, PROT_READ | PROT_EXEC | PROT_BTI));
}

/* Debian 12's start-up code has no landing pads, so each test's process turns BTI on itself. */
__attribute__((constructor)) static void guard_each_test(void)
{
	if (getauxval(AT_HWCAP2) & HWCAP2_BTI)
		pthread_atfork(NULL, NULL, guard_code);
}

TEST_DIES(this_build_has_its_branches_checked, SIGILL, "")
{
	if (!(getauxval(AT_HWCAP2) & HWCAP2_BTI))
		test_skip("the processor has no BTI");
	__asm__ volatile("adr x9, 1f; br x9; 1: nop" : : : "x9");
}

/* One signature in 128 is zero, and each depth of the stack gives another. */
OPAQUE static uintptr_t signatures(int depth)
{
	const volatile uintptr_t *record = __builtin_frame_address(0);
	uintptr_t deeper = depth ? signatures(depth - 1) : 0;

	return deeper | record[1] >> 48;
}

TEST(and_its_return_addresses_signed)
{
	if (!(getauxval(AT_HWCAP) & HWCAP_PACA))
		test_skip("the processor has no pointer authentication");
	CHECK(signatures(16));
}

#define EACH_GENERAL ".irp n, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28\n"
#define EACH_FLOAT ".irp n, 8, 9, 10, 11, 12, 13, 14, 15\n"
#define PRESERVED                                                                                \
	"x19", "x20", "x21", "x22", "x23", "x24", "x25", "x26", "x27", "x28", "d8", "d9", "d10", \
		"d11", "d12", "d13", "d14", "d15"

static void just_return(void)
{
	mark('r');
}

static _Unwind_Reason_Code call_from_second(struct _Unwind_Context *frame, void *seen)
{
	if ((*(int *)seen)++)
		arch_call_from(frame, just_return);
	return _URC_NO_REASON;
}

static void spoil_and_leave(void)
{
	__asm__ volatile(EACH_GENERAL "mov x\\n, 0\n.endr\n" EACH_FLOAT "fmov d\\n, xzr\n.endr" ::
				 : PRESERVED);
	_Unwind_Backtrace(call_from_second, &(int){ 0 });
	mark('!');
}

TEST(a_frame_that_is_entered_has_the_registers_that_skipped_ones_took)
{
	register uintptr_t x0 __asm__("x0") = (uintptr_t)spoil_and_leave;

	__asm__ volatile(EACH_GENERAL "mov x\\n, \\n\n.endr\n" EACH_FLOAT
				      "fmov d\\n, \\n\\().0\n.endr\n"
				      "blr x0; mov x0, 0\n" EACH_GENERAL
				      "cmp x\\n, \\n; cinc x0, x0, ne\n.endr\n" EACH_FLOAT
				      "fcvtzs x1, d\\n; cmp x1, \\n; cinc x0, x0, ne\n.endr"
			 : "+r"(x0)
			 :
			 : PRESERVED, "x1", "x30", "cc", "memory");
	CHECK(!x0);
	CHECK_TEXT(trail, "r");
}

#endif
