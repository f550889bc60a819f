"""Example KernelBench run folders, baselines and checkouts. Their times are artificial."""

import json

from importing import write

GPU = "Example GPU"
NAMES = {1: "Matmul", 2: "Softmax", 3: "ReLU", 4: "LayerNorm"}
TASK = "class Model:\n    pass\n"
FAILURES = {
    "wrong": (True, {"correctness_issue": "Output mismatch"}),
    "syntax": (False, {"compilation_error": 'k.cu(3): error: expected a ";"'}),
    "disk": (False, {"compilation_error": "OSError: No space left on device"}),
}


def name_of(number):
    return f"{number}_{NAMES.get(number, 'Other')}.py"


def result(outcome, sample, gpu):
    """`outcome` is a pass's time in ms, or a key of FAILURES."""
    compiled, facts = FAILURES.get(outcome, (True, {}))
    return {
        "sample_id": sample,
        "compiled": compiled,
        "correctness": outcome not in FAILURES,
        "metadata": {"hardware": gpu, **facts},
        "runtime": -1.0 if outcome in FAILURES else outcome,
    }


def write_run(warpback, name, outcomes, model="alpha", level=1, gpu=GPU):
    """`outcomes` are those of problems 1, 2 and so on; a list holds several samples."""
    results = {
        str(number): [
            result(outcome, sample, gpu)
            for sample, outcome in enumerate(each if isinstance(each, list) else [each])
        ]
        for number, each in enumerate(outcomes, 1)
        if each is not None
    }
    settings = f"level: {level}\nmodel_name: {model}\nrun_name: {name}\nprecision: fp32\n"
    write(warpback, f"{name}/generation_config.yaml", settings)
    return write(warpback, f"{name}/eval_results.json", json.dumps(results)).parent


def write_baseline(warpback, ms=6.0, count=20, gpu=GPU, name="baseline_time_torch.json"):
    problems = {name_of(number): {"mean": ms, "hardware": gpu} for number in range(1, count + 1)}
    return write(warpback, name, json.dumps({"level1": problems, "level2": problems}, indent=1))


def write_checkout(warpback):
    for level in (1, 2):
        for number in NAMES:
            write(warpback, f"checkout/KernelBench/level{level}/{name_of(number)}", TASK)
    return warpback.folder / "checkout"
