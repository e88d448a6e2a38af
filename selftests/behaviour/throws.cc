// SPDX-License-Identifier: GPL-2.0-only
// A victim that catches one type of exception, and whose commands can throw another.
#include <iostream>
#include <stdexcept>
#include <string>

namespace
{
long total;
long *volatile nowhere;

// Counts the commands in progress, by a destructor that a recovery must run.
struct Scope {
	static inline long open;
	Scope()
	{
		open++;
	}
	~Scope()
	{
		open--;
	}
};

[[gnu::noinline]] long parse(const std::string &line)
{
	if (line == "throw")
		throw 7;
	if (line == "null")
		return *nowhere;
	if (line == "total")
		return total;
	if (line == "handling")
		return !!std::current_exception();
	if (line == "scopes")
		return Scope::open;
	if (line.rfind("add ", 0))
		throw std::runtime_error("no such command");
	return total += std::stol(line.substr(4));
}

[[gnu::noinline]] long execute(const std::string &line)
{
	Scope scope;

	return parse(line);
}
} // namespace

int main()
{
	for (std::string line; std::cout << "> " << std::flush, std::getline(std::cin, line);) {
		try {
			std::cout << execute(line) << '\n';
		} catch (const std::exception &error) {
			std::cerr << "victim: " << error.what() << '\n';
		}
	}
}
