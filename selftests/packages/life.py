#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only
"""The packages' whole life, in a guest with a clean Debian 12 root. It needs root."""
import json
import re
import shutil
import subprocess
import unittest

import tap
from machine import Machine
from session import TOP

WORK = TOP / "build/packages"
ROOT, DEBS, NEXT = WORK / "root", TOP / "build/deb", WORK / "next/build/deb"
VERSION = re.search(r"VERSION := (.*)", (TOP / "Makefile").read_text())[1]
NEXT_VERSION = f"{VERSION}.1"
PACKAGES = "reprieve reprieve-daemon reprieve-dkms libreprieve0 libreprieve-dev"
PATH = "/usr/lib/ccache:/usr/sbin:/usr/bin:/sbin:/bin"
OUR_FILES = "find / /run /dev -xdev -iname '*reprieve*' -not -path '/root/*'"


def output(*words, **options):
    return subprocess.run(words, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


def release_of(series):
    image, = ROOT.glob(f"boot/vmlinuz-{series}.*")
    return image.name.removeprefix("vmlinuz-")


def build_next_release():
    """This tree again, with a higher version and another interface to the module."""
    tree = WORK / "next"
    shutil.rmtree(tree, ignore_errors=True)
    shutil.copytree(TOP, tree, ignore=shutil.ignore_patterns("build", ".git"))
    output("sed", "-i", f"1s/({VERSION})/({NEXT_VERSION})/", tree / "debian/changelog")
    output("sed", "-i", "s/^#define REPRIEVE_INTERFACE .*/&00/", tree / "include/linux/reprieve.h")
    output("make", "-C", tree, "deb", stderr=subprocess.STDOUT)


def prime_compiler_cache(debs, version):
    """Compiles natively what DKMS is going to, which under emulation would take half an hour."""
    (ROOT / "etc/ccache.conf").write_text(
        "sloppiness = locale, include_file_ctime, include_file_mtime\ninode_cache = false\n")
    folder = f"var/lib/dkms/reprieve/{version}/build"
    for series in ("6.1", "6.12"):
        (ROOT / folder).mkdir(parents=True)
        output("sh", "-c", 'dpkg-deb --fsys-tarfile "$1" | tar -xC "$2" --strip-components=4 "$3"',
               "sh", debs / f"reprieve-dkms_{version}_all.deb", ROOT / folder,
               f"./usr/src/reprieve-{version}")
        output("/usr/sbin/chroot", ROOT, "make", "-j2", f"KERNELRELEASE={release_of(series)}", "-C",
               f"/lib/modules/{release_of(series)}/build", f"M=/{folder}",
               env={"PATH": PATH, "HOME": "/root"}, stderr=subprocess.STDOUT)
        shutil.rmtree(ROOT / "var/lib/dkms/reprieve")


def make_machine():
    prime_compiler_cache(DEBS, VERSION)
    prime_compiler_cache(NEXT, NEXT_VERSION)
    (WORK / "lib").mkdir(exist_ok=True)
    shutil.copy(TOP / "build/selftests/daemon/mean.so", WORK / "lib")
    return Machine(ROOT, {"root/this": DEBS, "root/next": NEXT, "usr/local/lib": WORK / "lib"})


class Life(unittest.TestCase):
    """The tests run in the order of their numbers, and each goes on from the last."""

    @classmethod
    def setUpClass(cls):
        build_next_release()
        cls.machine = make_machine()
        cls.addClassCleanup(cls.machine.close)
        cls.old, cls.new = release_of("6.1"), release_of("6.12")
        cls.machine.boot(cls.old)

    def sh(self, script, status=0):
        return self.machine.run(script, status)

    def install(self, folder):
        debs = " ".join(f"./{folder}/{name}_*.deb" for name in PACKAGES.split())
        return self.sh(f"apt-get install -qy -o DPkg::Path={PATH} {debs}")

    def assert_built(self, version, *releases):
        self.assertCountEqual(self.sh("dkms status 2>/dev/null").splitlines(),
                              [f"reprieve/{version}, {it}, x86_64: installed" for it in releases])

    def finding(self, check, status):
        findings = json.loads(self.sh("reprieve doctor --json", status))
        return next(found for found in findings if found["check"] == check)

    def redis_survives(self):
        pid = "systemctl show -P MainPID redis-server"
        before = self.sh(f"redis-cli SET kept yes >/dev/null; {pid}")
        self.sh("redis-cli LIST.MEAN no-such-list || :; until redis-cli PING; do sleep 1; done")
        return self.sh(f"{pid}; redis-cli GET kept").split() == [before, "yes"]

    def assert_down(self, cause):
        """The unit has failed once and for all, and says why; crashes are as they always were."""
        state = self.sh("systemctl show -P ActiveState -P ExecMainStatus reprieved")
        self.assertCountEqual(state.split(), ["69", "failed"])
        self.assertIn(cause, self.sh("journalctl --sync; journalctl -b -n 20 -u reprieved"))
        self.assertIn("not running", self.sh("reprieve status"))
        self.assertFalse(self.redis_survives())

    def test_01_dkms_builds_for_both_kernels_and_the_daemon_starts(self):
        self.assertEqual(self.sh(OUR_FILES), "")
        self.install("this")
        self.assert_built(VERSION, self.old, self.new)
        self.assertEqual(self.sh("reprieve --version"), f"reprieve {VERSION}")
        self.assertEqual(self.finding("daemon", 0)["state"], "ok")
        self.assertEqual(self.sh("modinfo -F signer reprieve"), "DKMS module signing key")
        self.assertEqual(self.sh("cat /sys/module/reprieve/taint"), "OE")

    def test_02_a_service_is_observed_and_then_survives(self):
        self.sh("""echo 'deadline = 30s' >>/etc/reprieve/reprieve.conf; reprieve reload
            printf '%s\\n' 'loadmodule /usr/local/lib/mean.so' 'crash-memcheck-enabled no' \
                >>/etc/redis/redis.conf
            mkdir /etc/systemd/system/redis-server.service.d
            printf '[Service]\\nExecPaths=/usr/local/lib\\n' \
                >/etc/systemd/system/redis-server.service.d/module.conf
            systemctl daemon-reload; systemctl restart redis-server""")
        self.assertFalse(self.redis_survives())
        self.sh("reprieve enable redis-server")
        self.assertTrue(self.redis_survives())

    def test_03_a_program_builds_against_the_library(self):
        self.assertEqual("grew to 1 MiB\ntext", self.sh("""
            gcc -o example /usr/share/doc/libreprieve-dev/examples/growing-file.c -lreprieve
            echo text | ./example copy; cat copy"""))

    def test_04_a_failed_build_fails_no_installation(self):
        source = f"/usr/src/reprieve-{VERSION}"
        self.sh(f"dkms remove reprieve/{VERSION} -k {self.new}; cp {source}/Kbuild .;"
                f"echo '$(error broken)' >{source}/Kbuild")
        for package in (f"linux-image-{self.new}", f"linux-headers-{self.new}", "reprieve-dkms"):
            self.assertIn(f"Linux {self.new} gets no module",
                          self.sh(f"INITRD=No dpkg-reconfigure {package}"))
        self.assertEqual(self.sh("dpkg --audit"), "")

    def test_05_a_kernel_that_is_installed_later_gets_the_module(self):
        self.sh(f"cp Kbuild /usr/src/reprieve-{VERSION}/;"
                f"PATH={PATH} INITRD=No dpkg-reconfigure linux-image-{self.new}")
        self.assert_built(VERSION, self.new)

    def test_06_a_boot_without_the_module_gives_a_clear_state(self):
        self.machine.boot(self.old)
        self.assert_down("the kernel module is not loaded")
        self.assertIn("dpkg-reconfigure reprieve-dkms", self.finding("module", 1)["remedy"])

    def test_07_so_does_a_kernel_that_takes_only_trusted_modules(self):
        self.machine.boot(self.new, "lockdown=integrity")
        self.assert_down("the kernel module is not loaded")
        self.assertIn("mokutil", self.finding("lockdown", 1)["remedy"])

    def test_08_the_rule_holds_under_the_other_kernel(self):
        self.machine.boot(self.new)
        self.assertTrue(self.redis_survives())

    def test_09_an_upgrade_keeps_records_and_settings_and_swaps_the_module(self):
        state = "reprieve check; reprieve list --json; cp $(modinfo -n reprieve) ."
        self.sh("until reprieve status --json | grep -q '\"idle\":true'; do sleep 1; done")
        before = self.sh(state)
        self.install("next")
        self.assert_built(NEXT_VERSION, self.old, self.new)
        self.assertEqual(self.sh("reprieve check; reprieve list --json"), before)
        self.assertIn('"verdict":"recovered"', before)
        self.assertEqual(self.finding("module", 0)["state"], "ok")
        self.assertTrue(self.redis_survives())

    def test_10_a_module_of_another_version_gives_a_clear_state(self):
        self.sh("""module=$(modinfo -n reprieve); mv $module next.ko; cp reprieve.ko* $module
            systemctl restart reprieved || mv next.ko $module""")
        self.assert_down("the kernel module is of another version")
        self.sh(self.finding("module", 1)["remedy"])
        self.assertTrue(self.redis_survives())

    def test_11_a_purge_leaves_nothing(self):
        self.sh(f"reprieve off; apt-get purge -qy {PACKAGES}")
        self.assertEqual(self.sh(OUR_FILES), "")
        self.assertEqual(self.sh("""dkms status
            grep -sl reprieve /proc/modules /proc/[0-9]*/comm /lib/modules/*/modules.dep || :"""),
                         "")
        self.sh("[ ! -e /var/lib/prometheus ]")


if __name__ == "__main__":
    tap.main()
