reprieve-localize(1)

; SPDX-License-Identifier: GPL-2.0-only

# NAME

reprieve-localize - name the compiler function behind a JIT bug

# SYNOPSIS

*reprieve localize* [_OPTION_...] _TEST.js_ *--* _ENGINE_ [_FLAG_...]

# DESCRIPTION

_TEST.js_ must print something else, end with another status or crash when
_ENGINE_ runs it with its JIT. *reprieve localize* makes variants of the test,
labels each by running it with and without the JIT, and traces the compiler
under Valgrind. It then ranks the compiler's functions, the nodes of its graph
and its instructions by how closely what happened to them follows the bug.

The engine is not modified, but must have its function symbols. A profile
describes its compiler. The profiles for V8's TurboFan in Node.js 6 and 8 to 20
on x86-64 are picked automatically.

The test and its variants run with your privileges and are not confined. A
variant is the test with parts changed or left out, so the test should do no
more than compute and print.

# OPTIONS

*--json*
	Print the ranking as JSON. *functions*, *nodes* and *instructions* are in
	rank order, and each entry has a *name*, a *score* and its *evidence*.

*--html* _FILE_
	Also write one self-contained page that draws the suspicious part of the
	graph and its history beside a passing variant's. Needs Graphviz.

*--top* _N_
	Show _N_ suspects of each kind. The default is 10.

*--variant* _FILE_
	Add a variant of your own. May be repeated.

*--count* _N_
	Make at most _N_ variants. The default is 540; 0 uses only your own.

*--seed* _N_
	Seed the fuzzer. The default is 1.

*--budget* _SECONDS_
	The CPU time that each job may spend on variants. The default is 45.

*--timeout* _SECONDS_
	The CPU time after which the test, or a variant of your own, has hung. One
	that sleeps gets six times as long. The default is 10.

*--jobs* _N_
	Run _N_ engines at once. The default is one for each core.

*--profile* _FILE_
	Use this profile of the engine.

*--keep* _FOLDER_
	Keep the variants, their traces and the list _variants.tsv_ in a new or
	empty folder.

*--model*
	Print the test's own model as JSON and compare nothing. The test need not
	show a bug.

*-q*, *--quiet*
	Show no progress and no notes.

# EXIT STATUS

0 with a ranking or a model, 1 with a message that says why there is none, and
2 for a faulty command line.

# EXAMPLE

```
reprieve localize --html bug.html test.js -- node --allow-natives-syntax
```

# SEE ALSO

*reprieve*(1), *valgrind*(1), and _docs/localize.md_ in the source for the method
and the format of profiles.
