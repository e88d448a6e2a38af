// SPDX-License-Identifier: GPL-2.0-only
/*
 * crasher [thread] [range]: crashes as each line of input says, inside a reprieve_try(), in a
 * thread or with a range bound if asked.
 */
#include <cassert>
#include <iostream>
#include <reprieve.h>
#include <set>
#include <string>
#include <sys/mman.h>
#include <thread>

static volatile char *volatile nowhere, *page;
static long depth;

struct Announcer {
	~Announcer()
	{
		std::cout << "destroyed, ";
	}
};

struct Level {
	Level()
	{
		depth++;
	}

	~Level()
	{
		depth--;
	}
};

static void recurse();

/* So that the compiler must expect an exception from the call. */
static void (*volatile const again)() = recurse;

static void recurse()
{
	Level level;
	volatile char padding[200];

	padding[0] = 0;
	if (depth)
		again();
	(void)padding;
}

__attribute__((noinline)) static void obey(const std::string &request)
{
	if (request == "null")
		*nowhere = 1;
	else if (request == "throw")
		request.substr(100).clear();
	else if (request == "recurse")
		recurse();
	else if (request == "touch")
		*page = 1;
	assert(request != "assert");
}

static void serve(void *request)
{
	Announcer announcer;

	obey(*static_cast<std::string *>(request));
}

static void loop()
{
	for (std::string request; std::getline(std::cin, request);) {
		reprieve_error error;

		if (reprieve_try(serve, &request, &error))
			std::cout << error.name << ": " << error.message << std::endl;
		else
			std::cout << "done" << std::endl;
	}
}

static const reprieve_strategy *refuse(const reprieve_error *error, void *args)
{
	return &reprieve_terminate;
}

int main(int argc, char **argv)
{
	std::set<std::string> options(argv + 1, argv + argc);
	void *map = mmap(nullptr, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	page = static_cast<char *>(map);
	if (options.count("range") && reprieve_bind_range(map, 1, "closed", refuse, nullptr))
		return 1;
	if (options.count("thread"))
		std::thread(loop).join();
	else
		loop();
	return 0;
}
