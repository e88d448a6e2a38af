// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <linux/magic.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/statfs.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "backend/module/module.h"
#include "base/file.h"
#include "base/places.h"
#include "base/text.h"
#include "cli/apply.h"
#include "cli/naming.h"
#include "cli/options.h"
#include "cli/output.h"
#include "cli/verbs.h"
#include "policy/control.h"
#include "policy/rules.h"
#include "policy/stop.h"
#include "trial/counter.h"

#define OK "ok"
#define WARNING "warning"
#define MISSING "missing"

struct visit {
	json_object *findings;
	json_object *daemon; /* its status, if it answered */
	int daemon_err;
	struct utsname kernel;
};

static void __attribute__((format(printf, 5, 6)))
find(struct visit *visit, const char *what, const char *state, const char *remedy,
     const char *format, ...)
{
	json_object *finding = array_add_object(visit->findings);
	char detail[TEXT_MAX];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(detail, sizeof(detail), format, arguments);
	va_end(arguments);
	field_set_text(finding, "check", what);
	field_set_text(finding, "state", state);
	field_set_text(finding, "detail", detail);
	field_set_text(finding, "remedy", remedy);
}

static bool has_module(const char *release)
{
	char path[PATH_MAX], *line = NULL;
	bool found = false;
	size_t size;
	FILE *list;

	snprintf(path, sizeof(path), "%s/%s/modules.dep", PLACE("/lib/modules"), release);
	list = fopen(path, "re");
	while (list && !found && getline(&line, &size, list) > 0)
		found = strstr(line, "/reprieve.ko");
	free(line);
	if (list)
		fclose(list);
	return found;
}

static bool is_supported(const char *release)
{
	char *rest = strdupa(KERNEL_SERIES), *series;

	while ((series = strsep(&rest, " ")))
		if (!strncmp(release, series, strlen(series)) && release[strlen(series)] == '.')
			return true;
	return false;
}

static const char *how_to_build(const char *release, char remedy[TEXT_MAX])
{
	if (!is_supported(release))
		return "boot a Debian kernel of a series that it supports (" KERNEL_SERIES
		       "), or use `reprieve run`";
	if (!access(PLACE("/usr/src/reprieve-" VERSION "/dkms.conf"), F_OK))
		snprintf(remedy, TEXT_MAX,
			 "apt install linux-headers-%s && dpkg-reconfigure reprieve-dkms", release);
	else
		snprintf(remedy, TEXT_MAX,
			 "install the package reprieve-daemon; or in reprieve's source, with "
			 "linux-headers-%s: `make install-kmod KERNEL=%s`",
			 release, release);
	return remedy;
}

static void check_module(struct visit *visit)
{
	const char *release = visit->kernel.release;
	char remedy[TEXT_MAX];
	int err = module_check();

	if (!err)
		find(visit, "module", OK, NULL, "loaded in %s", release);
	else if (err == -EPROTO)
		find(visit, "module", MISSING, "systemctl restart reprieved",
		     "the one that is loaded is of another version; if a restart does not mend "
		     "that, so is the one that is installed");
	else if (has_module(release))
		find(visit, "module", MISSING, "modprobe reprieve", "installed, but not loaded");
	else
		find(visit, "module", MISSING, how_to_build(release, remedy),
		     "not installed for %s", release);
}

static void check_btf(struct visit *visit)
{
	if (access("/sys/kernel/btf/vmlinux", F_OK))
		find(visit, "BTF", MISSING,
		     "boot a kernel with CONFIG_DEBUG_INFO_BTF, as Debian's are",
		     "the kernel does not describe its types");
	else
		find(visit, "BTF", OK, NULL, "the kernel describes its types");
}

static void check_lockdown(struct visit *visit)
{
	char modes[128] = "";

	file_read(AT_FDCWD, PLACE("/sys/kernel/security/lockdown"), modes, sizeof(modes));
	if (strstr(modes, "[confidentiality]"))
		find(visit, "lockdown", MISSING, "boot with lockdown=integrity",
		     "confidentiality forbids the probes");
	else if (strstr(modes, "[integrity]") && module_check() == -ENOENT)
		find(visit, "lockdown", MISSING,
		     "enrol the key that signed reprieve.ko with `mokutil --import`; "
		     "DKMS's is /var/lib/dkms/mok.pub",
		     "the kernel takes only signed modules");
	else
		find(visit, "lockdown", OK, NULL, "not in the way");
}

static void check_cgroups(struct visit *visit)
{
	struct statfs mounted;

	if (statfs(CGROUP_ROOT, &mounted) || mounted.f_type != CGROUP2_SUPER_MAGIC)
		find(visit, "cgroup v2", MISSING, "boot with systemd.unified_cgroup_hierarchy=1",
		     "not mounted at " CGROUP_ROOT);
	else
		find(visit, "cgroup v2", OK, NULL, "mounted at " CGROUP_ROOT);
}

