// SPDX-License-Identifier: GPL-2.0-only
#include "record/store.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/posix_acl.h>
#include <linux/posix_acl_xattr.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "policy/target.h"
#include "record/field.h"
#include "record/prune.h"

#define RECORD_SUFFIX ".jsonl"
#define CORE_SUFFIX ".core"

enum line {
	LINE_SUMMARY,
	LINE_PROCESSES,
	LINE_DETAILS,
	LINE_COUNT
};
enum {
	MAX_FILE = 1 << 20,
	MAX_NAME = 48,
	BOOT_ID_SIZE = 37
};

/* A record's file. Lines are parsed only if they are needed. */
struct entry {
	char *text;
	char *lines[LINE_COUNT];
};

static const char *const detail_keys[] = { "build_id", "signal_code", "address",   "rule",
					   "backend",  "counter",     "hung_up",   "no_core",
					   "depth",    "stack",	      "candidates" };

void trail_add(struct trail *trail, const json_object *record)
{
	trail->pid = field_number(record, "pid");
	trail->start = field_number(record, "process_start");
	trail->owner = field_number(record, "owner");
	for (unsigned int i = 0; i < trail->count; i++)
		if (field_is(record, "id", trail->ids[i]))
			return;
	trail->count += trail->count < TRAIL_MAX_IDS;
	snprintf(trail->ids[trail->count - 1], RECORD_ID_SIZE, "%s", field_text(record, "id"));
}

char *store_user_path(char path[PATH_MAX])
{
	const char *state = getenv("XDG_STATE_HOME"), *home = getenv("HOME");

	if (state && *state == '/')
		snprintf(path, PATH_MAX, "%s/reprieve", state);
	else if (home && *home == '/')
		snprintf(path, PATH_MAX, "%s/.local/state/reprieve", home);
	else
		return NULL;
	return path;
}

static char *file_name(char name[MAX_NAME], const char *id, uid_t owner, const char *suffix)
{
	snprintf(name, MAX_NAME, "%.10s.%u%s", id, owner, suffix);
	return name;
}

static char *boot_id(char id[BOOT_ID_SIZE])
{
	*id = '\0';
	file_read(AT_FDCWD, "/proc/sys/kernel/random/boot_id", id, BOOT_ID_SIZE);
	return id;
}

bool store_process_lives(const json_object *process)
{
	char boot[BOOT_ID_SIZE];

	return field_is(process, "fate", FATE_RUNNING) &&
	       subject_lives(field_number(process, "pid"),
			     field_number(process, "process_start")) &&
	       field_is(process, "boot_id", boot_id(boot));
}

/* A file that a power cut left short has too few lines, and counts as absent. */
static bool read_entry(int folder, const char *name, struct entry *entry)
{
	char *rest = entry->text = malloc(MAX_FILE);

	if (!rest || file_read(folder, name, rest, MAX_FILE) < 0)
		return false;
	for (int i = 0; i < LINE_COUNT; i++)
		entry->lines[i] = strsep(&rest, "\n");
	return rest;
}

static json_object *parse_summary(const char *line)
{
	json_object *summary = json_tokener_parse(line);

	if (field_number(summary, "version") == RECORD_VERSION)
		return summary;
	json_object_put(summary);
	return NULL;
}

/* The file stays ours, so that its reader cannot forge what we read back. */
static void let_read(int fd, uid_t reader)
{
	const struct {
		struct posix_acl_xattr_header header;
		struct posix_acl_xattr_entry entries[5];
	} acl = { { htole32(POSIX_ACL_XATTR_VERSION) },
		  { { htole16(ACL_USER_OBJ), htole16(ACL_READ | ACL_WRITE) },
		    { htole16(ACL_USER), htole16(ACL_READ), htole32(reader) },
		    { htole16(ACL_GROUP_OBJ) },
		    { htole16(ACL_MASK), htole16(ACL_READ) },
		    { htole16(ACL_OTHER) } } };

	/* Where there are no ACLs, root alone reads it. */
	if (!geteuid() && reader)
		fsetxattr(fd, "system.posix_acl_access", &acl, sizeof(acl), 0);
}

static int write_entry(int folder, const char *name, uid_t owner, json_object *summary,
		       json_object *processes, const char *details)
{
	int draft = file_begin(folder, 0600), err = -ENOMEM, size;
	char *text;

	if (draft < 0)
		return draft;
	let_read(draft, owner);
	size = asprintf(&text, "%s\n%s\n%s\n", text_serialize(summary, 0),
			text_serialize(processes, 0), details);
	if (size >= 0) {
		err = file_write_all(draft, text, size);
		free(text);
	}
	return file_commit(folder, draft, name, err);
}

