"""Sets the inputs and weights of every task in a benchmark beside the host's. Needs a GPU.

Usage: draws.py SUPPORT KERNEL TASK...   as tests/drawing/checks.py; prints a line of JSON a task.
Where they are drawn is seen at full size. Values are compared with the inputs shrunk.
"""

import json
import sys
from pathlib import Path

import torch

sys.path.insert(0, str(Path(__file__).parents[1] / "drawing"))

from checks import Drawer, compare, move, weights_of  # noqa: E402

MOST_COMPARED = 1 << 25


def shrink(task, elements):
    """Halves the sizes that get_inputs names, the largest first."""
    names = [name for name in task["get_inputs"].__code__.co_names if type(task.get(name)) is int]
    while names and elements > MOST_COMPARED and task[name := max(names, key=task.get)] > 1:
        task[name] //= 2
        elements //= 2


def examine(path):
    task = {}
    exec(Path(path).read_text(), task)

    def inputs(to):
        return [to(each) for each in task["get_inputs"]() if isinstance(each, torch.Tensor)]

    def weights(to):
        return weights_of(task["Model"](*task["get_init_inputs"]()), to)

    places = compare(weights, Drawer(), "weights")
    drawer = Drawer()
    shrink(task, sum(each.numel() for each in drawer.inputs(lambda: inputs(move))))
    compare(inputs, Drawer())
    return {"inputs": sorted(drawer.places), "weights": sorted(places)}


for path in sys.argv[3:]:
    try:
        outcome = examine(path)
    except Exception as error:
        outcome = {"error": repr(error)}
    torch.cuda.empty_cache()
    print(json.dumps({"task": path, **outcome}), flush=True)
