"""Small tasks in each layout, written into a test's folder."""

import json
import re

from importing import write

CODE = "def run(x, scale):\n    return x + x\n"
DEFINITION = {
    "name": "double",
    "axes": {"n": {"type": "var"}},
    "inputs": {
        "x": {"shape": ["n"], "dtype": "float32"},
        "scale": {"shape": None, "dtype": "float32"},
    },
    "outputs": {"y": {"shape": ["n"], "dtype": "float32"}},
    "reference": "def run(x, scale):\n    return 2 * x\n",
}
INPUTS = {"x": {"type": "random"}, "scale": {"type": "scalar", "value": 0.1 + 0.2}}
WORKLOADS = [
    {"uuid": "small", "axes": {"n": 4}, "inputs": INPUTS},
    {"uuid": "large", "axes": {"n": 64}, "inputs": INPUTS},
]
TASK_YML = """\
# an example
files:
  - {"name": "submission.py", "source": "@SUBMISSION@"}
  - {"name": "utils.py", "source": "../utils.py"}
  - {"name": "reference.py", "source": "reference.py"}
tests:
  - {"size": 4, "seed": 1}
benchmarks:
  - {"size": 8, "seed": 2}
"""
GPUMODE_REFERENCE = """\
import torch

def generate_input(size, seed):
    return torch.randn(size, generator=torch.Generator().manual_seed(seed))

def ref_kernel(data):
    return 2 * data

def check_implementation(data, output):
    return torch.equal(output, 2 * data), "it is not doubled"
"""
SUBMISSION = "def custom_kernel(data):\n    return data + data\n"


def lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def wrapped(workload):
    return {"definition": "double", "workload": workload, "solution": None, "evaluation": None}


def solution(code=CODE, **members):
    return {
        "name": "mine",
        "definition": "double",
        "author": "example",
        "spec": {
            "languages": ["pytorch"],
            "entry_point": "kernel.py::run",
            "destination_passing_style": False,
        },
        "sources": [{"path": "kernel.py", "content": code}],
    } | members


def sol_folder(warpback, name, code=CODE, **members):
    write(warpback, f"{name}/definition.json", json.dumps(DEFINITION | members, indent=2))
    write(warpback, f"{name}/workload.jsonl", lines(WORKLOADS))
    return write(warpback, f"{name}/solution.json", json.dumps(solution(code), indent=2)).parent


def gpumode_folder(warpback, name):
    folder = write(warpback, f"{name}/task.yml", TASK_YML).parent
    (folder / "reference.py").write_text(GPUMODE_REFERENCE)
    (folder.parent / "utils.py").write_text(f"# of {folder.parent.name}\n")
    return folder


def files_in(bundle):
    """The files of a packed text, in order."""
    parts = re.split(r"^=== file (\S+) ===\n", bundle, flags=re.M)
    return {path: text[:-1] for path, text in zip(parts[1::2], parts[2::2], strict=True)}
