// SPDX-License-Identifier: GPL-2.0-only
/* off and on: the emergency stop. It is the kernel that obeys, and the daemon is only told. */
#include <err.h>
#include <errno.h>
#include <stdlib.h>

#include "backend/module/module.h"
#include "base/places.h"
#include "cli/apply.h"
#include "cli/options.h"
#include "cli/output.h"
#include "cli/verbs.h"
#include "policy/control.h"
#include "policy/stop.h"

enum {
	COURTESY_MS = 500
};

static int switch_to(int argc, char **argv, bool off, const char *about)
{
	const char *verb = argv[0];
	struct options options = options_parse(argc, argv, &(struct usage){ .about = about });
	json_object *reply, *state = json_object_new_object();
	int in_kernel, on_disk;

	apply_need_root(verb);
	/* Stopping does not wait for the disk, and starting does not go ahead without it. */
	in_kernel = off ? module_set_off(true) : 0;
	on_disk = stop_set(off);
	if (!off && !on_disk)
		in_kernel = module_set_off(false);
	control_ask(CONTROL_SWITCHED, COURTESY_MS, &reply);

	if (in_kernel && in_kernel != -ENOENT)
		errx(EXIT_FAILURE, "cannot tell the kernel module: %s", strerror(-in_kernel));
	if (apply_is_stopped() != off)
		errx(EXIT_FAILURE, "cannot write to " PLACE_STATE " or " PLACE_RUNTIME ": %s",
		     strerror(-on_disk));
	if (off && on_disk)
		warnx("it is off only until the next boot: cannot write to " PLACE_STATE ": %s",
		      strerror(-on_disk));
	field_set_flag(state, "off", off);
	if (options.json)
		output_json(state);
	else
		puts(off ? "Nothing will be recovered until `reprieve on`." :
			   "The rules apply again.");
	return EXIT_SUCCESS;
}

int verb_off(int argc, char **argv)
{
	return switch_to(
		argc, argv, true,
		"Decline every crash, those now frozen too, until `reprieve on`. This overrides\n"
		"every rule, outlasts a reboot, and needs neither the settings nor the daemon.");
}

int verb_on(int argc, char **argv)
{
	return switch_to(argc, argv, false,
			 "Lift `reprieve off`, or the boot option reprieve.off for this boot.");
}
