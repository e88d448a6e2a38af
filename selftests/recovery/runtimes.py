#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only
"""Under each profile, a fault becomes an ordinary error of that language, which names it."""
import signal

import tap
from session import TOP, Case, python, run

PLUGIN = TOP / "build/selftests/recovery/plugin.so"
NULL = "reprieve: null pointer access"


class Runtimes(Case):
    def catches(self, command, error=NULL, **options):
        result = self.complete(run(command, "--strategies=profile"), **options)
        self.assertEqual((result.stdout, result.returncode), (f"caught {error}\n42\n", 0),
                         result.stderr)

    def test_cpython_while_another_thread_has_the_lock(self):
        self.catches(python("""
            threading.Thread(target=lambda: all(True for _ in iter(int, 1)), daemon=True).start()
            try:
                libc.strlen(None)
            except RuntimeError as error:
                say("caught", error)
            say(42)
        """))

    def test_cpython_ends_a_script_with_a_traceback(self):
        result = self.complete(run(python("ctypes.string_at(0); say('done')")))
        self.assertEqual((result.stdout, result.returncode), ("", 1))
        self.assertIn(f"RuntimeError: {NULL}", result.stderr)

    def test_cpython_after_a_fault_in_the_frame_of_its_evaluator(self):
        lines = """import dis
            names = "RESUME", "PUSH_NULL", "POP_TOP", "LOAD_CONST", "RETURN_VALUE"
            code = bytes(byte for name in names for byte in (dis.opmap[name], 0))
            broken = lambda: None
            broken.__code__ = broken.__code__.replace(co_code=code)
            broken()
            print(6 * 7)
            broken()
            print(sorted([3, 1, 2], key=lambda n: -n))
        """
        result = self.complete(run(["/usr/bin/python3", "-qi"], "--strategies=profile"),
                               input="".join(line.strip() + "\n" for line in lines.splitlines()))
        self.assertEqual(result.stdout, "42\n[3, 2, 1]\n", result.stderr)
        self.assertEqual(result.stderr.count(f"RuntimeError: {NULL}"), 2, result.stderr)

    def test_lua(self):
        result = self.complete(run(["lua5.4", "-i"], "--strategies=profile"),
                               input=f"package.loadlib('{PLUGIN}', 'crash')()\nprint(6 * 7)\n")
        self.assertIn(NULL + "\nstack traceback", result.stderr)
        self.assertIn("42\n", result.stdout)

    def test_perl(self):
        self.catches(["perl", "-le", """
            eval { my $text = unpack "p", pack "J", 8 };
            print "caught ", $@ =~ s/ at .*//sr;
            print 42"""])

    def test_ruby(self):
        self.catches(["ruby", "-rfiddle", "-e", f"""
            crash = Fiddle::Function.new(Fiddle.dlopen('{PLUGIN}')['crash'], [], Fiddle::TYPE_INT)
            begin crash.call; rescue RuntimeError => error; puts "caught #{{error.message}}" end
            puts 42"""])

    def test_php(self):
        self.catches(["php", "-r", """
            try { FFI::cdef("int atoi(const char *);")->atoi(null); }
            catch (Error $error) { echo "caught ", $error->getMessage(), "\\n"; }
            echo 42, "\\n";"""])


class OperatorsProfiles(Case):
    def with_profile(self, text):
        folder = self.folder / "etc/reprieve/profiles"
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "cpython.conf").write_bytes(text)
        self.env["REPRIEVE_ROOT"] = str(self.folder)
        return self.complete(run(python("ctypes.string_at(0)"), "--strategies=profile"))

    def test_one_replaces_ours(self):
        result = self.with_profile(b"\xef\xbb\xbfSymbol = PyErr_SetString\r\n[Way]\r\n"
                                   b'call = PyErr_SetString *PyExc_KeyError "($message)"\r\n'
                                   b"then = fails\r\n")
        self.assertIn(f"KeyError: '({NULL})'", result.stderr)

    def test_one_may_forbid(self):
        for flags, status in [(b"Py_DebugFlag", 1),
                              (b"Py_DebugFlag Py_IsolatedFlag", -signal.SIGSEGV)]:
            result = self.with_profile(b"symbol = PyErr_SetString\ncritical = %s\n[way]\n"
                                       b"call = PyErr_SetString *PyExc_KeyError $message\n"
                                       b"then = fails\n" % flags)
            self.assertEqual(result.returncode, status)

    def test_a_bad_one_is_named_and_left_out(self):
        result = self.with_profile(b"symbol = PyErr_SetString\n[wya]\n")
        self.assertRegex(result.stderr, r"cpython.conf:2: .*way.*left out")
        self.assertIn(f"RuntimeError: {NULL}", result.stderr)


tap.main()
