// SPDX-License-Identifier: GPL-2.0-only
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "trial/contents.h"

enum {
	REACH = 300, /* of offsets and sizes */
};

static int make_file(const char *bytes, size_t size)
{
	int fd = memfd_create("contents", 0);

	assert_int_equal(write(fd, bytes, size), size);
	return fd;
}

static void fill(char *bytes, unsigned int *seed)
{
	for (int i = 0; i < REACH; i++)
		bytes[i] = 1 + rand_r(seed) % 100;
}

/* The same writes and truncations are made on a copy, by the kernel. */
static void it_reads_as_a_real_file_would_and_changes_none(void **state)
{
	for (unsigned int round = 0, seed = 1; round < 200; round++) {
		char first[REACH], bytes[REACH], ours[REACH];
		size_t start = (fill(first, &seed), rand_r(&seed) % REACH);
		int real = make_file(first, start), copy = make_file(first, start);
		struct contents contents = { 0 };

		for (int step = 0; step < 30; step++) {
			size_t size = 1 + rand_r(&seed) % (REACH - 1);
			off_t offset = rand_r(&seed) % REACH;
			ssize_t got = pread(copy, bytes, size, offset);

			assert_int_equal(contents_read(&contents, real, ours, size, offset), got);
			assert_memory_equal(ours, bytes, got);
			assert_int_equal(contents_size(&contents, real), lseek(copy, 0, SEEK_END));
			fill(bytes, &seed);
			if (rand_r(&seed) % 4) {
				contents_write(&contents, real, bytes, size / 4 + 1, offset);
				assert_true(pwrite(copy, bytes, size / 4 + 1, offset) > 0);
			} else {
				contents_resize(&contents, real, offset);
				assert_int_equal(ftruncate(copy, offset), 0);
			}
		}
		assert_int_equal(pread(real, bytes, REACH, 0), start);
		assert_memory_equal(bytes, first, start);
		contents_deinit(&contents);
		close(real);
		close(copy);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(it_reads_as_a_real_file_would_and_changes_none),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
