# SPDX-License-Identifier: GPL-2.0-only
"""A FUSE server whose one file can be opened and mapped, and is never read. For the guest."""
import ctypes
import errno
import multiprocessing
import os
import struct
import subprocess

LOOKUP, GETATTR, OPEN, READ, INIT, INTERRUPT = 1, 3, 14, 15, 26, 36
FOR_EVER = 86400
ATTRIBUTES = struct.pack("6Q10I", 2, 1 << 20, *[0] * 7, 0o100755, 1, *[0] * 5)
ANSWERS = {
    INIT: struct.pack("4I2H2I32x", 7, 31, 1 << 17, 1, 0, 0, 4096, 0),
    LOOKUP: struct.pack("4Q8x", 2, 0, FOR_EVER, FOR_EVER) + ATTRIBUTES,
    GETATTR: struct.pack("Q8x", FOR_EVER) + ATTRIBUTES,
    OPEN: bytes(16),
}


def serve(device):
    while True:
        opcode, unique = struct.unpack_from("4xIQ", os.read(device, 1 << 20))
        if opcode not in (READ, INTERRUPT):
            body = ANSWERS.get(opcode, b"")
            error = 0 if body else -errno.ENOSYS
            os.write(device, struct.pack("IiQ", 16 + len(body), error, unique) + body)


class StalledFiles:
    def __init__(self, folder):
        self.folder = folder
        folder.mkdir()
        subprocess.run(["modprobe", "fuse"], check=True)
        device = os.open("/dev/fuse", os.O_RDWR)
        options = f"fd={device},rootmode=40755,user_id=0,group_id=0,allow_other"
        assert not ctypes.CDLL(None).mount(b"stalled", bytes(folder), b"fuse", 0, options.encode())
        self.server = multiprocessing.Process(target=serve, args=(device,))
        self.server.start()
        os.close(device)

    def close(self):
        self.server.kill()
        self.server.join()
        subprocess.run(["umount", "--lazy", "--no-canonicalize", self.folder], check=True)
