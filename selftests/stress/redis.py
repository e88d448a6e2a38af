#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only
"""Redis is recovered again and again under load, beside a twin that gets only the load."""
import concurrent.futures
import os
import random
import re
import socket
import threading

from session import PATIENCE, TOP, status_of, wait_for
from ward import IN_GUEST, MODULE, Ward, main, once_unless_full, rounds

WRITERS, BATCH = 3, 20
COMMANDS = ["SET {}s{} v{}", "INCRBY {}n{} {}", "HSET {}h{} f{} x", "SADD {}t{} {}",
            "ZINCRBY {}z{} 1 {}", "LPUSH {}l{} {}", "LTRIM {}l{} 0 {}", "DEL {}s{} {}"]


class Client:
    def __init__(self, path):
        with socket.socket(socket.AF_UNIX) as connection:
            connection.connect(str(path))
            connection.settimeout(PATIENCE)
            self.stream = connection.makefile("rwb")

    def reply(self):
        line = self.stream.readline()
        return self.stream.read(int(line[1:]) + 2) if line.startswith(b"$") else line

    def ask(self, *commands):
        self.stream.write("".join(f"{command}\r\n" for command in commands).encode())
        self.stream.flush()
        return [self.reply() for _ in commands]

    def used_memory(self):
        return int(re.search(rb"used_memory:(\d+)", self.ask("INFO memory")[0])[1])


def resident(pid):
    return int(status_of(pid, "VmRSS").split()[0]) << 10


class Redis(Ward):
    def command(self, name):
        return ["redis-server", "--port", "0", "--unixsocket", name, "--save", "", "--logfile",
                f"{name}.log", "--enable-debug-command", "yes", "--latency-tracking", "no",
                "--slowlog-log-slower-than", "-1",
                "--loadmodule", TOP / "build/selftests/daemon/mean.so"]

    def connect(self):
        return Client(self.folder / "crashing"), Client(self.folder / "twin")

    def write(self, number, done):
        """Each writer has keys of its own, so the order between writers is of no account."""
        chance, (ours, twin), count = random.Random(number), self.connect(), 0
        while not done.wait(0.1 if IN_GUEST else 0.002):
            batch = [chance.choice(COMMANDS).format(number, chance.randrange(50),
                                                    chance.randrange(20)) for _ in range(BATCH)]
            self.assertEqual(ours.ask(*batch), twin.ask(*batch))
            count += BATCH
        return count

    def crash(self, times):
        for _ in times:
            reply, = Client(self.folder / "crashing").ask("LIST.MEAN no-such-list")
            self.assertRegex(reply, b"^$|^-")
            if self.session.process.poll():
                self.fail(self.info(self.session.pid))

    def helper(self):
        """The memory of whoever runs the engine."""
        if not MODULE:
            return resident(self.session.tracer)
        return sum(resident(pid) for pid in os.listdir("/proc")
                   if pid.isdigit() and status_of(pid, "Name") in ("reprieved", "reprieve-worker"))

    @once_unless_full
    def test_its_data_equals_the_twins(self):
        self.session = self.protect(self.command("crashing"), {"process-budget": 1000000})
        twin = self.start(self.command("twin"))
        wait_for(lambda: all((self.folder / n).exists() for n in ("crashing", "twin")), "Redis")
        times, done = rounds(100, 200 if IN_GUEST else 10000), threading.Event()
        with concurrent.futures.ThreadPoolExecutor() as pool:
            writers = [pool.submit(self.write, number, done) for number in range(WRITERS)]
            try:
                self.crash(times[:3])
                before = self.helper()
                self.crash(times[3:])
            finally:
                done.set()
        written = sum(writer.result() for writer in writers)
        clients = self.connect()
        self.assertEqual(*(client.ask("DEBUG DIGEST", "DBSIZE") for client in clients))
        wait_for(lambda: sum(r["count"] for r in self.records(self.session.pid)
                             if r["verdict"] == "recovered") == len(times), "every record")
        wait_for(lambda: len({len(os.listdir(f"/proc/{s.pid}/fd"))
                              for s in (self.session, twin)}) == 1, "as many descriptors in each")
        print(f"# {len(times)} recoveries among {written} writes. Each leaked, in bytes:",
              (clients[0].used_memory() - clients[1].used_memory()) // len(times), "of heap,",
              (resident(self.session.pid) - resident(twin.pid)) // len(times), "resident, and",
              (self.helper() - before) // len(times), "in reprieve")


if __name__ == "__main__":
    main()
