#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only
"""A hostile program affects only itself. $BACKEND is as for behaviour."""
import fcntl
import os
import random
import re
import signal
import socket
import struct
import subprocess
import time
from pathlib import Path

from session import NOBODY, REPRIEVE, TOP, status_of, wait_for
from ward import (FULL, IN_GUEST, MISHAP, WARDS, Ward, in_guest, main, once_unless_full, rounds,
                  with_daemon)

CALLS = 470
FORGERIES = 50 if IN_GUEST else 500
KEPT = b"precious"


class Hostile(Ward):
    def watch(self, **settings):
        with open(self.folder / "kept", "wb") as kept:
            kept.write(KEPT)
            kept.truncate(1 << 30)
        self.admit("hostile", mode="observe", **settings)

    def judged(self, pid, *how):
        record = self.ends(pid, *how)
        self.assertNotRegex(record["reason"], MISHAP)
        return record

    def others_are_protected(self):
        self.assertIsNone(self.session.tell("null"))
        self.assertEqual(self.record(self.session.pid)["verdict"], "observed")
        self.settle()


class Trials(Hostile):
    def cut_short(self, *deeds, **settings):
        """Returns how the trials ended in which the error path was entered."""
        self.watch(strategies="sbet", **settings)
        endings = set()
        for deed in deeds:
            candidates = self.judged(self.child(deed))["candidates"]
            endings |= {(deed, c["ending"], c["status"]) for c in candidates
                        if c["strategy"] == "sbet"}
        self.others_are_protected()
        self.assertEqual({deed for deed, _, _ in endings}, set(deeds))
        return endings

    @once_unless_full
    def test_time_is_capped(self):
        for ending in self.cut_short("spin", "breed", "spin_in_our_call"):
            self.assertIn(ending[1], ("timeout", "faults"), ending)

    @once_unless_full
    def test_memory_is_capped(self):
        deeds = ["grow_in_place", "grow_by_reading"]
        if FULL:
            deeds += ["grow_by_mmap", "grow_by_brk", "grow_page_tables", "grow_by_mapping"]
        for ending in self.cut_short(*deeds, deadline="60s"):
            self.assertNotEqual(ending[1:], ("exits", 77), ending)

    def surroundings(self):
        kept = self.folder / "kept"
        with kept.open("rb") as file:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return (file.read(4096), kept.stat()[:7], kept.stat().st_ctime_ns, os.uname(),
                    {path.name for path in self.folder.iterdir()} - {".local"},
                    Path("/proc/mounts").read_text(), Path("/proc/sysvipc/shm").read_text(),
                    [status_of(self.session.pid, key) for key in ("ShdPnd", "SigPnd")])

    @in_guest
    def test_every_system_call(self):
        self.watch(strategies="sbet")
        before, began = self.surroundings(), time.time() * 1e6
        numbers = random.Random(1).sample(range(CALLS), len(rounds(8, CALLS)))
        for number in numbers:
            self.child(f"make_call {number}")
            self.assertEqual(self.session.tell("null"), "11", number)
            self.assertEqual(self.surroundings(), before, number)
        self.others_are_protected()
        records = [r for r in self.records() if r["time_us"] > began]
        self.assertGreater(sum(r["count"] for r in records), len(numbers))
        for record in records:
            self.assertNotRegex(record["reason"], MISHAP)


