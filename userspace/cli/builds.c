// SPDX-License-Identifier: GPL-2.0-only
#include "cli/builds.h"

#include <elfutils/libdw.h>
#include <elfutils/libdwelf.h>
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/query.h"
#include "record/field.h"

enum {
	NOBODY = 65534
};
enum copy {
	COPY_INSTALLED,
	COPY_MOUNTED,
	COPY_DEBUG,
	COPY_COUNT
};

/* To open a device or a FIFO could itself do something. */
static int open_regular(const char *path)
{
	int handle = open(path, O_PATH | O_CLOEXEC), fd = -1;
	struct stat status;
	char link[32];

	if (handle < 0)
		return -1;
	snprintf(link, sizeof(link), "/proc/self/fd/%d", handle);
	if (!fstat(handle, &status) && S_ISREG(status.st_mode))
		fd = open(link, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	close(handle);
	return fd;
}

static void open_copies(const struct build *build, pid_t survivor, int fds[COPY_COUNT])
{
	const char *id = build->build_id;
	char path[PATH_MAX];

	fds[COPY_INSTALLED] = open_regular(build->path);
	snprintf(path, sizeof(path), "/proc/%d/root%s", survivor, build->path);
	fds[COPY_MOUNTED] = open_regular(path);
	snprintf(path, sizeof(path), "/usr/lib/debug/.build-id/%.2s/%s.debug", id,
		 id + strnlen(id, 2));
	fds[COPY_DEBUG] = open_regular(path);
}

static void leave_root(void)
{
	/* In a user namespace with no such id, root is an ordinary user already. */
	if (geteuid() || (setresgid(NOBODY, NOBODY, NOBODY) && errno == EINVAL))
		return;
	if ((setgroups(0, NULL) || setresuid(NOBODY, NOBODY, NOBODY)) && errno != EPERM)
		err(EXIT_FAILURE, "cannot give up root");
}

static Elf *read_if_built_as(int fd, const char *build_id)
{
	Elf *elf = fd < 0 ? NULL : elf_begin(fd, ELF_C_READ_MMAP, NULL);
	char found[sizeof(((struct report_frame *)NULL)->build_id)] = "";
	const unsigned char *bytes;
	ssize_t size = elf ? dwelf_elf_gnu_build_id(elf, (const void **)&bytes) : 0;

	for (ssize_t i = 0; i < size && 2 * i + 2 < (ssize_t)sizeof(found); i++)
		sprintf(found + 2 * i, "%02x", bytes[i]);
	if (*found && !strcmp(found, build_id))
		return elf;
	elf_end(elf);
	return NULL;
}

static bool is_of(const struct build *build, const json_object *frame)
{
	return field_is(frame, "file", build->path) && field_is(frame, "build_id", build->build_id);
}

void builds_open(struct builds *builds, const json_object *record)
{
	pid_t survivor = query_survivor(record);
	int fds[REPORT_MAX_FRAMES][COPY_COUNT];
	unsigned int count = 0;

	for_each_item(frame, field_get(record, "stack")) {
		unsigned int i = 0;

		while (i < count && !is_of(&builds->list[i], frame))
			i++;
		if (i < count || i == REPORT_MAX_FRAMES || !*field_text(frame, "file"))
			continue;
		builds->list[i] =
			(struct build){ field_text(frame, "file"), field_text(frame, "build_id") };
		open_copies(&builds->list[i], survivor, fds[count++]);
	}
	leave_root();
	elf_version(EV_CURRENT);
	for (builds->count = 0; builds->count < count; builds->count++) {
		struct build *build = &builds->list[builds->count];
		const int *copies = fds[builds->count];

		build->installed = read_if_built_as(copies[COPY_INSTALLED], build->build_id);
		build->mounted = read_if_built_as(copies[COPY_MOUNTED], build->build_id);
		build->debug = read_if_built_as(copies[COPY_DEBUG], build->build_id);
	}
}

/* Not dwarf_addrdie(), which needs .debug_aranges: clang writes none. */
static void add_source(Dwarf *dwarf, json_object *frame, uint64_t address)
{
	Dwarf_CU *unit = NULL;
	char source[PATH_MAX];
	Dwarf_Die die;

	while (!dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &die, NULL)) {
		Dwarf_Line *line =
			dwarf_haspc(&die, address) > 0 ? dwarf_getsrc_die(&die, address) : NULL;
		const char *file = line ? dwarf_linesrc(line, NULL, NULL) : NULL;
		int number;

		if (file && !dwarf_lineno(line, &number)) {
			snprintf(source, sizeof(source), "%s:%d", file, number);
			field_set_text(frame, "source", source);
			return;
		}
	}
}

void builds_add_sources(const struct builds *builds, json_object *record, bool all)
{
	for (const struct build *build = builds->list; build < builds->list + builds->count;
	     build++) {
		Elf *elf = build->debug ?: build->installed ?: build->mounted;
		Dwarf *dwarf;

		/* It is on every stack, and to unpack its debug file takes longer than all else. */
		if (!elf || (!all && !strncmp(basename(build->path), "libc.so", strlen("libc.so"))))
			continue;
		dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL);
		if (!dwarf)
			continue;
		/* A return address may belong to the line after the call. */
		for_each_item(frame, field_get(record, "stack"))
			if (is_of(build, frame))
				add_source(dwarf, frame,
					   strtoull(field_text(frame, "offset"), NULL, 16) -
						   !!frame_index);
		dwarf_end(dwarf);
	}
}
