// SPDX-License-Identifier: GPL-2.0-only
/*
 * A faulty Redis module. LIST.MEAN KEY is the mean of a list of integers, and divides by zero if
 * the key is missing. Debian ships no redismodule.h, so the few calls are declared here.
 */
#include <stddef.h>

enum {
	OK,
	ERR,
	REPLY_ARRAY = 3
};
typedef int command(void *context, void **argv, int argc);

static void (*SetModuleAttribs)(void *, const char *, int, int);
static int (*CreateCommand)(void *, const char *, command *, const char *, int, int, int);
static void (*AutoMemory)(void *);
static void *(*Call)(void *, const char *, const char *, ...);
static int (*CallReplyType)(void *);
static size_t (*CallReplyLength)(void *);
static void *(*CallReplyArrayElement)(void *, size_t);
static void *(*CreateStringFromCallReply)(void *);
static int (*StringToLongLong)(void *, long long *);
static int (*ReplyWithLongLong)(void *, long long);
static int (*ReplyWithError)(void *, const char *);
static int (*WrongArity)(void *);

__attribute__((noinline)) static long long rounded(long long sum, long long count)
{
	return (sum + count / 2) / count; /* NOLINT(clang-analyzer-core.DivideZero) */
}

static int mean(void *context, void **argv, int argc)
{
	long long sum = 0, count, value;
	void *list;

	if (argc != 2)
		return WrongArity(context);
	AutoMemory(context);
	list = Call(context, "LRANGE", "scc", argv[1], "0", "-1");
	if (!list || CallReplyType(list) != REPLY_ARRAY)
		return ReplyWithError(context, "ERR not a list");
	count = CallReplyLength(list);
	for (long long i = 0; i < count; i++) {
		if (StringToLongLong(CreateStringFromCallReply(CallReplyArrayElement(list, i)),
				     &value) != OK)
			return ReplyWithError(context, "ERR not an integer");
		sum += value;
	}
	return ReplyWithLongLong(context, rounded(sum, count));
}

int RedisModule_OnLoad(void *context)
{
	int (*find)(const char *, void *) = *(void **)context;

#define FIND(name)                                     \
	if (find("RedisModule_" #name, &(name)) != OK) \
	return ERR
	FIND(SetModuleAttribs);
	FIND(CreateCommand);
	FIND(AutoMemory);
	FIND(Call);
	FIND(CallReplyType);
	FIND(CallReplyLength);
	FIND(CallReplyArrayElement);
	FIND(CreateStringFromCallReply);
	FIND(StringToLongLong);
	FIND(ReplyWithLongLong);
	FIND(ReplyWithError);
	FIND(WrongArity);
	SetModuleAttribs(context, "mean", 1, 1);
	return CreateCommand(context, "list.mean", mean, "readonly", 1, 1, 1);
}
