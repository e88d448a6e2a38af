// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * growing-file FILE: copies standard input to FILE through a mapping, up to 1 GiB.
 *
 * The file starts empty. A store past its end raises SIGBUS, the handler allocates more, and the
 * store runs again. So the code that writes never checks the file's size.
 */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <reprieve.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define CAPACITY (1UL << 30)
#define STEP (1UL << 20)

struct file {
	int fd, failure;
	char *map;
	size_t allocated, used;
};

static const struct reprieve_strategy *grow(const struct reprieve_error *error, void *args)
{
	struct file *file = args;
	size_t offset = (char *)error->address - file->map;
	size_t size = (offset / STEP + 1) * STEP;

	/* Inside the file, the fault is the device's, and Continue would only repeat it. */
	file->failure = size <= file->allocated ? EIO : posix_fallocate(file->fd, 0, size);
	if (file->failure)
		return &reprieve_terminate;
	file->allocated = size;
	printf("grew to %zu MiB\n", size >> 20);
	return &reprieve_continue;
}

static void copy(void *arg)
{
	struct file *file = arg;
	char buffer[4096];
	size_t count;

	/* Not straight into the mapping: a system call fails with EFAULT where a store faults. */
	while ((count = fread(buffer, 1, sizeof(buffer), stdin))) {
		if (count > CAPACITY - file->used) {
			file->failure = EFBIG;
			return;
		}
		memcpy(file->map + file->used, buffer, count);
		file->used += count;
	}
	file->failure = ferror(stdin) ? errno : 0;
}

int main(int argc, char **argv)
{
	struct file file = { 0 };

	if (argc != 2)
		errx(2, "usage: growing-file FILE");
	file.fd = open(argv[1], O_RDWR | O_CREAT | O_EXCL, 0666);
	if (file.fd < 0)
		err(1, "%s", argv[1]);
	file.map = mmap(NULL, CAPACITY, PROT_READ | PROT_WRITE, MAP_SHARED, file.fd, 0);
	if (file.map == MAP_FAILED)
		err(1, "mmap");
	errno = -reprieve_bind_range(file.map, CAPACITY, "past the end", grow, &file);
	if (errno)
		err(1, "reprieve_bind_range");

	reprieve_try(copy, &file, NULL);

	reprieve_unbind_range(file.map);
	munmap(file.map, CAPACITY);
	if (ftruncate(file.fd, file.used))
		err(1, "%s", argv[1]);
	if (file.failure)
		errx(1, "stopped after %zu bytes: %s", file.used, strerror(file.failure));
	return 0;
}
