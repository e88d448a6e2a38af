# SPDX-License-Identifier: GPL-2.0-only
"""The rows of the Markdown table, each printed as soon as it is known."""
from workloads import Command, interleaved, victim_time

HEADER = ("| What | Measured | Baseline | Ratio | Target | Met |\n"
          "| --- | --- | --- | --- | --- | --- |")


def span(seconds: float) -> str:
    return f"{seconds:.3g} s" if seconds >= 0.9995 else f"{seconds * 1e3:.3g} ms"


def row(*cells: str, met: bool | None) -> None:
    print("|", " | ".join([*cells, {True: "yes", False: "**no**", None: ""}[met]]), "|", flush=True)


def multiple(what: str, measured: float, baseline: float, of: str, most: float) -> None:
    def times(ratio: float) -> str:
        return f"1/{1 / ratio:.0f}" if ratio < 0.2 else f"{ratio:.3g}"

    row(what, span(measured), f"{span(baseline)}, {of}", times(measured / baseline), times(most),
        met=measured <= most * baseline)


def overhead(what: str, measured: float, baseline: float, most: float | None) -> None:
    extra = measured / baseline - 1
    row(what, span(measured), f"{span(baseline)}, unprotected", f"{extra:+.1%}",
        "" if most is None else f"{most:.0%}", met=None if most is None else extra <= most)


def scaling(backend: str, prefix: Command, rounds: int) -> None:
    """Ten times the size may cost ten times as much."""
    for what, size, measure in (
        ("overflow of an 8 MiB stack", 8 << 20, lambda n: victim_time(prefix, "total", "stack", n)),
        ("2,000 mappings", 2000, lambda n: victim_time(prefix, f"mappings {n}", "null")),
        ("500 threads", 500, lambda n: victim_time(prefix, f"threads {n}", "null")),
    ):
        whole, tenth = interleaved(rounds, lambda: measure(size), lambda: measure(size // 10))
        multiple(f"{backend}: {what}", whole, tenth, "a tenth of that", 10)
