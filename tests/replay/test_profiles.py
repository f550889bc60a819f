"""Each profile's rules, by what a kernel can see of them, on the CPU."""

import json

import pytest
from replay_cases import BUILD_TIMEOUT
from sweeps import add_sweep, batch
from verdict_examples import FROM_NUMPY, kernel, replay_examples, task

CPU = ("--device", "cpu")
DATACLASS = "import dataclasses\nPair = dataclasses.make_dataclass('Pair', ['a', 'b'])"
NESTED = {"inputs": "[torch.randn(9)], np.ones(9)", "arguments": "xs, y"}
ODD_DTYPES = """return [(x.abs() * 9).to(each) for each in (
    torch.float8_e5m2, torch.uint16, torch.uint64, torch.complex64, torch.bool)], x.to_sparse(), (
    x.abs().byte().view(torch.bits8), torch.quantize_per_tensor(x, 0.1, 0, torch.qint8))"""


def twins(forward, inputs="torch.randn(48, 80)", **parts):
    return kernel(forward, **parts), task(forward, inputs, **parts), "correct"


PLAIN = {
    "dropout": twins("return F.dropout(x, 0.5) * random.random() * np.random.rand()"),
    "weights_from_numpy": twins(**FROM_NUMPY),
    "nan": twins("return x.log()"),
    "in_place": twins("return x.mul_(2)"),
    "nested_in_place": twins("y += 1; return xs[0].add_(1) * y[0]", **NESTED),
    "dtypes": twins(ODD_DTYPES),
    "arrays": twins("return x.numpy()[::-1], np.float32(2), 'word', None"),
    "dataclass": twins("return Pair(x, x + 1)", top=DATACLASS),
    "dict": (kernel("return dict(b=x, a=-x)"), task("return dict(a=-x, b=x)"), "correct"),
    "dict_swapped": (kernel("return dict(b=-x, a=x)"), task("return dict(a=-x, b=x)"), "wrong"),
    "dict_renamed": (kernel("return dict(a=-x, c=x)"), task("return dict(a=-x, b=x)"), "wrong"),
    "in_place_wrong": (kernel("return x.mul_(3)"), task("return x.mul_(2)"), "wrong"),
    "nan_elsewhere": (kernel("return (-x).log()"), task("return x.log()"), "wrong"),
    "array_wrong": (kernel("return x.numpy() + 1"), task("return x.numpy()"), "wrong"),
    "large_integers": (kernel("return x + 1"), task("return x", "torch.tensor([2**60])"), "wrong"),
    "ignores_strides": (
        kernel("return x.as_strided(x.shape, (40, 1))"),
        task("return x + 0", "torch.randn(48, 80)[:, ::2]"),
        "wrong",
    ),
    "incomparable": (*twins("return torch.empty(3, device='meta')")[:2], "not_run"),
}


def test_plain_gives_each_side_the_same_start_and_compares_any_output(replayer):
    results = replay_examples(replayer, PLAIN, *CPU)
    got = {name: (each["verdict"], each["blame"]) for name, each in results.items()}
    assert got == {name: (each[2], None) for name, each in PLAIN.items()}


def test_strict_takes_the_same_outputs(replayer):
    examples = {name: PLAIN[name] for name in ("dtypes", "arrays", "dict", "nan")}
    results = replay_examples(replayer, examples, *CPU, "--strict")
    assert {each["strict_verdict"] for each in results.values()} == {"correct"}, results


@pytest.mark.parametrize(
    ("profile", "timed_with_grad"),
    [
        ("plain", set()),
        ("kernelbench-v0", {"kernel"}),
        ("kernelbench", {"kernel", "reference"}),
        ("popcornbench", {"kernel", "reference"}),
    ],
)
def test_autograd_is_on_where_the_harness_has_it_on(replayer, profile, timed_with_grad):
    def says(word):
        return {
            "forward": f"self.calls += 1\nif torch.is_grad_enabled(): print('{word}', self.calls)\n"
            "return x",
            "init": "self.calls = 0; assert not torch.is_grad_enabled()",
            "top": "assert torch.is_grad_enabled()",
        }

    examples = {"a": (kernel(**says("kernel")), task(**says("reference")))}
    result = replay_examples(replayer, examples, *CPU, "--profile", profile)["a"]
    calls = [line.split() for line in (result["output"] or "").splitlines()]
    assert result["verdict"] == "correct"
    assert {word for word, _ in calls} == timed_with_grad
    assert all(int(number) > result["trials_passed"] for _, number in calls)