static bool is_process(const json_object *process, pid_t pid, uint64_t start)
{
	return field_number(process, "pid") == (uint64_t)pid &&
	       field_number(process, "process_start") == start;
}

/* The oldest that has ended, or else the oldest. */
static size_t least_wanted(json_object *processes)
{
	for_each_item(process, processes)
		if (!field_is(process, "fate", FATE_RUNNING))
			return process_index;
	return 0;
}

/* Keeps @processes in the order of their latest incidents. */
static void add_process(json_object *processes, const json_object *record)
{
	static const char *const keys[] = { "pid", "process_start", "time_us", "pause_us", "fate" };
	json_object *item = json_object_new_object();
	char boot[BOOT_ID_SIZE];
	uint64_t count = 1;

	for_each_item(process, processes) {
		if (is_process(process, field_number(record, "pid"),
			       field_number(record, "process_start"))) {
			count += field_number(process, "count");
			json_object_array_del_idx(processes, process_index, 1);
			break;
		}
	}
	while (array_length(processes) >= STORE_MAX_PROCESSES)
		json_object_array_del_idx(processes, least_wanted(processes), 1);
	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		field_copy(item, record, keys[i]);
	field_set_number(item, "count", count);
	field_set_text(item, "boot_id", boot_id(boot));
	json_object_array_add(processes, item);
}

static json_object *make_summary(json_object *record, const json_object *old,
				 json_object *processes)
{
	json_object *summary = json_object_new_object(), *pids;

	json_object_object_foreach(record, key, value)
		field_set(summary, key, json_object_get(value));
	for (size_t i = 0; i < ARRAY_SIZE(detail_keys); i++)
		json_object_object_del(summary, detail_keys[i]);
	field_set_number(summary, "count", field_number(old, "count") + 1);
	field_set_number(summary, "first_time_us",
			 field_number(old, "first_time_us") ?: field_number(record, "time_us"));
	pids = field_set(summary, "pids", json_object_new_array());
	for_each_item(process, processes)
		json_object_array_add(pids, json_object_get(field_get(process, "pid")));
	return summary;
}

static json_object *parse_processes(const char *line)
{
	json_object *processes = json_tokener_parse(line);

	if (array_length(processes))
		return processes;
	json_object_put(processes);
	return json_object_new_array();
}

static int add_record(int folder, const char *name, json_object *record)
{
	json_object *old = NULL, *details = json_object_new_object(), *processes, *summary;
	struct entry entry;
	int err;

	if (read_entry(folder, name, &entry))
		old = parse_summary(entry.lines[LINE_SUMMARY]);
	if (!old)
		prune(folder, RECORD_SUFFIX, STORE_MAX_RECORDS - 1, CORE_SUFFIX);
	processes = parse_processes(old ? entry.lines[LINE_PROCESSES] : "[]");
	add_process(processes, record);
	summary = make_summary(record, old, processes);
	for (size_t i = 0; i < ARRAY_SIZE(detail_keys); i++)
		field_copy(details, record, detail_keys[i]);
	err = write_entry(folder, name, field_number(record, "owner"), summary, processes,
			  text_serialize(details, 0));
	json_object_put(summary);
	json_object_put(processes);
	json_object_put(details);
	json_object_put(old);
	free(entry.text);
	return err;
}

static void add_core(int folder, const char *name, uid_t owner, int core)
{
	struct stat status;
	off_t offset = 0;
	int draft, err = 0;

	if (!faccessat(folder, name, F_OK, 0))
		return;
	prune(folder, CORE_SUFFIX, STORE_MAX_CORES - 1, NULL);
	draft = file_begin(folder, 0400);
	if (draft < 0)
		return;
	if (fstat(core, &status) || (!geteuid() && fchown(draft, owner, -1)))
		err = -errno;
	while (!err && offset < status.st_size) {
		ssize_t sent = sendfile(draft, core, &offset, status.st_size - offset);

		if (sent <= 0)
			err = sent ? -errno : -EIO;
	}
	file_commit(folder, draft, name, err);
}

