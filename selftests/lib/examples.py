#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only
"""Runs libreprieve's examples against a real server, real files and real crashes."""
import random
import resource
import signal
import socket
import subprocess
import tempfile
import threading
import unittest
from pathlib import Path

import tap

MIB = 1 << 20


def run(example, *args, under=(), **options):
    return subprocess.run([*under, f"build/examples/{example}", *map(str, args)],
                          capture_output=True, timeout=120, **options)


class Reconnect(unittest.TestCase):
    TEXT = b"".join(b"line %d\n" % n for n in range(2000))

    def serve(self, listener, connections):
        """Sends 5,000 bytes on each connection, and stops listening with the last."""
        for left in reversed(range(connections)):
            client, _ = listener.accept()
            if not left:
                listener.shutdown(socket.SHUT_RDWR)
            with client, client.makefile("rb") as requests:
                offset = int(requests.readline())
                self.offsets.append(offset)
                client.sendall((self.TEXT + b"\0")[offset:offset + 5000])

    def download(self, connections):
        self.offsets = []
        with socket.socket() as listener:
            listener.bind(("127.0.0.1", 0))
            port = listener.getsockname()[1]
            listener.listen()
            threading.Thread(target=self.serve, args=(listener, connections), daemon=True).start()
            return run("reconnect", port)

    def test_the_read_goes_on_where_each_connection_dropped(self):
        result = self.download(4)
        self.assertEqual((result.returncode, result.stdout, result.stderr), (0, self.TEXT, b""))
        self.assertEqual(self.offsets, [0, 5000, 10000, 15000])

    def test_it_terminates_when_the_server_stays_away(self):
        result = self.download(2)
        self.assertEqual((result.returncode, result.stdout), (1, self.TEXT[:10000]))
        self.assertEqual(result.stderr,
                         b"disconnected after 10000 bytes; gave up after 5 attempts\n")


class GrowingFile(unittest.TestCase):
    DATA = random.Random(1).randbytes(3 * MIB + 123)

    def setUp(self):
        self.path = Path(self.enterContext(tempfile.TemporaryDirectory()), "file")

    def test_it_grows_on_each_fault_and_loses_nothing(self):
        result = run("growing-file", self.path, input=self.DATA)
        self.assertEqual((result.returncode, result.stderr), (0, b""))
        self.assertEqual(result.stdout, b"".join(b"grew to %d MiB\n" % n for n in (1, 2, 3, 4)))
        self.assertEqual(self.path.read_bytes(), self.DATA)

    def test_it_terminates_when_the_file_cannot_grow(self):
        def limit():
            resource.setrlimit(resource.RLIMIT_FSIZE, (2 * MIB, 2 * MIB))

        result = run("growing-file", self.path, input=self.DATA, preexec_fn=limit)
        self.assertEqual(result.returncode, 1)
        self.assertIn(b"stopped after 2097152 bytes: File too large", result.stderr)
        self.assertEqual(self.path.read_bytes(), self.DATA[:2 * MIB])


class RequestLoop(unittest.TestCase):
    def test_it_answers_good_requests(self):
        result = run("request-loop", input=b"divide 12 4\nlength colour\ntriangle 4\nhello\n")
        self.assertEqual((result.returncode, result.stdout), (0, b"3\n5\n10\nunknown request\n"))

    def test_a_try_alone_catches_no_crash(self):
        result = run("request-loop", input=b"divide 12 4\nlength size\ndivide 1 1\n")
        self.assertEqual((result.returncode, result.stdout), (-signal.SIGSEGV, b"3\n"))


if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    tap.main()
