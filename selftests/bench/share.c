// SPDX-License-Identifier: GPL-2.0-only
/*
 * A Redis module with a bug. BENCH.SHARE total parts divides by zero when there are no parts.
 * Debian has no package of redismodule.h, so the calls are declared here.
 */
typedef int command(void *context, void **argv, int argc);

static void (*set_attributes)(void *context, const char *name, int version, int api);
static int (*create_command)(void *context, const char *name, command *run, const char *flags,
			     int first_key, int last_key, int key_step);
static int (*to_number)(void *string, long long *number);
static int (*reply_number)(void *context, long long number);
static int (*reply_error)(void *context, const char *message);

static int share(void *context, void **argv, int argc)
{
	long long total, parts;

	if (argc != 3 || to_number(argv[1], &total) || to_number(argv[2], &parts))
		return reply_error(context, "ERR two numbers are needed");
	return reply_number(context, total / parts);
}

int RedisModule_OnLoad(void *context)
{
	int (*find)(const char *name, void *function) = *(void **)context;

	if (find("RedisModule_SetModuleAttribs", &set_attributes) ||
	    find("RedisModule_CreateCommand", &create_command) ||
	    find("RedisModule_StringToLongLong", &to_number) ||
	    find("RedisModule_ReplyWithLongLong", &reply_number) ||
	    find("RedisModule_ReplyWithError", &reply_error))
		return 1;
	set_attributes(context, "bench", 1, 1);
	return create_command(context, "bench.share", share, "readonly", 0, 0, 0);
}