/* On a file of its own: anybody who can list the folder could lock that, and keep us out. */
static int lock(int folder)
{
	int fd = openat(folder, ".lock", O_RDWR | O_CREAT | O_CLOEXEC, 0600), err;

	if (fd >= 0 && !TEMP_FAILURE_RETRY(flock(fd, LOCK_EX)))
		return fd;
	err = -errno;
	if (fd >= 0)
		close(fd);
	return err;
}

int store_add(const char *path, mode_t mode, json_object *record, int core)
{
	const char *id = field_text(record, "id");
	uid_t owner = field_number(record, "owner");
	int folder = file_make_folder(path, mode), held, err;
	char name[MAX_NAME];

	if (folder < 0)
		return folder;
	err = held = lock(folder);
	if (held >= 0) {
		err = add_record(folder, file_name(name, id, owner, RECORD_SUFFIX), record);
		if (!err && core >= 0)
			add_core(folder, file_name(name, id, owner, CORE_SUFFIX), owner, core);
		close(held);
	}
	close(folder);
	return err;
}

static int set_fate(int folder, const char *name, const struct trail *trail, const char *fate)
{
	json_object *summary = NULL, *processes;
	struct entry entry;
	int err = 0;

	if (read_entry(folder, name, &entry))
		summary = parse_summary(entry.lines[LINE_SUMMARY]);
	if (summary) {
		processes = parse_processes(entry.lines[LINE_PROCESSES]);
		for_each_item(process, processes)
			if (is_process(process, trail->pid, trail->start))
				field_set_text(process, "fate", fate);
		if (is_process(summary, trail->pid, trail->start))
			field_set_text(summary, "fate", fate);
		err = write_entry(folder, name, trail->owner, summary, processes,
				  entry.lines[LINE_DETAILS]);
		json_object_put(processes);
	}
	json_object_put(summary);
	free(entry.text);
	return err;
}

int store_set_fate(const char *path, const struct trail *trail, const char *fate)
{
	int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC), held, err = 0;
	char name[MAX_NAME];

	if (folder < 0)
		return -errno;
	held = lock(folder);
	for (unsigned int i = 0; held >= 0 && i < trail->count; i++)
		err = set_fate(folder, file_name(name, trail->ids[i], trail->owner, RECORD_SUFFIX), trail, fate) ?:
			      err;
	if (held >= 0)
		close(held);
	close(folder);
	return held < 0 ? held : err;
}

/* Returns whether @file made sense, or was none of ours to read. */
static bool scan_file(const char *file, json_object *summaries)
{
	FILE *stream = fopen(file, "re");
	json_object *summary = NULL;
	char *line = NULL;
	size_t size;

	if (!stream)
		return errno == EACCES || errno == ENOENT;
	if (getline(&line, &size, stream) > 0)
		summary = parse_summary(line);
	free(line);
	fclose(stream);
	if (!summary)
		return false;
	field_set_text(summary, "file", file);
	json_object_array_add(summaries, summary);
	return true;
}

int store_scan(const char *path, const char *prefix, json_object *summaries)
{
	DIR *folder = opendir(path);
	struct dirent *entry;
	int senseless = 0;

	if (!folder)
		return errno == ENOENT || errno == ENOTDIR ? 0 : -errno;
	while ((entry = readdir(folder))) {
		char file[PATH_MAX];

		if (!target_ends_with(entry->d_name, RECORD_SUFFIX) ||
		    strncasecmp(entry->d_name, prefix, strlen(prefix)))
			continue;
		snprintf(file, sizeof(file), "%s/%s", path, entry->d_name);
		senseless += !scan_file(file, summaries);
	}
	closedir(folder);
	return senseless;
}

json_object *store_load(const json_object *summary)
{
	const char *file = field_text(summary, "file");
	json_object *record = NULL, *details;
	char core[PATH_MAX];
	struct entry entry;

	if (read_entry(AT_FDCWD, file, &entry))
		record = parse_summary(entry.lines[LINE_SUMMARY]);
	if (record) {
		details = json_tokener_parse(entry.lines[LINE_DETAILS]);
		for (size_t i = 0; i < ARRAY_SIZE(detail_keys); i++)
			field_copy(record, details, detail_keys[i]);
		json_object_put(details);
		field_set(record, "processes", parse_processes(entry.lines[LINE_PROCESSES]));
		snprintf(core, sizeof(core), "%.*s" CORE_SUFFIX,
			 (int)(strlen(file) - strlen(RECORD_SUFFIX)), file);
		field_set_text(record, "file", file);
		field_set_text(record, "core", access(core, F_OK) ? NULL : core);
	}
	free(entry.text);
	return record;
}
