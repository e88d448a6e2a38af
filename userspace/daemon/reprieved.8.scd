reprieved(8)

; SPDX-License-Identifier: GPL-2.0-only

# NAME

reprieved - decide what becomes of the crashes that the kernel freezes

# SYNOPSIS

*reprieved* [*--metrics*=_folder_] [*--stopped*]

# DESCRIPTION

The kernel module freezes a task at its fault. *reprieved* looks up the rules of
*reprieve.conf*(5), hands the task to a worker that tries ways out, and records
the outcome. If it declines, is late or dies, the task dies as it would have.

It runs as root and in the foreground, normally as _reprieved.service_. It does
not start without the module, with bad settings, or if a worker cannot enter its
sandbox.

A worker is named *reprieve-worker*. It has the uid 2000000000 plus its pid, no
file system but _/proc_, resource limits and a seccomp filter, and it serves one
user in one cgroup.

# OPTIONS

*--metrics*=_folder_
	Write _reprieve.prom_ there, and not in _/var/lib/prometheus/node-exporter_.

*--stopped*
	Only write the metrics with *reprieve_up* at 0. The unit runs this after the
	daemon has ended, however it did.

*--help*, *--version*
	Print that, and exit.

# SIGNALS

*SIGHUP* reads the settings again; *reprieve reload* also tells you the result.
*SIGTERM* and *SIGINT* give pending incidents three seconds, and then stop it.

# EXIT STATUS

0 after a signal, 64 for a bad option, 69 if the module or the BPF programs
cannot be used, 78 if the settings are bad, and 1 for any other failure.

# FILES

_/var/lib/reprieve/records_
	Records and small cores.

_/var/lib/reprieve/off_, _/run/reprieve/off_
	The emergency stop.

_/run/reprieve/budgets_
	The recoveries that count against the budgets. To refill them, delete it
	while the daemon is stopped.

_/run/reprieve/control_
	The socket on which *reprieve*(1) asks.

# SEE ALSO

*reprieve*(1), *reprieve.conf*(5)
