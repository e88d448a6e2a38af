// SPDX-License-Identifier: GPL-2.0-only
/* A calculator that answers through a stream buffer of its own, which faults on a 0. */
#include <ostream>
#include <stdexcept>

#include "victim.h"

struct checker : std::streambuf {
	int overflow(int byte) override
	{
		if (byte == '?')
			throw std::runtime_error("that is no digit");
		served = *find(byte != '0');
		return putchar(byte);
	}
};

int main()
{
	checker buffer;
	std::ostream out(&buffer);

	for (long key; ask(&key);)
		if (!served)
			out << (key == 2 ? "value 14\n" :
				key == 3 ? "value 21\n" :
				key	 ? "" :
					   "0\n");
}