@once_unless_full
class Forgeries(Hostile):
    def forge(self, what):
        self.watch()
        for seed in rounds(20, FORGERIES):
            self.judged(self.child(), f"forge_{what} {seed}")
        self.others_are_protected()

    def test_stacks(self):
        self.forge("stack")

    def test_jmp_bufs_and_other_data(self):
        self.forge("data")

    def run_all(self, programs):
        """Each crashes in turn, under one tracer or one worker, and then a sound one does."""
        script = ('while read -r program && [ "$program" ]; do '
                  'echo 0 | "$program" >/dev/null 2>&1 & wait $!; echo $! $?; done; exec "$0"')
        self.session = self.protect(["sh", "-c", script, WARDS / "hostile"], {"mode": "observe"})
        for program in programs:
            pid, status = map(int, self.session.ask(str(program)).split())
            self.assertEqual(status, 128 + signal.SIGSEGV, program)
            self.assertNotRegex(self.info(pid)["reason"], MISHAP)
        self.session.tell("")
        self.others_are_protected()

    def test_elf_cfi_and_exception_tables(self):
        subject = TOP / "build/selftests/recovery/own_type"
        image = subject.read_bytes()
        table = subprocess.check_output(["readelf", "-SW", subject], text=True)
        # The loader reads none of these, so the program still gets as far as its crash.
        parts = [(int(start, 16), int(size, 16)) for start, size in re.findall(
            r"\.(?:eh_frame\S*|gcc_except_table|shstrtab|note.gnu.build-id) +\S+ +\S+ (\S+) (\S+)",
            table)]
        headers = struct.unpack_from("Q", image, 0x28)[0]
        parts += [(0x28, 8), (0x3a, 6), *[(headers, len(image) - headers)] * 2]
        programs = []
        for seed in rounds(20, FORGERIES):
            chance, damaged = random.Random(seed), bytearray(image)
            start, size = chance.choice(parts)
            for _ in range(chance.choice((1, 4, 32))):
                damaged[start + chance.randrange(size)] = chance.choice(
                    (0, 0x7f, 0x80, 0xff, chance.randrange(256)))
            programs.append(self.folder / str(seed))
            programs[-1].write_bytes(damaged)
            programs[-1].chmod(0o755)
        self.run_all(programs)

    def test_a_symbol_that_stands_for_terabytes(self):
        digits = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"
        name = "_Z1fI1aIiiE" + "".join(f"S0_IS{d}_S{d}_E" for d in digits[1:]) + "Evv"
        subprocess.run(["objcopy", f"--redefine-sym=do_null={name}", WARDS / "hostile",
                        self.folder / "named"], check=True)
        self.admit(self.folder / "named")
        self.survives(self.session, "null")
        self.assertRegex(self.record(self.session.pid)["place"], "^f<a<int, int>, a<a<")


@with_daemon
class Daemon(Hostile):
    def test_a_client_cannot_leave_it_a_socket_that_takes_long_to_close(self):
        self.admit("hostile")
        daemon = self.status()["daemon"]["pid"]
        with socket.create_server(("127.0.0.1", 0)) as deaf, \
                socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as client:
            os.kill(daemon, signal.SIGSTOP)
            self.addCleanup(os.kill, daemon, signal.SIGCONT)
            client.connect("/run/reprieve/control")
            # The first is dropped as its message is read, and the second with the connection.
            for _ in range(2):
                with socket.create_connection(deaf.getsockname()) as slow:
                    slow.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("2i", 1, 999))
                    slow.send(bytes(16 << 20), socket.MSG_DONTWAIT)
                    socket.send_fds(client, [b"status"], [slow.fileno()])
            os.kill(daemon, signal.SIGCONT)
            self.survives(self.session, "null")
            self.survives(self.session, "null")

    def test_nobody_reads_what_is_not_theirs(self):
        cores = ["prlimit", "--core=unlimited"]
        program, command = self.share(WARDS / "hostile"), self.share(REPRIEVE)
        records = {}
        for uid in 0, 1001, 1002:
            self.admit(program, [*cores, "setpriv", f"--reuid={uid}", "--regid=1000",
                                 "--clear-groups"])
            self.survives(self.session, "null")
            self.settle()
            records[uid] = self.info(self.session.pid)
        for reader in 1001, 1002:
            user = {**NOBODY, "user": reader, "group": 1000}
            for owner, record in records.items():
                for words in (["cat", record["file"]], ["od", "-N1", record["core"]],
                              [command, "info", "--pid", str(record["pid"])]):
                    self.assertEqual(not self.complete(words, **user).returncode, reader == owner,
                                     (reader, words))

    def test_a_worker_has_limits(self):
        self.admit("hostile")
        self.survives(self.session, "null")
        daemon = self.status()["daemon"]["pid"]
        workers = [pid for task in Path(f"/proc/{daemon}/task").iterdir()
                   for pid in (task / "children").read_text().split()]
        self.assertTrue(workers)
        for pid in workers:
            wait_for(lambda: status_of(pid, "Seccomp") in ("2", None), "its sandbox")
            limits = Path(f"/proc/{pid}/limits").read_text()
            for name in "data size", "address space", "file size", "processes", "open files":
                self.assertRegex(limits, rf"Max {name} +\d+ +\d+")


if __name__ == "__main__":
    main()
