# SPDX-License-Identifier: GPL-2.0-only
"""What the runners of the campaign and of the real crashes have in common."""
import argparse
import os
import shlex
import subprocess
from collections.abc import Iterable, Sequence
from pathlib import Path

TOP = Path(__file__).resolve().parents[2]
REPRIEVE = TOP / "build/reprieve"
PASSED_ON = ("ranking", "strategies", "faults")


def parser_for(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        description=description, epilog="SLOW=10 in the environment stretches every deadline.")
    for name in PASSED_ON:
        parser.add_argument(f"--{name}", help="passed to `reprieve run`")
    parser.add_argument("--wrap", metavar="COMMAND", help="in place of `reprieve run --`; "
                        "empty for no protection, or for that of the module")
    parser.add_argument("--only", choices=("tuning", "aside"), help="one side of the split")
    parser.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--json", action="store_true", help="print every outcome, as JSON")
    return parser


def wrapper(options: argparse.Namespace, verbose: bool = False) -> list[str]:
    if options.wrap is not None:
        return shlex.split(options.wrap)
    settings = [f"--{name}={value}" for name in PASSED_ON if (value := getattr(options, name))]
    return [str(REPRIEVE), "run", *settings, *["--verbose"] * verbose, "--"]


def install(packages: Iterable[str]) -> None:
    subprocess.run([TOP / "scripts/need", *set(" ".join(packages).split())], check=True)


def markdown(rows: Sequence[Sequence[str]]) -> str:
    widths = [max(3, *map(len, column)) for column in zip(*rows)]
    ruled = [rows[0], ["-" * width for width in widths], *rows[1:]]
    return "\n".join("| " + " | ".join(map(str.ljust, row, widths)) + " |" for row in ruled)
