// SPDX-License-Identifier: GPL-2.0-only
#include "policy/rules.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/hash.h"
#include "base/places.h"

static int refuse(char *error, const char *file, const char *cause)
{
	snprintf(error, RULES_MAX_ERROR, "%s: %s", file, cause);
	return -EINVAL;
}

/* The kernel names a program by its file, and people by a link such as /usr/bin/python3. */
static void resolve_program(struct rule *rule)
{
	char path[PATH_MAX], cause[VALUE_MAX_ERROR];
	struct target target;

	if (rule->target.kind != TARGET_PROGRAM || !realpath(rule->target.name, path) ||
	    !strcmp(path, rule->target.name) || target_init(&target, TARGET_PROGRAM, path, cause))
		return;
	rule->resolved = malloc(sizeof(target));
	if (rule->resolved)
		*rule->resolved = target;
}

int rules_read(struct rules *rules, const char *file, char *error)
{
	char *text = malloc(RULES_MAX_FILE + 2);
	ssize_t size = text ? file_read(AT_FDCWD, file, text, RULES_MAX_FILE + 2) : -ENOMEM;
	unsigned int first = rules->count;
	int err;

	if (size < 0)
		err = refuse(error, file, strerror(-size));
	else if (size > RULES_MAX_FILE)
		err = refuse(error, file, "a settings file has at most 1 MiB");
	else
		err = rules_parse(rules, file, text, size, error);
	free(text);
	for (unsigned int i = first; !err && i < rules->count; i++)
		resolve_program(&rules->list[i]);
	return err;
}

/* Returns 1 if @path is there and can be trusted, and 0 if it is not there. */
static int check_owner(const char *path, char *error)
{
	struct stat status;

	if (stat(path, &status))
		return errno == ENOENT ? 0 : refuse(error, path, strerror(errno));
	if (S_ISCHR(status.st_mode)) /* masked by a link to /dev/null */
		return 0;
	if ((status.st_uid && status.st_uid != geteuid()) || (status.st_mode & S_IWOTH) ||
	    (status.st_gid && status.st_gid != getegid() && (status.st_mode & S_IWGRP)))
		return refuse(error, path,
			      "others than root may write it; run chown root and chmod go-w on it");
	return 1;
}

static int load_file(struct rules *rules, const char *path, char *error)
{
	int found = check_owner(path, error);

	return found > 0 ? rules_read(rules, path, error) : found;
}

static int is_settings_file(const struct dirent *entry)
{
	return *entry->d_name != '.' && target_ends_with(entry->d_name, ".conf");
}

static int load_folder(struct rules *rules, const char *folder, char *error)
{
	int count = check_owner(folder, error), err = 0;
	struct dirent **entries;

	if (count <= 0)
		return count;
	count = scandir(folder, &entries, is_settings_file, alphasort);
	if (count < 0)
		return refuse(error, folder, strerror(errno));
	for (int i = 0; i < count; i++) {
		char path[PATH_MAX];

		snprintf(path, sizeof(path), "%s/%s", folder, entries[i]->d_name);
		err = err ?: load_file(rules, path, error);
		free(entries[i]);
	}
	free(entries);
	return err;
}

int rules_load(struct rules *rules, char *error)
{
	static const char *const folders[] = {
		PLACE_SETTINGS "/reprieve.conf.d",
		PLACE_RUNTIME "/reprieve.conf.d",
		PLACE_SETTINGS RULES_TARGETS,
		PLACE_RUNTIME RULES_TARGETS,
	};
	int err = MIN(0, check_owner(PLACE(PLACE_SETTINGS), error));

	err = err ?: load_file(rules, PLACE(PLACE_SETTINGS "/reprieve.conf"), error);
	for (size_t i = 0; !err && i < ARRAY_SIZE(folders); i++)
		err = load_folder(rules, PLACE(folders[i]), error);
	return err;
}

void rules_free(struct rules *rules)
{
	for (unsigned int i = 0; i < rules->count; i++) {
		struct rule *rule = &rules->list[i];

		for (unsigned int j = 0; j < rule->count; j++)
			free(rule->assignments[j].value);
		free(rule->resolved);
		free(rule->file);
	}
	free(rules->list);
	*rules = (struct rules){ 0 };
}

uint64_t rules_hash(const struct rules *rules)
{
	uint64_t hash = HASH_START;

	for (unsigned int i = 0; i < rules->count; i++) {
		const struct rule *rule = &rules->list[i];

		hash = hash_text(hash, target_kind_names[rule->target.kind]);
		hash = hash_text(hash, (rule->resolved ?: &rule->target)->name);
		for (unsigned int j = 0; j < rule->count; j++)
			hash = hash_text(hash_text(hash, rule->assignments[j].setting->name),
					 rule->assignments[j].value);
	}
	return hash;
}

bool rules_are_off(const struct rules *rules)
{
	bool system_off = false;

	for (unsigned int i = 0; i < rules->count; i++) {
		const char *value = rule_value(&rules->list[i], SETTING_MODE);
		bool off = value && !strcasecmp(value, mode_names[MODE_OFF]);

		if (value && rules->list[i].target.kind == TARGET_SYSTEM)
			system_off = off;
		else if (value && !off)
			return false;
	}
	return system_off;
}

struct match {
	const struct rule *rule;
	unsigned long fit;
};

static int least_specific_first(const void *left, const void *right)
{
	const struct match *a = left, *b = right;

	return a->fit != b->fit ? (a->fit > b->fit ? 1 : -1) : a->rule - b->rule;
}

const struct rule *rules_resolve(const struct rules *rules, const struct subject *subject,
				 struct settings *settings, const struct rule **sources)
{
	const struct rule *setters[SETTING_COUNT] = { 0 };
	struct match matches[rules->count + 1];
	char error[VALUE_MAX_ERROR];
	size_t count = 0;

	for (unsigned int i = 0; i < rules->count; i++) {
		const struct rule *rule = &rules->list[i];
		unsigned long fit = target_fit(&rule->target, subject);

		if (!fit && rule->resolved)
			fit = target_fit(rule->resolved, subject);
		if (fit)
			matches[count++] = (struct match){ rule, fit };
	}
	qsort(matches, count, sizeof(*matches), least_specific_first);

	*settings = (struct settings)SETTINGS_DEFAULTS;
	settings->engine.mode = MODE_OBSERVE;
	for (size_t i = 0; i < count; i++) {
		for (unsigned int j = 0; j < matches[i].rule->count; j++) {
			const struct assignment *assignment = &matches[i].rule->assignments[j];

			assignment->setting->parse(settings, assignment->value, error);
			setters[assignment->setting - setting_table] = matches[i].rule;
		}
	}
	if (sources)
		memcpy(sources, setters, sizeof(setters));
	return setters[SETTING_MODE - setting_table];
}

const char *rule_value(const struct rule *rule, const struct setting *setting)
{
	for (unsigned int i = rule->count; i--;)
		if (rule->assignments[i].setting == setting)
			return rule->assignments[i].value;
	return NULL;
}

char *rule_label(const struct rule *rule, char label[RULE_MAX_LABEL])
{
	if (rule)
		snprintf(label, RULE_MAX_LABEL, "[%s%s%s] in %.200s:%u",
			 target_kind_names[rule->target.kind], *rule->target.name ? " " : "",
			 rule->target.name, rule->file, rule->line);
	else
		snprintf(label, RULE_MAX_LABEL, "the default");
	return label;
}
