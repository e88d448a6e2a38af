#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only
"""`reprieve run` on a bare Debian 12, from its package and from a fresh clone. It needs root."""
import shutil
import subprocess
import unittest

import tap
from localize.harness import HERE, TOY, TOY_PROFILE
from session import TOP

WORK = TOP / "build/packages"
PATIENT = TOP / "build/selftests/daemon/patient"
CLONE = "git clone -q file:///srv/reprieve.git /clone && make -sC /clone {} && rm -r /clone /srv/*"


class Bare(unittest.TestCase):
    def make_root(self, *packages):
        self.root = WORK / "bare"
        shutil.rmtree(self.root, ignore_errors=True)
        self.addCleanup(shutil.rmtree, self.root)
        subprocess.run([TOP / "selftests/packages/make-root", self.root,
                        *(f"--include={package}" for package in packages)], check=True)
        shutil.copy(PATIENT, self.root)

    def sh(self, script):
        """The mounts end with the command."""
        done = subprocess.run(
            ["unshare", "--mount", "--pid", "--fork", f"--root={self.root}", "--mount-proc", "--",
             "sh", "-ec", script], capture_output=True, text=True,
            env={"PATH": "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin", "HOME": "/root"})
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        return done.stdout + done.stderr

    def install_from_clone(self, target):
        self.make_root("git", "make")
        subprocess.run(["git", "clone", "-q", "--bare", TOP, self.root / "srv/reprieve.git"],
                       check=True)
        self.sh(CLONE.format(target))

    def install_packages(self, *names):
        self.make_root()
        for name in names:
            shutil.copy(*TOP.glob(f"build/deb/{name}_*.deb"), self.root / "tmp")
        self.sh("apt-get update && apt-get install -y /tmp/*.deb")

    def assert_recovers(self):
        self.assertIn("patient: the command failed", self.sh(
            "echo key | setpriv --reuid=65534 env HOME=/tmp reprieve run --deadline=10s /patient"))
        self.assertIn("recovered", self.sh("HOME=/tmp reprieve list"))
        self.assertNotRegex(self.sh("dpkg-query -W"), "linux-headers|qemu|dkms")

    def test_the_packages_are_lintian_clean(self):
        subprocess.run(["lintian", "--allow-root", "--fail-on", "error,warning",
                        *TOP.glob("build/deb/*.changes")], check=True)

    def test_the_tools_package_alone(self):
        self.install_packages("reprieve")
        self.assert_recovers()

    def test_the_localizer_package(self):
        self.install_packages("reprieve", "reprieve-localize")
        for file in (TOY, TOY_PROFILE, HERE / "planted/rewrite.js"):
            shutil.copy(file, self.root)
        self.assertIn("Functions", self.sh(
            "reprieve localize --profile /toy.profile /rewrite.js -- /toy --bug=rewrite"))

    def test_make_install_tools(self):
        self.install_from_clone("install-tools")
        self.assert_recovers()

    def test_make_install(self):
        self.install_from_clone("install")
        self.assert_recovers()
        self.sh("reprieved --version; reprieve check; reprieve localize --help;"
                "ls /lib/modules/*/updates/reprieve.ko; pkg-config --exists reprieve")


tap.main()
