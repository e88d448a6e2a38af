reprieve(1)

; SPDX-License-Identifier: GPL-2.0-only

# NAME

reprieve - turn a crash into the failure of one operation

# SYNOPSIS

*reprieve* [_command_] [_options_]

# DESCRIPTION

When a program crashes, reprieve freezes it and tries ways out in a clone. If
one makes the program's own error handling run, the program resumes that way.
Otherwise it dies as it would have.

*reprieve run* protects one command, and needs no root. For services, the kernel
module and *reprieved*(8) follow the rules of *reprieve.conf*(5).

Every command takes *--help*, and all but *detach* take *--json*.

# RECORDS

*list* [*--last*=_n_]
	List the recorded crashes, the latest last. This is the default command.

*info* [*--all*] [_id_]
	Explain one: the stack, the discarded frames, and the candidates in rank
	order. *--all* adds every candidate and the C library's source lines.

*debug* [_id_] [*--* _gdb-options_]
	Open the small core that its first recovery saved.

*export* [_id_]
	Print it with build ids and package versions, for a bug report.

An _id_ may be shortened, and is the latest crash if left out. These four take
the filters *--unit*, *--program*, *--pid*, *--since* and *--until*. A time is
_2027-01-31 14:00_, _14:00_, _today_, _yesterday_ or _2h ago_. Users see their
own records, and root sees the system's.

# POLICY

*enable*, *observe*, *disable* [*--runtime*] _target_...
	Set the mode of _target_ to *recover*, *observe* or *off*, at once and for
	good, or with *--runtime* until the next boot.

*revert* [*--runtime*] _target_...
	Forget what those said.

*status* [_target_ | _pid_]
	Show the rules, the budgets left, the recovered processes that still run, and
	what was observed. For a target, name the rule that decides.

*check* [_file_]
	Check the settings, and print their rules. Without _file_, also name each bad
	runtime profile.

*reload*
	Have the daemon read them again.

*off*, *on*
	Set or lift the emergency stop. It overrides every rule and *reprieve run*,
	declines what is frozen, outlasts a reboot, and needs neither the settings nor
	the daemon. The boot option *reprieve.off* sets it for one boot.

*doctor*
	Check each thing that the kernel path needs, and say what mends it.

A _target_ is a unit, a cgroup's path (*/* is the whole system), a container's
id or a program's path. Put *unit:*, *cgroup:*, *container:* or *program:*
before a pattern, or one that does not exist yet.

# WITHOUT ROOT

*run* [_options_] *--* _command_ [_arguments_]
	Run _command_, and recover it and its descendants. The keys of
	*reprieve.conf*(5) are its options, and the default mode is *recover*.
	*--except*=_program_ lets go of a program, *--quiet* drops the notices, and
	*--verbose* adds the stack and the candidates.

*detach* _pid_...
	Have *run* let go of a process, so that a debugger can attach.

*localize* ...
	Name the compiler function behind a JIT bug. See *reprieve-localize*(1).

# EXIT STATUS

0 on success, 1 on failure or if *doctor* finds something missing, and 2 for a
mistake on the command line. *run* has the status of its command.

# ENVIRONMENT

*XDG_STATE_HOME*
	*run* keeps its records in _reprieve_ below it, by default in
	_~/.local/state/reprieve_.

*REPRIEVE_ROOT*
	A folder to use in place of _/_ for the system's settings and records, such as
	a mounted image.

# FILES

_/etc/reprieve/profiles/\*.conf_
	Runtime profiles of your own, for *run* and the daemon alike.

_/var/lib/reprieve/records_
	The system's records.

# EXAMPLES

```
reprieve run -- python3
reprieve status
sudo reprieve enable redis-server
reprieve list --unit redis-server --since yesterday
```

# SEE ALSO

*reprieve.conf*(5), *reprieved*(8), *reprieve*(3), *coredumpctl*(1), and the
guides in _/usr/share/doc/reprieve/docs_
