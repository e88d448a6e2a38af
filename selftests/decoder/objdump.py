#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only
"""Our A64 decoder beside binutils', on Debian's own programs and on random words."""
import collections
import random
import re
import subprocess
import tempfile
import unittest

import tap
from session import TOP

OBJDUMP = "aarch64-linux-gnu-objdump"
PROGRAMS = ("usr/lib/aarch64-linux-gnu/libc.so.6", "usr/lib/aarch64-linux-gnu/libm.so.6",
            "usr/bin/python3.11")
HEADER = (TOP / "userspace/arch/insn.h").read_text()
OPS, CONDITIONS, KINDS = (re.findall(rf"^\t{prefix}_(\w+),", HEADER, re.M)
                          for prefix in ("OP", "CONDITION", "OPERAND"))
SP, WORD = 31, (1 << 64) - 1

Operand = collections.namedtuple("Operand", "kind size reg index scale value")
Insn = collections.namedtuple("Insn", "op reads writes advance condition negated sets_flags stores "
                                      "exchanges to left source second")

ATOMIC = r"(add|clr|eor|set|[su]m(ax|in))(a|al|l)?[bh]?"
# Block copies, and stores of tags and of 64 bytes, whose registers the decoder knows only roughly.
INEXACT = "cpy[fpme].*|set[gpme].*|(ld|st)64b.*|stz?2?g"
FLOW = {"bl|blra?[ab]?z?": "CALL", "b|bra?[ab]?z?": "JUMP", r"bc?\..*|[ct]bn?z": "BRANCH",
        "ret(a[ab])?": "RETURN", "svc": "SYSCALL"}
SIMPLE = {"add": "ADD", "sub": "SUB", "and": "AND", "orr": "OR", "eor": "XOR", "lsl": "SHL",
          "lsr": "SHR", "asr": "SAR", "neg": "NEG", "mvn": "NOT", "cmp": "COMPARE", "tst": "TEST",
          "ccmp": "COMPARE", "mov": "MOVE", "adr": "MOVE", "adrp": "MOVE", "csel": "SELECT",
          "cset": "SELECT", "csetm": "SELECT", "sxtw": "MOVE_SIGNED", "nop": "NOP"}
HOLDS = {"eq": "EQUAL", "cc": "BELOW", "ls": "BELOW_EQUAL", "mi": "NEGATIVE", "lt": "LESS",
         "le": "LESS_EQUAL"}
FAILS = dict(zip(("ne", "cs", "hi", "pl", "ge", "gt"), HOLDS.values()))


def number(word):
    """Of the general register that objdump names so, or None."""
    if word in ("sp", "wsp"):
        return SP
    return int(word[1:]) if re.fullmatch(r"[xw]\d+", word) else None


class Text:
    """A line of objdump's."""

    def __init__(self, line):
        at, word, text = line.split("\t", 2)
        self.at, self.word = at.strip(" :"), word.strip()
        self.text = re.sub(r"\s*(//.*|<.*>)", "", text).replace("\t", " ")
        self.name, _, rest = self.text.partition(" ")
        address = re.search(r"(?<=, )\[(.*)\](!?)(?:, (.*))?$", rest)
        self.inside = address[1].split(", ") if address else []
        self.before, self.after = (address[2], address[3]) if address else ("", None)
        self.operands = (rest[:address.start() - 2] if address else rest).split(", ")

    def named(self, pattern):
        return re.fullmatch(pattern, self.name)

    def registers(self):
        """Those that it reads, and those that it writes."""
        listed = [number(word) for word in self.operands]
        if self.named(f"(ld{ATOMIC}|swp.*)"):
            outputs = [1]
        elif self.named("ld.*p(sw)?|casp.*"):
            outputs = [0, 1]
        elif self.named(r"st(?!l?x[rp]).*|c?cm[pn]|tst|[ct]bn?z|bl?ra?[ab]?z?|ret|setf.*|rmif"):
            outputs = []
        else:
            outputs = [0]
        updates = self.named(r"movk|bf(i|c|xil)|cas.*|(pac|aut)[id]z?[ab]|xpac[id]")
        reads = {n for i, n in enumerate(listed) if i not in outputs or updates}
        writes = {listed[i] for i in outputs}
        if self.before or self.after:
            reads.add(number(self.after or ""))
            writes.add(number(self.inside[0]))
        writes |= {30} if self.named("bl|blr.*") else {0} if self.name == "svc" else set()
        return reads - {None}, writes - {None}


def members(mask):
    return {n for n in range(SP + 1) if mask >> n & 1}


def parse(line):
    if not line:
        return None
    n = list(map(int, line.split()))
    operands = (Operand(KINDS[n[i]], *n[i + 1:i + 6]) for i in range(9, len(n), 6))
    return Insn(OPS[n[0]], members(n[1]), members(n[2]), n[3], CONDITIONS[n[4]], *n[5:9], *operands)


def decode(*arguments):
    """Each different word that objdump knows, with our reading of it."""
    listing = subprocess.run([OBJDUMP, *arguments], capture_output=True, text=True, check=True)
    lines = {line.split("\t")[1]: line for line in listing.stdout.splitlines()
             if line.count("\t") > 1 and ".inst" not in line}
    texts = [Text(line) for line in lines.values()]
    ours = subprocess.run([TOP / "build/decoder/describe"], stdout=subprocess.PIPE, text=True,
                          input="".join(f"{t.at} {t.word}\n" for t in texts), check=True)
    return zip(texts, map(parse, ours.stdout.splitlines()))


