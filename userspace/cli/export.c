// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "cli/builds.h"
#include "cli/output.h"
#include "cli/query.h"
#include "cli/verbs.h"
#include "policy/command.h"

enum {
	DPKG_MS = 60000,
	MAX_ANSWER = 4096
};

/* Returns whether it found something. */
static bool ask_dpkg(char *option, const char *subject, char answer[MAX_ANSWER])
{
	char *argv[] = { "dpkg-query", option, "--", (char *)subject, NULL };
	int output = memfd_create("dpkg", MFD_CLOEXEC), errors = dup(STDERR_FILENO);
	bool found;
	pid_t pid;

	/* It complains of each file that no package owns. */
	dup2(output, STDERR_FILENO);
	pid = command_spawn(argv[0], argv, "", output);
	dup2(errors, STDERR_FILENO);
	close(errors);
	memset(answer, 0, MAX_ANSWER);
	found = pid > 0 && !command_wait(pid, clock_ms() + DPKG_MS) &&
		pread(output, answer, MAX_ANSWER - 1, 0) > 0;
	close(output);
	return found;
}

static void add_package(json_object *file, const char *path)
{
	char owner[MAX_ANSWER], version[MAX_ANSWER], *package = owner;

	/* dpkg knows /lib/x, where the kernel, having followed the link, says /usr/lib/x. */
	if (*path != '/' || strpbrk(path, "*?[\\") ||
	    !(ask_dpkg("--search", path, owner) ||
	      (!strncmp(path, "/usr/", 5) && ask_dpkg("--search", path + 4, owner))))
		return;
	/* "PACKAGE[:ARCH][, PACKAGE...]: PATH" is the last line, after any about diversions. */
	for (char *end; (end = strchr(package, '\n')) && end[1];)
		package = end + 1;
	package[strcspn(package, " ")] = '\0';
	package[strlen(package) - !!*package] = '\0';
	field_set_text(file, "package", package);
	if (ask_dpkg("--show", package, version)) {
		version[strcspn(version, "\n")] = '\0';
		field_set_text(file, "package_version",
			       strchr(version, '\t') ? strchr(version, '\t') + 1 : NULL);
	}
}

static void add_system(json_object *bundle)
{
	char release[MAX_ANSWER] = "", *name;
	struct utsname kernel;

	uname(&kernel);
	file_read(AT_FDCWD, "/etc/os-release", release, sizeof(release));
	name = strstr(release, "PRETTY_NAME=");
	if (name) {
		name += strlen("PRETTY_NAME=");
		name += *name == '"';
		name[strcspn(name, "\"\n")] = '\0';
	}
	field_set_text(bundle, "system", name);
	field_set_text(bundle, "kernel", kernel.release);
	field_set_text(bundle, "machine", kernel.machine);
}

int verb_export(int argc, char **argv)
{
	static const struct usage usage = {
		"[ID]",
		"Print one JSON document for a bug report: the record, its source lines, and the build\n"
		"ids and packages of its files. It holds none of the program's memory, and so not the\n"
		"core. " QUERY_ID_HELP,
		TAKES_FILTERS, .most = 1
	};
	struct options options = options_parse(argc, argv, &usage);
	json_object *record = query_one(&options, options.operands[0]);
	json_object *bundle = json_object_new_object(), *files;
	struct builds builds;

	builds_open(&builds, record);
	builds_add_sources(&builds, record, true);
	field_set_number(bundle, "version", RECORD_VERSION);
	field_set_text(bundle, "reprieve", VERSION);
	add_system(bundle);
	files = field_set(bundle, "files", json_object_new_array());
	for (unsigned int i = 0; i < builds.count; i++) {
		json_object *file = array_add_object(files);

		field_set_text(file, "path", builds.list[i].path);
		field_set_text(file, "build_id", builds.list[i].build_id);
		/* After an upgrade, the package's version is not the one that crashed. */
		field_set_flag(file, "installed", builds.list[i].installed);
		if (builds.list[i].installed)
			add_package(file, builds.list[i].path);
	}
	field_set(bundle, "record", record);
	puts(text_serialize(bundle, JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED));
	return EXIT_SUCCESS;
}
