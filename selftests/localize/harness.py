# SPDX-License-Identifier: GPL-2.0-only
"""What the localizer's tests share."""
import json
import re
import subprocess
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
TOP = HERE.parents[1]
LOCALIZE = TOP / "build/reprieve-localize"
TOY = TOP / "build/selftests/localize/toy/toy"
TOY_PROFILE = HERE / "toy/toy.profile"


def localize(*arguments, program=LOCALIZE, **options):
    return subprocess.run([program, *arguments], capture_output=True, text=True, **options)


def toy_arguments(bug, *options, test=None, profile=TOY_PROFILE, engine=TOY):
    return ["--profile", profile, "--jobs=2", *options, test or HERE / f"planted/{bug}.js", "--",
            engine, f"--bug={bug}"]


def parsed(result):
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def names(suspects):
    return [suspect["name"] for suspect in suspects]


def range_of(type):
    bounds = re.fullmatch(r"Range\((\S+), (\S+)\)(/.*)?", type or "")
    return bounds and (float(bounds[1]), float(bounds[2]))


def dumped_phases(dump):
    """For each graph in V8's dump: its name, and each node's opcode, inputs and range."""
    for phase in dump["phases"]:
        if phase["type"] != "graph":
            continue
        graph = {}
        for node in phase["data"]["nodes"]:
            graph[node["id"]] = (node["opcode"], {}, range_of(node.get("type")))
        for edge in phase["data"]["edges"]:
            graph[edge["target"]][1][edge["index"]] = edge["source"]
        yield phase["name"], graph


def replayed(model):
    """The state of the graph that is being changed, after each change."""
    nodes = {node["object"]: node for node in model["nodes"]}
    graphs = {}
    for change in model["history"]:
        node, kind, after = nodes.get(change["object"]), change["kind"], change["after"]
        if not node:
            continue
        graph = graphs.setdefault(node["graph"], {})
        state = graph.setdefault(node["id"], [None, {}, None])
        if kind in ("create", "opcode"):
            state[0] = after
        elif kind == "type":
            state[2] = range_of(after)
        elif kind == "remove":
            del state[1][change["slot"]]
        else:
            state[1][change["slot"]] = nodes[after]["id"]
        yield graph


def agrees(dumped, graph):
    return all(id in graph and graph[id][:2] == [opcode, inputs] and bounds in (None, graph[id][2])
               for id, (opcode, inputs, bounds) in dumped.items())


def model_and_dump(test, engine, function="probe"):
    """The model and V8's own --trace-turbo dump of one run."""
    with tempfile.TemporaryDirectory() as folder:
        model = parsed(localize("--model", test, "--", *engine, "--trace-turbo", cwd=folder))
        [dump] = Path(folder).glob(f"turbo-{function}*.json")
        return model, json.loads(dump.read_text(errors="replace"), strict=False)


def unmatched_phases(model, dump):
    """The dump's phases, and those that the model does not pass through in their order."""
    phases = list(dumped_phases(dump))
    waiting = list(phases)
    for graph in replayed(model):
        while waiting and agrees(waiting[0][1], graph):
            waiting.pop(0)
    return [name for name, _ in phases], [name for name, _ in waiting]
