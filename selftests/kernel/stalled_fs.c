// SPDX-License-Identifier: GPL-2.0-only
/* A FUSE server that has hung, as far as reading its file goes. */
#include <linux/fuse.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/uio.h>

#include "rig.h"

enum {
	FILE_NODE = FUSE_ROOT_ID + 1,
	FOR_EVER = 86400,
};

static int fuse;

static void reply(const struct fuse_in_header *request, int error, const void *body, size_t size)
{
	struct fuse_out_header header = { sizeof(header) + size, -error, request->unique };
	struct iovec parts[] = { { &header, sizeof(header) }, { (void *)body, size } };

	writev(fuse, parts, 2);
}

static void answer(const struct fuse_in_header *request)
{
	struct fuse_init_out init = { FUSE_KERNEL_VERSION, FUSE_KERNEL_MINOR_VERSION };
	struct fuse_entry_out entry = {
		.nodeid = FILE_NODE,
		.entry_valid = FOR_EVER,
		.attr_valid = FOR_EVER,
		.attr = { .ino = FILE_NODE, .size = MIB, .mode = S_IFREG | 0755, .nlink = 1 },
	};
	struct fuse_open_out opened = {};

	if (request->opcode == FUSE_INIT)
		reply(request, 0, &init, sizeof(init));
	else if (request->opcode == FUSE_OPEN)
		reply(request, 0, &opened, sizeof(opened));
	else if (request->opcode == FUSE_LOOKUP && !strcmp((const char *)(request + 1), "file"))
		reply(request, 0, &entry, sizeof(entry));
	else if (request->opcode == FUSE_LOOKUP || request->opcode == FUSE_READ)
		board->count++;
	else
		reply(request, ENOSYS, NULL, 0);
}

static int serve(void)
{
	static uint64_t buffer[FUSE_MIN_READ_BUFFER];

	while (read(fuse, buffer, sizeof(buffer)) > 0)
		answer((void *)buffer);
	return 0;
}

pid_t stalled_fs_start(void)
{
	char options[96];
	pid_t server;

	MUST(!system("modprobe fuse"));
	fuse = open("/dev/fuse", O_RDWR);
	mkdir(STALLED_FOLDER, 0755);
	snprintf(options, sizeof(options), "fd=%d,rootmode=40755,user_id=0,group_id=0,allow_other",
		 fuse);
	MUST(!mount("stalled", STALLED_FOLDER, "fuse", 0, options));
	server = victim_start(serve);
	close(fuse);
	return server;
}

void stalled_fs_stop(pid_t server)
{
	kill(server, SIGKILL);
	victim_status(server);
	MUST(!umount2(STALLED_FOLDER, MNT_DETACH));
}
