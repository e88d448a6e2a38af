// SPDX-License-Identifier: GPL-2.0-only
/* brk, tagged pointers, signed return addresses and BTI. */
#include <pthread.h>
#include <stdint.h>
#include <sys/auxv.h>
#include <sys/mman.h>

#include "harness.h"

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

#endif