def test_only_kernelbenchs_cuda_candidates_run_in_the_references_namespace(replayer):
    doubles = task("return x * factor", top="factor = 2")
    imports_triton = "if False:\n    import triton"
    examples = {
        "reads": (kernel("return x * factor"), doubles),
        "writes": (kernel("return x * factor", top="factor = 3\nclass Model: pass"), doubles),
        "triton_reads": (kernel("return x * factor", top=imports_triton), doubles),
        "triton_writes": (kernel("return x * 2", top=f"factor = 3\n{imports_triton}"), doubles),
    }
    for profile, verdicts in {
        "kernelbench": ["correct", "correct", "runtime_error", "correct"],
        "plain": ["correct", "wrong", "correct", "correct"],
    }.items():
        results = replay_examples(replayer, examples, *CPU, "--profile", profile)
        assert [each["verdict"] for each in results.values()] == verdicts


def test_a_logs_backend_decides_the_namespace(replayer):
    folder = replayer.folder / "run"
    folder.mkdir()
    (folder / "generation_config.yaml").write_text("level: 1\nbackend: triton\nprecision: fp32\n")
    (folder / "level_1_problem_1_sample_0_kernel.py").write_text(kernel("return x * factor"))
    passed = {"sample_id": 0, "compiled": True, "correctness": True}
    (folder / "eval_results.json").write_text(json.dumps({"1": [passed]}))
    reference = replayer.folder / "task.py"
    reference.write_text(task("return x * factor", top="factor = 2"))
    replayer.run("import", folder)
    arguments = ("replay", "problem_1:k1", "--ref", reference, *CPU)
    (result,) = replayer.json(*arguments, status=1, timeout=BUILD_TIMEOUT)
    assert "NameError" in result["reason"]


def test_robust_kbench_has_no_tf32_new_weights_and_a_second_call(replayer):
    weights = "self.calls, self.gain = 0, torch.rand(()); print('gain', float(self.gain))"
    scales = task("assert not torch.backends.cudnn.allow_tf32; return x * self.gain", init=weights)
    second_is_wrong = "self.calls += 1; return x * self.gain + (self.calls == 2)"
    examples = {
        "right": (kernel("return x * self.gain", init=weights), scales),
        "second": (kernel(second_is_wrong, init=weights), scales),
    }
    right, second = replay_examples(replayer, examples, *CPU, "--profile", "robust-kbench").values()
    assert (right["verdict"], second["verdict"], second["blame"]) == ("correct", "wrong", None)
    assert len(set(right["output"].splitlines())) == 1 + right["trials_passed"]


def test_only_kernelbench_keeps_the_pass_of_a_kernel_that_raises_under_the_timer(replayer):
    tires = kernel("self.calls += 1; assert self.calls < 9; return x", init="self.calls = 0")
    for profile, verdict in {"kernelbench": "correct", "plain": "runtime_error"}.items():
        examples = {"a": (tires, task("return x"))}
        result = replay_examples(replayer, examples, *CPU, "--profile", profile)["a"]
        assert (result["verdict"], result["time_us"]) == (verdict, None)


def test_robust_kbench_compares_what_broadcasts(replayer):
    examples = {
        "wrapped": (kernel("return x.sum()[None]"), task("return x.sum()")),
        "one_for_all": (kernel("return x.sum()[None]"), task("return x.sum().repeat(4)")),
        "other": (kernel("return x[:3]"), task("return x")),
    }
    results = replay_examples(replayer, examples, *CPU, "--profile", "robust-kbench", "--strict")
    verdicts = [(each["verdict"], each["strict_verdict"]) for each in results.values()]
    assert verdicts == [("correct", "correct"), ("correct", "wrong"), ("wrong", "wrong")]


def test_a_logged_pass_is_not_refuted_by_how_we_load_it_or_by_our_pytorch(replayer):
    tries_script = """
    def scale(x, factor): return x * factor
    try: scale = torch.jit.script(scale)  # which takes `factor` for a tensor
    except OSError: pass
    """
    untraceable = "step = torch.compile(lambda x: print() or x, backend='eager', fullgraph=True)"
    runs = {
        "falls_back": [kernel("return scale(x, 2.0)", top=tries_script)],
        "wrong_anyway": [kernel("return scale(x, 3.0)", top=tries_script)],
        "untraceable": [kernel("return step(x)", top=untraceable)],
    }
    add_sweep(replayer, runs)
    batch(replayer)
    assert {row["problem"]: row["agreement"] for row in replayer.json("report")} == {
        "falls_back": "confirmed",
        "wrong_anyway": "refuted",
        "untraceable": "excused",
    }
