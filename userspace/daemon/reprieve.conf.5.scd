reprieve.conf(5)

; SPDX-License-Identifier: GPL-2.0-only

# NAME

reprieve.conf - which programs are recovered from their crashes, and how

# SYNOPSIS

_/etc/reprieve/reprieve.conf_++
_/etc/reprieve/reprieve.conf.d/\*.conf_++
_/run/reprieve/reprieve.conf.d/\*.conf_

# DESCRIPTION

The files are read in that order, and then those that *reprieve enable* keeps in
_/etc/reprieve/targets_ and _/run/reprieve/targets_. Only root may be able to
write them. *reprieve check* checks them and *reprieve reload* applies them. If
one is bad, all are refused and the last good policy stays.

A line is _key_ *=* _value_, or a header that starts a rule. Keys before a
file's first header are for the whole system. A rule sets a key once. *#* starts
a comment. Spacing and letter case mean nothing, except in names and commands.

# RULES

*[system]*
	Every process.

*[cgroup* _pattern_*]*
	A cgroup, by its path in the hierarchy, and those below it.

*[unit* _pattern_*]*
	A unit or slice of the system's manager, by its own name and not an alias.
	The default type is _.service_.

*[container* _id_*]*
	A container, by at least 12 digits of its id.

*[program* _pattern_*]*
	An executable, by its path within the process's own mounts.

A pattern may hold *\**, *?* and *[...]*, none of which matches a slash.

Each key has the value of the most specific rule that sets it. A program is the
most specific. Then comes whichever cgroup, unit or container lies deepest, and
last the system. An exact name beats a pattern, and between equals the last
wins.

# KEYS

All but *restart* and *restart-after* are also options of *reprieve run*. A time
needs its unit, as in _250ms_, _2s_ or _5min_.

*mode* = *observe* | *recover* | *off*
	*observe*, the default, runs the trials and records what would have been
	done, and then lets the program crash. *off* does nothing.

*faults* = _list_
	Of *null*, *divide*, *bus*, *stack*, *assert*, *throw* and *illegal*, which
	together are *default*; *wild* and *abort*; or *all*.

*ranking* = *evidence* | *paper* | *conservative*
	How a candidate is chosen. The last two can make values up, and are there to
	repeat a published comparison.

*strategies* = _list_
	Of *profile*, *sbet*, *ftet*, *return*, *fer*, *voer*, *continue* and
	*interrupt*. The default is *all*.

*deadline* = _time_
	The longest that a task stays frozen: 1s, and at most 60s.

*budget* = _n_/_time_ | *unlimited*
	Recoveries of one program in one cgroup, across its processes: 10/min.

*process-budget* = _n_ | *unlimited*
	Recoveries in one process's life: 100.

*cores* = *yes* | *no*
	Whether the first recovery at a site saves a small core, if the process's
	own limit allows one.

*restart* = *no* | *graceful* | *kill*
	Restart the service of a recovered process. *kill* sends it SIGKILL first, so
	that it cannot save damaged state.

*restart-after* = _time_
	The grace before that restart: 30s.

*after-recovery* = _command_
	Run after each recovery, with the record as JSON on standard input.

*handler* = _faults_*:* _command_
	Ask this command first, while the task is frozen. The key may be repeated.
	The command gets the incident as JSON on standard input. Its last line of
	output is *continue* (run the instruction again), *terminate* (let the program
	crash), *rethrow* (ask again) or *default* (leave it to reprieve), as is no
	output. If it fails or is late, the program crashes.

*handler-deadline* = _time_
	The handler's own time, with its rethrows: 5s, and at most 60s.

*timeout*, *steps*, *frames* = _n_
	The constants of the *paper* and *conservative* rankings: 1000, 100 and 1.

A command is a full path and its arguments, which quotes may group. No shell is
involved. The daemon runs it as root, and the names in its input are the crashed
program's choice. An empty command undoes that of a less specific rule.

# EXAMPLE

```
mode = observe

[unit redis-server.service]
mode = recover
restart = kill
restart-after = 5min

[program /opt/spool/bin/writer]
mode = recover
handler = bus: /usr/local/sbin/make-room /var/spool/cache
```

# SEE ALSO

*reprieve*(1), *reprieved*(8)
