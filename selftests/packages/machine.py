# SPDX-License-Identifier: GPL-2.0-only
"""A QEMU guest with a disk of its own and no network, and a shell in it."""
import base64
import shutil
import subprocess
import tempfile
from pathlib import Path

# Takes a command a line, in base64, and ends the output of each with EOT and its status.
SHELL = r"""#!/bin/bash
exec </dev/ttyS1 >/dev/ttyS1 2>&1
stty raw -echo
printf '\4%d\n' 0
while read -r line; do
    (cd /root && bash -eo pipefail -c "$(base64 -d <<<"$line")" </dev/null 2>&1) | cat
    printf '\4%d\n' "${PIPESTATUS[0]}"
done
"""
UNIT = """[Service]
Type=idle
IgnoreSIGPIPE=no
Environment=HOME=/root DEBIAN_FRONTEND=noninteractive
ExecStart=/usr/local/sbin/serial-shell
"""
# Emulation is slow, and the host may be busy.
OPTIONS = ("root=/dev/vda rw console=ttyS0 quiet panic=-1 oops=panic panic_on_warn=1"
           " mitigations=off cryptomgr.notests no_timer_check tsc=reliable nosoftlockup"
           " systemd.wants=serial-shell.service systemd.mask=serial-getty@ttyS0.service")
BOOT_SECONDS = 7200


def write(path, text, mode=0o644):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(mode)


class Machine:
    def __init__(self, root, files):
        """The disk gets a copy of the folder `root`, and in it `files`: {place: source}."""
        self.root, self.qemu = root, None
        self.scratch = tempfile.TemporaryDirectory(dir=root.parent)
        self.disk, self.console = (Path(self.scratch.name, name) for name in ("disk", "console"))
        copy = Path(self.scratch.name, "root")
        subprocess.run(["cp", "-al", root, copy], check=True)
        write(copy / "usr/local/sbin/serial-shell", SHELL, 0o755)
        write(copy / "etc/systemd/system/serial-shell.service", UNIT)
        write(copy / "etc/systemd/system.conf.d/slow.conf",
              "[Manager]\nDefaultTimeoutStartSec=600\n")
        for place, source in files.items():
            shutil.copytree(source, copy / place, dirs_exist_ok=True)
        subprocess.run(["/sbin/mke2fs", "-qt", "ext4", "-d", copy, self.disk, "3G"], check=True,
                       stdout=subprocess.DEVNULL)
        shutil.rmtree(copy)

    def boot(self, release, options=""):
        if self.qemu:
            self.run("mount -o remount,ro / || sync")
            self.halt()
        self.qemu = subprocess.Popen(
            ["timeout", str(BOOT_SECONDS), "qemu-system-x86_64", "-nodefaults", "-nic", "none",
             "-display", "none", "-no-reboot", "-accel", "tcg", "-smp", "2", "-m", "2G",
             "-cpu", "Nehalem,+rdrand,+smep,+smap,+xsave,+xsaveopt,+fsgsbase",
             "-serial", f"file:{self.console}", "-serial", "stdio",
             "-drive", f"file={self.disk},format=raw,if=virtio,cache=unsafe",
             "-kernel", self.root / f"boot/vmlinuz-{release}",
             "-initrd", self.root / f"boot/initrd.img-{release}",
             "-append", f"{OPTIONS} {options}"], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.answer()
        self.run("systemctl is-system-running --wait || :")

    def answer(self):
        text = b""
        while b"\4" not in text:
            line = self.qemu.stdout.readline()
            assert line, f"the guest has ended after {text}:\n{self.console.read_text()[-4000:]}"
            text += line
        output, status = text.rsplit(b"\4", 1)
        return int(status), output.decode(errors="replace").strip()

    def run(self, script, status=0):
        """The output and errors of a bash script, which must end with `status`."""
        self.qemu.stdin.write(base64.b64encode(script.encode()) + b"\n")
        self.qemu.stdin.flush()
        ended, output = self.answer()
        assert ended == status, f"`{script}` ended with {ended}:\n{output}"
        return output

    def halt(self):
        self.qemu.terminate()
        self.qemu.communicate()

    def close(self):
        if self.qemu:
            self.halt()
        self.scratch.cleanup()
