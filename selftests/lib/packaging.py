#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only
"""Installs libreprieve, and builds programs against it as its users would."""
import os
import re
import struct
import subprocess
import tempfile
import unittest
from pathlib import Path

import tap

PROGRAM = """
#include <reprieve.h>
#include <stdio.h>

/* Names that the library uses inside. */
int terminate, pool_run;

static const struct reprieve_retry twice = REPRIEVE_RETRY(2, 1, 1);

static const struct reprieve_strategy *handler(const struct reprieve_error *error, void *args)
{
    return &twice.strategy;
}

static void cleanup(int *unused)
{
    printf("cleanup, ");
}

static void body(void *object)
{
    int guard __attribute__((cleanup(cleanup), unused)) = 0;

    reprieve_raise(object, "full");
}

int main(void)
{
    struct reprieve_error error;

    if (reprieve_bind(NULL, "full", handler, NULL) || !reprieve_try(body, NULL, &error))
        return 1;
    printf("%s %u", error.name, error.attempt);
    return 0;
}
"""

# It never names reprieve_crashed(). It calls the address that it is given, less that of its header.
CALLER = """
#include <reprieve.h>
#include <stdio.h>
#include <stdlib.h>

extern char __ehdr_start[];

static void body(void *offset)
{
    ((void (*)(const char *))(__ehdr_start + atol(offset)))("found");
}

int main(int argc, char **argv)
{
    struct reprieve_error error;

    if (reprieve_try(body, argv[1], &error))
        printf("%s: %s", error.name, error.message);
    return 0;
}
"""

LOADER = """
import ctypes, _ctypes, sys, time
library = ctypes.CDLL(sys.argv[1])
answer = ctypes.addressof(ctypes.c_void_p.in_dll(library, "reprieve_continue"))
handler = ctypes.CFUNCTYPE(*[ctypes.c_void_p] * 3)(lambda error, args: print("handled") or answer)
library.reprieve_bind(None, b"name", handler, None)
library.reprieve_raise(None, b"name")
_ctypes.dlclose(library._handle)
time.sleep(1.2)  # until the pool's threads have woken
"""


def output(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


def noted_offset(path):
    """From the ELF header in memory to the function in the note, by program headers alone."""
    image = Path(path).read_bytes()
    start, count = struct.unpack_from("<Q16xH", image, 32)
    segments = [struct.unpack_from("<I4xQQ8xQ", image, start + 56 * n) for n in range(count)]
    base = min(address for kind, _, address, _ in segments if kind == 1)
    header = struct.pack("<III12s", 9, 4, 1, b"reprieve")
    for kind, offset, address, size in segments:
        found = image.find(header, offset, offset + size)
        if kind == 4 and found >= 0:
            descriptor = found + len(header)
            distance, = struct.unpack_from("<i", image, descriptor)
            return address + descriptor - offset + distance - base
    raise AssertionError(f"{path} has no note")


class Installed(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.root = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cls.prefix = cls.root / "opt/r"
        cls.shared = cls.prefix / "lib/libreprieve.so"
        os.environ.pop("MAKEFLAGS", None)
        output("make", "install-lib", f"DESTDIR={cls.root}", "PREFIX=/opt/r")
        os.environ.update(PKG_CONFIG_PATH=f"{cls.prefix}/lib/pkgconfig",
                          PKG_CONFIG_SYSROOT_DIR=str(cls.root),
                          LD_LIBRARY_PATH=f"{cls.prefix}/lib")
        header = (cls.prefix / "include/reprieve.h").read_text()
        declarations = re.sub(r"(?s)/\*.*?\*/", "", header)
        cls.api = set(re.findall(r"(?<!struct )(?<!enum )\b(reprieve_\w+)[(,;]", declarations))
        cls.api.remove("reprieve_handler")

    def build(self, source, *compiler, static=False):
        flags = output("pkg-config", "--cflags", "--libs", *["--static"] * static, "reprieve")
        flags = flags.replace("-lreprieve", "-l:libreprieve.a") if static else flags
        program = self.root / "program"
        output(*compiler, "-Wall", "-Werror", "-o", program, "-", *flags.split(), input=source)
        self.assertEqual("libreprieve.so.0" in output("readelf", "-d", program), not static)
        return program

    def test_programs_in_c_and_cxx_build_with_pkg_config(self):
        for compiler in ("gcc -xc -std=c99 -pedantic", "g++ -xc++ -std=c++98 -pedantic",
                         "clang++ -xc++ -std=c++20"):
            for static in (False, True):
                with self.subTest(compiler=compiler, static=static):
                    program = self.build(PROGRAM, *compiler.split(), static=static)
                    self.assertEqual(output(program), "cleanup, full 2")

    def test_exactly_the_header_is_exported_with_versions(self):
        symbols = output("nm", "-Dj", "--defined-only", self.shared).split()
        self.assertEqual(set(symbols) - {"REPRIEVE_0.1"},
                         {f"{name}@@REPRIEVE_0.1" for name in self.api})

    def test_the_manual_covers_the_header(self):
        for name in self.api:
            self.assertIn(name, (self.prefix / f"share/man/man3/{name}.3").read_text())

    def test_it_can_be_loaded_and_closed_at_run_time(self):
        self.assertEqual(output("/usr/bin/python3", "-c", LOADER, self.shared), "handled\n")

    def test_the_shared_librarys_note_agrees_with_its_symbol(self):
        address = re.search(r"(\w+) T reprieve_crashed", output("nm", "-D", self.shared))[1]
        self.assertEqual(noted_offset(self.shared), int(address, 16))

    def test_the_note_survives_static_linking_and_stripping(self):
        for link in ("-pie", "-no-pie", "-static", "-static-pie", "-fuse-ld=gold", "-flto"):
            with self.subTest(link=link):
                program = self.build(CALLER, "gcc", "-xc", "-O2", "-Wl,--gc-sections", link,
                                     static=True)
                output("strip", "--strip-all", program)
                self.assertNotIn(b"reprieve_crashed", program.read_bytes())
                self.assertEqual(output(program, str(noted_offset(program))), "crash: found")


if __name__ == "__main__":
    tap.main()
