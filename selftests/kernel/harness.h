/* SPDX-License-Identifier: GPL-2.0-only */
/* What every test program includes. */
#ifndef SELFTESTS_KERNEL_HARNESS_H
#define SELFTESTS_KERNEL_HARNESS_H

#include "kselftest/kselftest_harness.h"
#include "rig.h"

/* Emulation is slow, and the host may be busy. */
#undef TEST_TIMEOUT_DEFAULT
#define TEST_TIMEOUT_DEFAULT 120

/* Loading the BPF programs takes a second, so the tests of a program share them. */
#define RIG_MAIN                                     \
	int main(int argc, char **argv)              \
	{                                            \
		rig_init();                          \
		rig_arm();                           \
		return test_harness_run(argc, argv); \
	}

#endif
