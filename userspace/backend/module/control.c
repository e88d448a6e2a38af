// SPDX-License-Identifier: GPL-2.0-only
/* What can be asked of the module, and of one incident, without the BPF programs. */
#include "backend/module/module.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define VERSION_FILE "/sys/module/reprieve/version"
#define OFF_FILE "/sys/module/reprieve/parameters/off"

static int read_setting(const char *path, char *text, size_t size)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC), err;

	if (fd < 0)
		return -errno;
	memset(text, 0, size);
	err = read(fd, text, size - 1) < 0 ? -errno : 0;
	close(fd);
	return err;
}

int module_check(void)
{
	char text[16];
	int err = read_setting(VERSION_FILE, text, sizeof(text));

	return err ?: strtol(text, NULL, 10) == REPRIEVE_INTERFACE ? 0 : -EPROTO;
}

int module_set_off(bool off)
{
	int fd = open(OFF_FILE, O_WRONLY | O_CLOEXEC), err;

	if (fd < 0)
		return -errno;
	err = write(fd, off ? "Y" : "N", 1) < 0 ? -errno : 0;
	close(fd);
	return err;
}

int module_is_off(void)
{
	char text[4] = "";

	return read_setting(OFF_FILE, text, sizeof(text)) ?: text[0] == 'Y';
}

int module_set_deadline(int incident, unsigned int ms)
{
	return ioctl(incident, REPRIEVE_DEADLINE, (unsigned long)ms) ? -errno : 0;
}

int module_decline(int incident)
{
	return ioctl(incident, REPRIEVE_DECLINE) ? -errno : 0;
}

int module_status(int incident, struct reprieve_status *status)
{
	return ioctl(incident, REPRIEVE_STATUS, status) ? -errno : 0;
}

const char *module_veto(unsigned int flags)
{
	if (flags & REPRIEVE_INIT)
		return "it is the system's pid 1";
	if (flags & REPRIEVE_SETID)
		return "it is a set-id program";
	if (flags & REPRIEVE_TRACED)
		return "it is under a debugger";
	if (flags & REPRIEVE_VFORK)
		return "it is a vfork child, which runs in its parent's memory";
	if (flags & REPRIEVE_FOREIGN)
		return "it is a 32-bit program, or uses a shadow stack, AMX, SME or checked memory tags";
	return NULL;
}