def check_flow(text, insn):
    expected = next((op for pattern, op in FLOW.items() if text.named(pattern)), None)
    if expected:
        yield "op", insn.op == expected
    else:
        yield "op", insn.op not in FLOW.values()
    if text.named(r"bl?|b\..*|[ct]bn?z"):
        yield "target", insn.to.value & WORD == int(text.operands[-1], 16)
    if text.named("tbn?z"):
        bit, zero = int(text.operands[1][1:]), text.name == "tbz"
        on_sign = (insn.condition, insn.negated, insn.left.size * 8 - 1) == ("NEGATIVE", zero, bit)
        on_mask = (insn.condition, insn.negated, insn.source.value) == ("EQUAL", not zero, 1 << bit)
        yield "bit", on_sign or on_mask or not insn.reads
    if text.named(r"b\..*|csel|ccmp"):
        code = text.name[2:] if "." in text.name else text.operands[-1]
        yield "condition", insn.condition == {**HOLDS, **FAILS}.get(code, "UNKNOWN")
        yield "negation", code not in {**HOLDS, **FAILS} or insn.negated == (code in FAILS)


def check_memory(text, insn):
    if not text.named(r"(ld|st)(u?r(s?[bhw])?|p)") or not text.inside or text.text[4] in "zp":
        return
    memory, data = (insn.to, insn.source) if insn.stores else (insn.source, insn.to)
    offset = text.inside[1] if len(text.inside) > 1 else "#0"
    letter = text.name[-1] if text.name[-1] in "bhw" else text.operands[0][0]
    yield "direction", insn.stores == text.name.startswith("st")
    yield "sign", insn.op == ("MOVE_SIGNED" if text.named("ldu?rs.") else "MOVE")
    yield "size", memory.size == dict(b=1, h=2, w=4, s=4, x=8, d=8, q=16)[letter]
    yield "base", (memory.kind, memory.reg) == ("MEMORY", number(text.inside[0]))
    yield "advance", insn.advance == int((text.after or (offset if text.before else "#0"))[1:])
    if offset[0] == "#":
        yield "offset", (memory.index, memory.value) == (-1, int(offset[1:]))
    elif offset[1:] != "zr":
        shift = text.inside[-1].partition("#")[2]
        yield "index", (memory.index, memory.scale) == (number(offset), 1 << int(shift or 0))
    for operand, word in zip((data, insn.second), text.operands):
        yield "data", number(word) in (None, operand.reg)


def check_arithmetic(text, insn):
    words = text.operands
    if text.name not in SIMPLE or not all(re.fullmatch(r"#?-?[xw]?\w*", w) for w in words):
        return
    if text.name != "nop" and number(words[0]) is None:
        return
    if insn.op == "OTHER":
        yield "op", text.named("ls[lr]|asr") and words[2][0] != "#" or words[-1].startswith(
            ("sxt", "uxt", "v", "al", "nv"))
        return
    yield "op", insn.op == ("MOVE" if text.name == "orr" and words[1][1:] == "zr" else
                            SIMPLE[text.name])
    last = words[1] if text.name == "ccmp" else words[-1]
    if last.startswith("#") or text.named("adrp?"):
        value = int(last[1:], 0) if last.startswith("#") else int(last, 16)
        yield "constant", (insn.source.value - value) % (1 << 8 * insn.to.size) == 0
    if text.named("add|sub|and|orr|eor"):
        yield "inputs", all(number(word) in (None, operand.reg)
                            for word, operand in zip(words[1:], (insn.left, insn.source)))
    if text.name == "csel":
        yield "inputs", all(number(word) in (None, operand.reg)
                            for word, operand in zip(words[1:], (insn.source, insn.left)))


def check_effects(text, insn):
    if text.named(INEXACT):
        return
    reads, writes = text.registers()
    yield "writes", insn.writes == writes
    yield "exchanges", insn.exchanges == bool(text.named("cas.*|swp.*|(ld|st)(add|clr|eor|set).*"))
    # Of SVE's inputs and flags the decoder knows only which may be.
    if int(text.word, 16) >> 25 & 15 != 2:
        yield "reads", insn.reads == reads or insn.op in ("RETURN", "NOP")
        yield "flags", insn.sets_flags == bool(text.named(
            "(add|sub|and|bic|neg|adc|sbc|ngc|subp)s|c?cm[pn]|cmpp|tst|fc?cmpe?|setf.*|rmif|msr"
        )) or text.name == "msr"


class Decoder(unittest.TestCase):
    def agrees(self, pairs, least):
        wrong, count = {}, 0
        for count, (text, insn) in enumerate(pairs, 1):
            if not insn:
                wrong[text.name, "decoded"] = f"{text.word} {text.text}"
                continue
            for check in check_flow, check_memory, check_arithmetic, check_effects:
                for what, good in check(text, insn):
                    if not good:
                        wrong[text.name, what] = f"{text.word} {text.text}"
        print(f"# {count} different instructions")
        self.assertFalse(len(wrong), "\n".join(
            f"{what}: {line}" for (_, what), line in wrong.items()))
        self.assertGreater(count, least)

    def test_debians_programs(self):
        root = subprocess.run([TOP / "scripts/debian-root", "arm64"], stdout=subprocess.PIPE,
                              text=True, check=True).stdout.strip()
        self.agrees(decode("-d", *(f"{root}/{path}" for path in PROGRAMS)), 100000)

    def test_random_words(self):
        with tempfile.NamedTemporaryFile() as file:
            file.write(random.Random(9).randbytes(4 * 150000))
            file.flush()
            pairs = decode("-D", "-b", "binary", "-m", "aarch64", file.name)
        # SME is not decoded.
        self.agrees(((text, insn) for text, insn in pairs if int(text.word, 16) >> 25 & 15), 30000)


tap.main()
