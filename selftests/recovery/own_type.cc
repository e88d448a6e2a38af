// SPDX-License-Identifier: GPL-2.0-only
// A calculator that catches nothing but its own type of exception.
#include <mutex>
#include <string>

#include "victim.h"

struct problem {
	KEPT explicit problem(const char *why) : text(why)
	{
	}
	std::string text;
};

static std::mutex mutex;

KEPT static long get_value(long key)
{
	return key == 999 ? std::stol("many") : *find(key);
}

KEPT static long evaluate(long key)
{
	std::lock_guard<std::mutex> guard(mutex);

	if (key > 1000)
		throw problem("the key is too large");
	return get_value(key);
}

int main()
{
	for (long key; ask(&key);) {
		try {
			if (!served)
				printf("value %ld\n", evaluate(key));
		} catch (const problem &caught) {
			printf("problem: %s\n", caught.text.c_str());
		}
	}
}
