"""An example of each convention, and a way to break it, for the tests on the CPU and the GPU."""

import json
import os
import shutil
import subprocess
from typing import NamedTuple

from replay_cases import BUILD_TIMEOUT
from support import FIXTURES

CONVENTIONS = FIXTURES / "conventions"


class Example(NamedTuple):
    convention: str
    kernel: str  # this and `ref` are paths in the example's folder
    ref: str | None
    cases: list[str]
    mistake: tuple[str, str]  # a text in the kernel, and what breaks it
    verdicts: list[str]  # of the cases, with the mistake
    check: str | None = None


EXAMPLES = {
    "sol_execbench": Example(
        "sol-execbench", "solution.json", None, ["rows=4", "rows=33", "rows=256"],
        ("* norm_weight)", "* norm_weight * 1.001)"), ["correct", "wrong", "correct"],
    ),
    "flashinfer": Example(
        "flashinfer", "solutions/example_scaled_add_torch.json", None, ["n=100", "n=5000"],
        ("alpha=factor)", "alpha=factor) * (torch.arange(len(x)).to(x) < 4990)"),
        ["correct", "wrong"],
    ),
    "gpumode": Example(
        "gpumode", "submission.py", "row_max",
        ["test rows=1 width=7 seed=11", "test rows=33 width=100 seed=12",
         "benchmark rows=64 width=256 seed=13", "benchmark rows=512 width=512 seed=14"],
        (".argmax(-1))", ".argmax(-1) * (len(values) != 33))"),
        ["correct", "wrong", "correct", "correct"],
    ),
    "hard": Example(
        "command", "solution.py", "problems/01_row_scale",
        ["rows=8 width=64", "rows=33 width=100", "rows=256 width=512"],
        ("self.weight, x)", "self.weight, x) + len(x) % 2"), ["correct", "wrong", "not_run"],
    ),
    "command": Example(
        "command", "sums.py", "task", ["python verify.py"],
        ("accumulate(values)", "accumulate(values, max)"), ["wrong"], check="python verify.py",
    ),
    "program": Example("program", "on_host.cu", None, ["main"], ("i <= 10", "i < 10"), ["wrong"]),
}  # fmt: skip


def copy_of(folder, name, edits=()):
    """A copy of an example. Each edit is a file, a text in it, and what replaces that."""
    copy = folder / name
    shutil.copytree(CONVENTIONS / name, copy, dirs_exist_ok=True)
    for path, old, new in edits:
        text = (copy / path).read_text()
        assert old in text
        (copy / path).write_text(text.replace(old, new))
    return copy


def task_flags(name, root):
    example = EXAMPLES[name]
    return [
        *(["--ref", root / example.ref] if example.ref else []),
        *(["--check", example.check] if example.check else []),
    ]


def replay_example(replayer, name, *flags, edits=()):
    root = copy_of(replayer.folder, name, edits)
    kernel = root / EXAMPLES[name].kernel
    (result,) = replayer.json(
        "replay", kernel, *task_flags(name, root), *flags, status=None, timeout=BUILD_TIMEOUT
    )
    return result


def mistake_in(name):
    return [(EXAMPLES[name].kernel, *EXAMPLES[name].mistake)]


def check_passes(replayer, name, *flags):
    example, result = EXAMPLES[name], replay_example(replayer, name, *flags)
    assert (result["verdict"], result["convention"]) == ("correct", example.convention), result
    assert [(case["name"], case["verdict"]) for case in result["cases"]] == [
        (case, "correct") for case in example.cases
    ]
    return result


def check_mistake_is_named(replayer, name, *flags):
    example = EXAMPLES[name]
    result = replay_example(replayer, name, *flags, edits=mistake_in(name))
    assert result["verdict"] == "wrong", result
    assert [case["verdict"] for case in result["cases"]] == example.verdicts
    assert result["time_us"] is None
    if len(example.cases) > 1:
        index = example.verdicts.index("wrong")
        assert result["reason"].startswith(f"case {index + 1} ({example.cases[index]}): ")


def check_stored_tensors(replayer, *flags):
    """The kernel is right only if x is the stored zeros."""
    header = json.dumps({"x": {"dtype": "F32", "shape": [100], "data_offsets": [0, 400]}}).encode()
    blob = replayer.folder / "flashinfer/blob/workloads/x.safetensors"
    blob.parent.mkdir(parents=True)
    blob.write_bytes(len(header).to_bytes(8, "little") + header + bytes(400))
    stored = '{"type": "safetensors", "path": "./blob/workloads/x.safetensors", "tensor_key": "x"}'
    edits = [
        ("workloads/example_scaled_add.jsonl", '"x": {"type": "random"}', f'"x": {stored}'),
        (EXAMPLES["flashinfer"].kernel, "torch.add(x, y, alpha=factor)", "y * factor"),
    ]
    result = replay_example(replayer, "flashinfer", "--case", "1", *flags, edits=edits)
    assert result["verdict"] == "correct", result


def rerun_exported(warpback, pytorch, kernel, flags, device):
    """With no warpback in reach: not on the path, and none of its variables."""
    folder = warpback.folder / "exported"
    shutil.rmtree(folder, ignore_errors=True)
    warpback.run("export", kernel, folder, *flags)
    kept = {name: os.environ[name] for name in ("LD_LIBRARY_PATH", "PATH") if name in os.environ}
    done = subprocess.run(
        [pytorch, folder / "rerun.py", "--device", device, "--json"],
        env={**kept, "HOME": str(warpback.folder)},
        cwd="/",
        capture_output=True,
        text=True,
        timeout=BUILD_TIMEOUT,
    )
    assert done.stdout, done.stderr
    return json.loads(done.stdout)


def check_export_reruns(warpback, pytorch, name, device):
    example = EXAMPLES[name]
    for edits, verdict in (((), "correct"), (mistake_in(name), "wrong")):
        root = copy_of(warpback.folder, name, edits)
        flags = task_flags(name, root)
        result = rerun_exported(warpback, pytorch, root / example.kernel, flags, device)
        assert result["verdict"] == verdict, result
        if not edits:
            assert [case["name"] for case in result["cases"]] == example.cases
