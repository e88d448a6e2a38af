// SPDX-License-Identifier: GPL-2.0-only
/* check and reload. */
#include <err.h>
#include <stdlib.h>

#include "base/text.h"
#include "cli/apply.h"
#include "cli/naming.h"
#include "cli/options.h"
#include "cli/output.h"
#include "cli/verbs.h"
#include "policy/rules.h"
#include "strategy/profile.h"

/* A rule that can never match is no error, since its unit may be yet to come. */
static void check_unit(const struct rule *rule)
{
	enum unit_state state;
	struct target unit;

	if (rule->target.kind != TARGET_UNIT)
		return;
	state = naming_unit(rule->target.name, &unit);
	if (state == UNIT_MISSING)
		warnx("%s:%u: there is no unit %s yet", TEXT(rule->file), rule->line, unit.name);
	else if (strcmp(unit.name, rule->target.name))
		warnx("%s:%u: %s is an alias, which matches nothing; write %s", TEXT(rule->file),
		      rule->line, rule->target.name, unit.name);
}

static void add_rule(json_object *list, const struct rule *rule)
{
	json_object *item = array_add_object(list), *settings;

	field_set_text(item, "kind", target_kind_names[rule->target.kind]);
	field_set_text(item, "name", rule->target.name);
	settings = field_set(item, "settings", json_object_new_array());
	for (unsigned int i = 0; i < rule->count; i++) {
		json_object *setting = array_add_object(settings);

		field_set_text(setting, "key", rule->assignments[i].setting->name);
		field_set_text(setting, "value", rule->assignments[i].value);
	}
}

static void print_rules(json_object *list)
{
	for_each_item(rule, list) {
		const char *name = field_text(rule, "name");

		printf("%s[%s%s%s]\n", rule_index ? "\n" : "", field_text(rule, "kind"),
		       *name ? " " : "", TEXT(name));
		for_each_item(setting, field_get(rule, "settings"))
			printf("%s = %s\n", field_text(setting, "key"),
			       TEXT(field_text(setting, "value")));
	}
}

int verb_check(int argc, char **argv)
{
	static const struct usage usage = {
		"[FILE]",
		"Check FILE, or all of the system's settings and profiles, and print the rules.",
		.most = 1
	};
	struct options options = options_parse(argc, argv, &usage);
	json_object *list = json_object_new_array();
	const char *file = options.operands[0];
	char error[RULES_MAX_ERROR];
	struct rules rules = { 0 };

	if (file ? rules_read(&rules, file, error) : rules_load(&rules, error))
		errx(EXIT_FAILURE, "%s", TEXT(error));
	if (!file)
		profiles_load(); /* which names each bad one */
	for (unsigned int i = 0; i < rules.count; i++) {
		check_unit(&rules.list[i]);
		add_rule(list, &rules.list[i]);
	}
	if (options.json)
		output_json(list);
	else
		print_rules(list);
	rules_free(&rules);
	return EXIT_SUCCESS;
}

int verb_reload(int argc, char **argv)
{
	static const struct usage usage = {
		.about =
			"Have the daemon read the settings again. If they are bad, it keeps the last."
	};
	struct options options = options_parse(argc, argv, &usage);

	apply_need_root("reload");
	if (!apply_reload())
		errx(EXIT_FAILURE, "reprieved is not running; see `reprieve doctor`");
	if (options.json)
		puts("{\"reloaded\":true}");
	return EXIT_SUCCESS;
}
