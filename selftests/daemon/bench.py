#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only
"""Times the commands that read records, on a store of one and on a full one, beside `true`."""
import json
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

BUILD = Path(__file__).resolve().parents[2] / "build"
RECORDS, PROCESSES, FRAMES, CANDIDATES, ROUNDS = 500, 32, 64, 160, 21


def fill(store: Path) -> None:
    """Copies the one real record until each limit of the store is reached."""
    seed, = store.glob("*.jsonl")
    summary, processes, details = map(json.loads, seed.read_text().splitlines())
    summary["pids"] = list(range(4000000, 4000000 + PROCESSES))
    details["stack"] = (details["stack"] * FRAMES)[:FRAMES]
    details["candidates"] = (details["candidates"] * CANDIDATES)[:CANDIDATES]
    rest = f"{json.dumps(processes * PROCESSES)}\n{json.dumps(details)}\n"
    for number in range(1, RECORDS):
        summary.update(id=f"{number:010x}", time_us=summary["time_us"] + 1)
        (store / f"{number:010x}.0.jsonl").write_text(f"{json.dumps(summary)}\n{rest}")


def median_ms(command: list, env: dict[str, str]) -> float:
    times = []
    for _ in range(ROUNDS):
        began = time.perf_counter()
        subprocess.run(command, env=env, stdout=subprocess.DEVNULL, check=True)
        times.append(time.perf_counter() - began)
    return statistics.median(times) * 1000


def main() -> None:
    commands = {"true": ["/bin/true"]}
    for words in ("list", "list --json", "info", "info --all", "status"):
        commands[f"reprieve {words}"] = [BUILD / "reprieve", *words.split()]
    with tempfile.TemporaryDirectory() as folder:
        env = {"XDG_STATE_HOME": folder, "REPRIEVE_ROOT": folder}
        subprocess.run([BUILD / "reprieve", "run", "--", BUILD / "selftests/daemon/patient"],
                       input=b"key\n", env=env, capture_output=True, check=True)
        one = {name: median_ms(command, env) for name, command in commands.items()}
        fill(Path(folder, "reprieve"))
        print(f"{'Median of ' + str(ROUNDS):24}{'1 record':>12}{f'{RECORDS} records':>14}")
        for name, command in commands.items():
            print(f"{name:24}{one[name]:9.1f} ms{median_ms(command, env):11.1f} ms")


main()