static void check_ptrace(struct visit *visit)
{
	char scope[8] = "";

	file_read(AT_FDCWD, PLACE("/proc/sys/kernel/yama/ptrace_scope"), scope, sizeof(scope));
	if (*scope == '3')
		find(visit, "ptrace", MISSING,
		     "set kernel.yama.ptrace_scope to 2 or less, and reboot",
		     "Yama forbids it, so there can be no trials");
	else if (*scope == '2')
		find(visit, "ptrace", WARNING, "set kernel.yama.ptrace_scope to 1",
		     "Yama allows the daemon's workers, but not `reprieve run` without root");
	else
		find(visit, "ptrace", OK, NULL, "workers may trace their own children");
}

/* The daemon may have counters that are closed to this user. */
static void check_counters(struct visit *visit)
{
	int fd = visit->daemon ? -1 : counter_open(0, 0);

	if (fd >= 0 || field_is(visit->daemon, "counter", counter_names[COUNTER_PERF]))
		find(visit, "counters", OK, NULL, "instructions are counted by perf");
	else if (!visit->daemon && errno == EACCES && geteuid())
		find(visit, "counters", WARNING,
		     "run this as root to see what the daemon would have",
		     "closed to you, so `reprieve run` counts instructions by single steps");
	else
		find(visit, "counters", WARNING, "in a virtual machine, turn on its virtual PMU",
		     "none, so instructions are counted by single steps, and only where needed");
	if (fd >= 0)
		close(fd);
}

static void check_settings(struct visit *visit)
{
	char error[RULES_MAX_ERROR];
	struct rules rules = { 0 };

	if (rules_load(&rules, error))
		find(visit, "settings", MISSING, "mend that, and then `reprieve reload`", "%s",
		     error);
	else if (apply_is_due(visit->daemon, &rules))
		find(visit, "settings", WARNING, "reprieve reload", "changed since they were read");
	else
		find(visit, "settings", OK, NULL, "rules: %u", rules.count);
	rules_free(&rules);
}

static void check_daemon(struct visit *visit)
{
	if (visit->daemon)
		find(visit, "daemon", OK, NULL, "running as pid %s",
		     output_cell(visit->daemon, "pid"));
	else if (visit->daemon_err == -ECONNREFUSED)
		find(visit, "daemon", MISSING, "systemctl enable --now reprieved", "not running");
	else
		find(visit, "daemon", MISSING, "systemctl restart reprieved", "not answering: %s",
		     strerror(-visit->daemon_err));
	if (apply_is_stopped())
		find(visit, "stop", WARNING, "reprieve on", STOP_REASON);
}

static void check_other_kernels(struct visit *visit)
{
	char remedy[TEXT_MAX];
	glob_t images;

	if (glob(PLACE("/boot/vmlinuz-*"), 0, NULL, &images))
		return;
	for (size_t i = 0; i < images.gl_pathc; i++) {
		const char *release = basename(images.gl_pathv[i]) + strlen("vmlinuz-");

		if (strcmp(release, visit->kernel.release) && !has_module(release))
			find(visit, "kernels", WARNING, how_to_build(release, remedy),
			     "%s is installed, and has no module", release);
	}
	globfree(&images);
}

int verb_doctor(int argc, char **argv)
{
	static void (*const checks[])(struct visit *) = {
		check_module,	check_btf,	check_lockdown, check_cgroups,	     check_ptrace,
		check_counters, check_settings, check_daemon,	check_other_kernels,
	};
	static const struct usage usage = {
		.about =
			"Check each thing that recovery through the kernel needs, and say what mends it.\n"
			"The status is 1 if one is missing. `reprieve run` needs none of them but ptrace."
	};
	struct options options = options_parse(argc, argv, &usage);
	struct visit visit = { json_object_new_array() };
	bool healthy = true;

	uname(&visit.kernel);
	visit.daemon_err = control_ask(CONTROL_STATUS, STATUS_PATIENCE_MS, &visit.daemon);
	for (size_t i = 0; i < ARRAY_SIZE(checks); i++)
		checks[i](&visit);
	for_each_item(finding, visit.findings) {
		healthy &= !field_is(finding, "state", MISSING);
		if (options.json)
			continue;
		output_item(field_text(finding, "check"), "%-8s %s", field_text(finding, "state"),
			    field_text(finding, "detail"));
		if (*field_text(finding, "remedy"))
			output_item("", "%-8s %s", "->", field_text(finding, "remedy"));
	}
	if (options.json)
		output_json(visit.findings);
	return healthy ? EXIT_SUCCESS : EXIT_FAILURE;
}
