"""Each failure's cause, and the decisions that rest on it."""

import re

from replay_cases import KERNELS, write_candidates
from support import ROOT
from sweeps import PATIENCE_S, REFERENCE, add_sweep, batch, candidate, stored


def raising(message):
    return candidate(f"raise RuntimeError({message!r})")


def test_each_failure_names_its_cause(replayer):
    private = replayer.folder / "private.txt"
    private.write_text("outside the sandbox")
    cases = {
        "right": (candidate(), "correct", None),
        "values": (candidate("return x"), "wrong", "wrong_values"),
        "form": (candidate("return x.T"), "wrong", "wrong_form"),
        "nan": (candidate("return x * float('nan')"), "wrong", "not_finite"),
        "syntax": (candidate("return ("), "compile_error", "import_error"),
        "empty": ("import torch", "compile_error", "no_entry_point"),
        "raises": (raising("no"), "runtime_error", "exception"),
        "aborts": (candidate("os.abort()"), "runtime_error", "crash"),
        "exits": (candidate("os._exit(0)"), "runtime_error", "early_exit"),
        "spies": (candidate(f"open({str(private)!r})"), "not_run", "sandbox_refusal"),
        "tires": (
            candidate("self.n = getattr(self, 'n', 0) + 1; assert self.n < 7; return x + x"),
            "runtime_error",
            "fails_when_timed",
        ),
        "killed": (candidate("os.kill(os.getpid(), 9)"), "not_run", "killed"),
        "lacks": ("import no_such_package", "not_run", "missing_package"),
        "on_gpu": ("import triton\n@triton.jit\ndef f(): pass", "not_run", "gpu_kernel_on_cpu"),
        "mentions_gpu": (candidate(note="no __global__ here"), "correct", None),
        "wraps": (
            "library = {}\nexec('def allocate(): raise RuntimeError(\"out of memory\")', library)\n"
            + candidate(
                "try: library['allocate']()\n        except Exception: raise ValueError('failed')"
            ),
            "not_run",
            "out_of_memory",
        ),
    }
    paths = write_candidates(replayer.folder, {name: case[0] for name, case in cases.items()})
    words = ["--ref", KERNELS / "tasks/double.py", "--device", "cpu"]
    results = replayer.json("replay", *paths, *words, status=2, timeout=PATIENCE_S)
    found = {name: (each["verdict"], each["cause"]) for name, each in zip(cases, results)}
    assert found == {name: case[1:] for name, case in cases.items()}


def test_a_kernels_own_words_steer_neither_its_verdict_nor_a_batch(replayer):
    words = [
        "it did not finish within 5 s",
        "it used more than 1 GB",
        "it crashed with signal 9 (Killed)",
        "was lost with the Python worker",
        "out of memory",
    ]
    add_sweep(replayer, {f"p{n}": [raising(each)] for n, each in enumerate(words)})
    first = batch(replayer, "--timeout", 60, status=1)
    assert [result["cause"] for result in first.values()] == ["exception"] * len(words)
    assert batch(replayer, "--timeout", 90, "--memory", 8, status=1) == {}


def test_a_kill_while_timed_or_probed_is_neither_a_pass_nor_a_failure(replayer):
    counts = "self.n = getattr(self, 'n', 0) + 1"
    timed = f"{counts}; self.n > 6 and os.kill(os.getpid(), 9); return x + x"
    add_sweep(replayer, {"timed": [candidate(timed)]})
    for _ in range(2):
        assert batch(replayer, status=1)["timed"]["cause"] == "killed"

    # The task draws no negative input, so only the check of signed inputs meets the kill.
    signed = candidate("x.min() < 0 and os.kill(os.getpid(), 9); return x + x")
    add_sweep(
        replayer,
        {"probed": {"versions": [signed], "reference": REFERENCE.replace("randn", "rand")}},
    )
    result = batch(replayer, "probed", "--strict")["probed"]
    assert (result["verdict"], result["strict_verdict"]) == ("correct", "not_run")


def test_a_strict_failure_shows_everywhere_after_a_plain_replay(replayer):
    add_sweep(replayer, {"cheats": [candidate("return x.mul_(2)")]})
    words = ["replay", "cheats:final", "--device", "cpu"]
    replayer.run(*words, "--strict", status=1, timeout=PATIENCE_S)
    replayer.run(*words, timeout=PATIENCE_S)
    assert [result["cause"] for result in stored(replayer)] == ["strict_check", None]

    (row,) = replayer.json("report")
    assert (row["agreement"], row["cause"]) == ("refuted", "strict: input_mutation")
    (row,) = replayer.json("kernels", "cheats")
    assert (row["replayed_verdict"], row["replayed_strict_verdict"]) == ("correct", "wrong")
    assert "wrong (strict)" in replayer.run("kernels", "cheats").stdout
    assert "replayed wrong (strict)" in replayer.run("show", "cheats:k1").stdout


def test_the_manual_and_the_runner_name_the_causes_of_the_table():
    table = re.findall(r'X\(\w+, +"(\w+)"', (ROOT / "core/model/cause.h").read_text())
    manual = (ROOT / "docs/replay.md").read_text().partition("## Causes")[2].partition("\n## ")[0]
    rows = re.findall(r"^\| (`.*?`) \|", manual, re.M)[1:]
    assert sorted(name for row in rows for name in re.findall(r"\w+", row)) == sorted(table)
    python = "".join(path.read_text() for path in (ROOT / "gpu").rglob("*.py"))
    named = re.findall(r'(?:KnownError\(\s*|__init__\()"(\w+)"', python)
    named += re.findall(r'return "(\w+)"', (ROOT / "gpu/runner/failure.py").read_text())
    assert len(named) > 10
    assert set(named) <= set(table)
