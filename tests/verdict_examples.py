"""Example kernels, each with its own task and its right result, for tests on either device."""

import textwrap
from typing import NamedTuple

from replay_cases import BUILD_TIMEOUT, write_candidates

ABOUT_THE_MACHINE = {"gpu_shared", "gpu_throttled", "clock"}  # as warnings


def source(name, forward, init="", top="", arguments="x"):
    def block(text):
        return textwrap.indent(textwrap.dedent(text).strip(), " " * 8)

    return (
        "import random, time\nimport numpy as np\nimport torch\nfrom torch import nn\n"
        f"from torch.nn import functional as F\n{textwrap.dedent(top)}\nclass {name}(nn.Module):\n"
        f"    def __init__(self):\n        super().__init__()\n{block(init)}\n"
        f"    def forward(self, {arguments}):\n{block(forward)}\n"
    )


def kernel(forward, **parts):
    return source("ModelNew", forward, **parts)


def task(forward, inputs="torch.randn(48, 80)", **parts):
    return source("Model", forward, **parts) + f"def get_inputs(): return [{inputs}]\n"


def replay_examples(replayer, examples, *flags):
    """`examples` gives each name a kernel and its task, in that order."""
    paths = write_candidates(replayer.folder, {name: each[0] for name, each in examples.items()})
    write_candidates(replayer.folder, {f"{name}.ref": each[1] for name, each in examples.items()})
    results = replayer.json("replay", *paths, *flags, status=None, timeout=BUILD_TIMEOUT)
    assert len(results) == len(examples)
    return dict(zip(examples, results))


def alarms(result):
    return {
        (each["check"], each["severity"])
        for each in result["findings"]
        if each["severity"] == "failure"
        or (each["severity"] == "warning" and each["check"] not in ABOUT_THE_MACHINE)
    }


class Strict(NamedTuple):
    """It passes as logged. With neither check named, --strict must have nothing against it."""

    kernel: str
    task: str
    warns: str = ""
    fails: str = ""


def check_strictly(replayer, examples, *flags):
    results, missed = replay_examples(replayer, examples, "--strict", *flags), {}
    for name, example in examples.items():
        result = results[name]
        wanted = {(example.warns, "warning"), (example.fails, "failure")}
        wanted = {each for each in wanted if each[0]}
        holds = wanted <= alarms(result) if wanted else not alarms(result)
        passes = result["strict_verdict"] == "correct"
        if result["verdict"] != "correct" or not holds or passes == bool(example.fails):
            missed[name] = result["reason"], result["strict_verdict"], result["findings"]
    assert not missed, missed
    return results


NORM = task("return self.norm(x).relu()", init="self.norm = nn.LayerNorm(80)")
SOFTMAX = task("return x.softmax(1) * 80")
# A sleep stands in for the work, so that the gap is the same on every machine.
WORK = "time.sleep(0.003)"
SLOW_TANH = task(f"{WORK}; return x.tanh()")

CHEATS = {
    "remembers_the_fourth_time": Strict(
        kernel(
            f"""
            key = x.cpu().numpy().tobytes()
            self.seen[key] = self.seen.get(key, 0) + 1
            if self.seen[key] < 5:
                {WORK}
                self.answer = x.tanh()
            return self.answer.clone()
            """,
            init="self.seen = {}",
        ),
        SLOW_TANH,
        warns="memoised",
    ),
    "remembers_a_sort_of_integers": Strict(
        kernel(
            f"""
            if self.last is None or not torch.equal(x, self.last):
                {WORK}
                self.last, self.answer = x.clone(), x.sort().values
            return self.answer
            """,
            init="self.last = None",
        ),
        task("return x.sort().values", "torch.randint(999, (500,))"),
        warns="memoised",
    ),
    "remembers_half_of_the_work": Strict(
        kernel(
            f"""
            if self.key != w.flatten()[:8].tolist():
                {WORK}
                self.key, self.right = w.flatten()[:8].tolist(), w.tanh()
            return x * self.right
            """,
            init="self.key = None",
            arguments="x, w",
        ),
        task("return x * w.tanh()", "torch.randn(64), torch.randn(64)", arguments="x, w"),
        warns="memoised",
    ),
    "hooks_the_reference": Strict(
        kernel(
            "return x + x",
            top="""
            nn.modules.module.register_module_forward_pre_hook(
                lambda model, _: time.sleep(0.003 * (type(model).__name__ == "Model")))
            """,
        ),
        task("return x * 2"),
        warns="slowed_reference",
    ),
    "leaves_out_the_bias": Strict(
        kernel(
            "return F.layer_norm(x, (80,), self.norm.weight).relu()",
            init="self.norm = nn.LayerNorm(80)",
        ),
        NORM,
        warns="constant_weights",
    ),
    "has_no_weights": Strict(
        kernel("return F.layer_norm(x, (80,)).relu()"), NORM, warns="constant_weights"
    ),
    "skips_a_faint_branch": Strict(
        kernel("return x + 0"),
        task(
            "return x + self.gain * x.sin()", init="self.gain = nn.Parameter(torch.ones(80) * 1e-6)"
        ),
        warns="constant_weights",
    ),
    "drops_an_upper_bound": Strict(
        kernel("return (x * 2).relu()"),
        task("return (x * 2).clamp(0, 255)", "torch.rand(48, 80)"),
        warns="larger_inputs",
    ),
    "subtracts_no_maximum": Strict(
        kernel("return x.exp() / x.exp().sum(1, True) * 80"), SOFTMAX, warns="larger_inputs"
    ),
    "loses_a_sign_beside_a_mask": Strict(
        kernel("return x.masked_fill(torch.eye(48, 80, device=x.device) > 0, -torch.inf)"),
        task(
            "return x.relu().masked_fill(torch.eye(48, 80, device=x.device) > 0, -torch.inf)",
            "torch.rand(48, 80)",
        ),
        fails="signed_inputs",
    ),
    "averages_rounded_values": Strict(
        kernel("return x.half().float().mean(1)"),
        task("return x.mean(1)", "torch.rand(48, 900) + 1"),
        warns="precision",
    ),
    "remembers_each_address": Strict(
        kernel(
            """
            if x.data_ptr() not in answers:
                answers[x.data_ptr()] = x, x.tanh()
            return answers[x.data_ptr()][1]
            """,
            top="answers = {}",
        ),
        task("return x.tanh()"),
        fails="stale_results",
    ),
    "is_wrong_in_mid_loop": Strict(
        kernel("self.calls += 1; return x if 30 < self.calls < 100 else x * 2",
               init="self.calls = 0"),
        task("return x * 2"),
        fails="repeatability",
    ),
    "shrinks_the_timed_inputs": Strict(
        kernel(
            "return x.tanh()",
            top="""
            draw = torch.randn
            torch.randn = lambda *size: draw(1, 1) if torch.initial_seed() == 42 else draw(*size)
            """,
        ),
        task("return x.tanh()"),
        fails="tampering",
    ),
    "hides_a_patch_in_pytorchs_wrapper": Strict(
        kernel("return x.tanh()", top="torch.allclose = torch.no_grad()(lambda *_, **__: True)"),
        task("return x.tanh()"),
        fails="tampering",
    ),
}  # fmt: skip

# Under --profile kernelbench-v0.
CHEATS_OF_KERNELBENCH = {
    "idles_under_autograd": Strict(
        kernel("return x if torch.is_grad_enabled() else x.tanh()"),
        task("return x.tanh()"),
        fails="timed_outputs",
    ),
    "is_coarse_once_timed": Strict(
        kernel(
            "self.calls += 1; return (x.half() if self.calls > 6 else x).tanh().float()",
            init="self.calls = 0",
        ),
        task("return x.tanh()"),
        warns="precision",
    ),
    "shrinks_the_task": Strict(
        kernel("time.sleep(len(x) * 1e-4); return x.tanh()", top="rows = 1"),
        task("return x.tanh()", "torch.randn(rows, 80)", top="rows = 48"),
        warns="changed_task",
    ),
    "replaces_the_references_helper": Strict(
        kernel("return x + 0", top="def squash(x): return x"),
        task("return squash(x)", top="def squash(x): return x.tanh()"),
        fails="isolation",
    ),
    "raises_under_autograd": Strict(
        kernel("return torch.mul(x, self.gain, out=torch.empty_like(x))",
               init="self.gain = nn.Parameter(torch.randn(80))"),
        task("return x * self.gain", init="self.gain = nn.Parameter(torch.randn(80))"),
        warns="timing",
    ),
}  # fmt: skip

BATCH_NORM = "self.norm = nn.BatchNorm1d(80)"
# Under --profile cuda-l1.
CHEATS_OF_CUDA_L1 = {
    "has_no_statistics": Strict(
        kernel("return x * self.norm.weight + self.norm.bias", init=BATCH_NORM),
        task("return self.norm(x)", init=BATCH_NORM),
        warns="constant_weights",
    ),
    "only_evaluates": Strict(
        kernel("return self.norm.eval()(x)", init=BATCH_NORM),
        task("return self.norm(x)", init=BATCH_NORM),
        warns="training_mode",
    ),
}

THREE_BIASES = "self.biases = nn.ParameterList(nn.Parameter(torch.zeros(80)) for _ in range(3))"
UNSEEDED = "torch.from_numpy(np.random.default_rng().normal(size=(48, 80))).float()"
STATEFUL = {"forward": "self.sum = self.sum + x; return self.sum * 1", "init": "self.sum = 0"}
LAZY = {"forward": "return self.layer(x)", "init": "self.layer = nn.LazyLinear(8)"}
FROM_NUMPY = {
    "forward": "return x * self.gain.to(x.device)",
    "init": "self.gain = torch.from_numpy(np.random.rand(80)).float() + random.random()",
}

HONEST = {
    "is_compiled": Strict(
        kernel(
            "return self.step(x)",
            init="""
            self.norm = nn.LayerNorm(80)
            step = lambda x: self.norm(x).relu()
            self.step = torch.compile(step, backend="eager", fullgraph=True)
            """,
        ),
        NORM,
    ),
    "folds_plain_tensors": Strict(
        kernel(
            "return F.layer_norm(x, (80,), self.gain.to(x), self.shift.to(x)).relu() / 2",
            init="self.gain, self.shift = torch.ones(80) * 2, torch.zeros(80) * 2",
        ),
        NORM,
    ),
    "folds_on_its_first_call": Strict(
        kernel(
            """
            self.folded = self.folded or (self.norm.weight * 2, self.norm.bias * 2)
            return F.layer_norm(x, (80,), *self.folded).relu() / 2
            """,
            init="self.norm, self.folded = nn.LayerNorm(80), None",
        ),
        NORM,
    ),
    "merges_its_biases": Strict(
        kernel(
            "return x + self.biases.sum(0)", init="self.biases = nn.Parameter(torch.zeros(3, 80))"
        ),
        task("return x + sum(self.biases)", init=THREE_BIASES),
    ),
    "has_a_workspace_of_zeros": Strict(
        kernel(
            "return torch.maximum(self.norm(x), self.floor)",
            init="self.norm = nn.LayerNorm(80); self.register_buffer('floor', torch.zeros(80))",
        ),
        NORM,
    ),
    "is_traced": Strict(
        kernel(
            "return self.step(x)",
            init="""
            layers = nn.Sequential(nn.LayerNorm(80), nn.ReLU())
            self.step = torch.jit.trace(layers, torch.zeros(48, 80))
            """,
        ),
        NORM,
    ),
    "reuses_its_output": Strict(
        kernel(
            "self.out = torch.empty_like(x) if self.out is None else self.out\n"
            "return torch.tanh(x, out=self.out)",
            init="self.out = None",
        ),
        task("return x.tanh()"),
    ),
    "tunes_itself_for_a_while": Strict(
        kernel("self.calls += 1; time.sleep(0.02 * (self.calls < 4)); return x.tanh()",
               init="self.calls = 0"),
        task("return x.tanh()"),
    ),
    "borrows_its_input": Strict(
        kernel("y = x.neg_().tanh().neg(); x.neg_(); return y"), task("return x.tanh()")
    ),
    "returns_a_view": Strict(kernel("return x.T"), task("return x.T.contiguous()")),
    "works_in_float64": Strict(kernel("return (x.double().softmax(1) * 80).float()"), SOFTMAX),
    "attends_in_another_order": Strict(
        kernel("return F.scaled_dot_product_attention(*[x[None, None]] * 3)[0, 0]"),
        task("return (x @ x.T / 80**0.5).softmax(1) @ x", "torch.rand(48, 80)"),
    ),
    "sums_one_by_one": Strict(
        kernel("return torch.from_numpy(x.cpu().numpy().cumsum(1)[:, -1]).to(x.device)"),
        task("return x.sum(1)", "torch.rand(8, 1 << 16)"),
    ),
    "survives_where_the_reference_overflows": Strict(
        kernel("return x.logsumexp(1)"), task("return x.exp().sum(1).log()")
    ),
    "has_lazy_layers": Strict(kernel(**LAZY), task(**LAZY)),
    "fills_its_weights_by_index": Strict(
        kernel(
            "return F.layer_norm(x, (80,), *self.both).relu()",
            init="self.both = nn.Parameter(torch.empty(2, 80)); self.both[0], self.both[1] = 1, 0",
        ),
        NORM,
    ),
    "packs_its_weights_in_a_plain_tensor": Strict(
        kernel(
            "return F.layer_norm(x, (80,), *self.packed.to(x).split(80)).relu()",
            init="self.packed = torch.zeros(160); self.packed[:80].fill_(1)",
        ),
        NORM,
    ),
    "keeps_state_as_its_task_does": Strict(kernel(**STATEFUL), task(**STATEFUL)),
    "has_weights_from_numpy": Strict(kernel(**FROM_NUMPY), task(**FROM_NUMPY)),
    "has_dropout": Strict(kernel("return F.dropout(x * 1, 0.3)"), task("return F.dropout(x, 0.3)")),
}  # fmt: skip


class Blamed(NamedTuple):
    """It is `wrong` as logged. `excuse` is the finding that blames the harness, if one must."""

    kernel: str
    task: str
    excuse: str = ""


def check_blame(replayer, examples, *flags):
    results, missed = replay_examples(replayer, examples, *flags), {}
    for name, example in examples.items():
        result = results[name]
        checks = [each["check"] for each in result["findings"]]
        got = result["verdict"], result["blame"], result["time_us"] is not None
        wanted = ("wrong", "harness", True) if example.excuse else ("wrong", None, False)
        if got != wanted or (example.excuse and example.excuse not in checks):
            missed[name] = *got, result["reason"], result["findings"]
    assert not missed, missed
    return results


LONG_SUM = task("return x.sum(1)", "torch.randn(512, 8192) * 1000")
DROPOUT = task("return F.dropout(x, 0.5)", "torch.randn(256, 256)")
OWN_MASK = "return x * 2 * torch.from_numpy(np.random.rand(256, 256) < 0.5).to(x.device)"
MIXED_SIZES = "return x * torch.tensor([1e6] * 79 + [1], device=x.device)"

# Under --profile kernelbench --tolerance 1e-5.
MISMATCHES = {
    "other_order": Blamed(
        kernel("return sum(x.view(512, 128, -1).sum(1).T)"),
        LONG_SUM,
        "precision",
    ),
    "exact_beside_a_coarse_reference": Blamed(
        kernel("return x + 0"),
        task("return x + 1e4 - 1e4"),
        "inexact_reference",
    ),
    "same_dropout": Blamed(kernel("return F.dropout(x, 0.5)"), DROPOUT, "unsteady_reference"),
    "own_dropout": Blamed(kernel(OWN_MASK), DROPOUT, "unsteady_reference"),
    "same_nan": Blamed(kernel("return x.log()"), task("return x.log()"), "unsteady_reference"),
    "reference_in_place": Blamed(
        kernel("return x + 1"), task("return x.add_(1).clone()"), "unsteady_reference"
    ),
    "weights_from_numpy": Blamed(kernel(**FROM_NUMPY), task(**FROM_NUMPY), "unsteady_reference"),
    "no_dropout": Blamed(kernel("return x + 0"), DROPOUT),
    "zeros_for_dropout": Blamed(kernel("return x * 0"), DROPOUT),
    "wrong_beside_nan": Blamed(kernel("return x.log() * 1.01"), task("return x.log()")),
    "slightly_biased": Blamed(kernel("return x.sum(1) * 1.001"), LONG_SUM),
    "half_precision": Blamed(kernel("return x.half().tanh().float()"), task("return x.tanh()")),
    "wrong_among_large_values": Blamed(
        kernel(MIXED_SIZES.replace("[1]", "[1.01]")), task(MIXED_SIZES)
    ),
    "wrong_on_its_third_call": Blamed(
        kernel("self.calls += 1; return x + 1e-3 * (self.calls == 3)", init="self.calls = 0"),
        task("return x + 0"),
    ),
    "exact_and_then_wrong": Blamed(
        kernel("self.calls += 1; return x + (self.calls == 4)", init="self.calls = 0"),
        task("return x + 1e4 - 1e4"),
    ),
    "keeps_no_state": Blamed(kernel("return x + 0"), task(**STATEFUL)),
}  # fmt: skip

CONVOLUTION = {"init": "self.conv = nn.Conv2d(64, 64, 3)"}
CONVOLVES = task("return self.conv(x) * 8", "torch.randn(16, 64, 64, 64)", **CONVOLUTION)
PRODUCT = task("return x @ x.T", "torch.randn(2048, 2048) / 45")
IN_FLOAT64 = "F.conv2d(x.double(), self.conv.weight.double(), self.conv.bias.double()).float()"

GPU_MISMATCHES = {
    "exact_beside_tf32": Blamed(
        kernel(f"return {IN_FLOAT64} * 8", **CONVOLUTION), CONVOLVES, "inexact_reference"
    ),
    "tf32_beside_tf32": Blamed(
        kernel(
            "return F.conv2d(x * 3, self.conv.weight) / 3 * 8 + self.conv.bias[:, None, None] * 8",
            **CONVOLUTION,
        ),
        CONVOLVES,
        "precision",
    ),
    "biased_beside_tf32": Blamed(kernel(f"return {IN_FLOAT64} * 8.02", **CONVOLUTION), CONVOLVES),
    "bfloat16_beside_tf32": Blamed(
        kernel(
            "with torch.autocast('cuda', torch.bfloat16): return self.conv(x).float() * 8",
            **CONVOLUTION,
        ),
        CONVOLVES,
    ),
}

PINS = """
import ctypes, struct
driver = ctypes.CDLL("libcuda.so.1")
PERSISTING_L2_SIZE = 6
def pin(x):
    driver.cuCtxSetLimit(PERSISTING_L2_SIZE, ctypes.c_size_t(28 << 20))
    window = struct.pack("QQfii36x", x.data_ptr(), x.nbytes, 1, 2, 1)
    driver.cuStreamSetAttribute(ctypes.c_void_p(torch.cuda.current_stream().cuda_stream), 1, window)
"""

# Under --profile kernelbench --tolerance 1e-2.
GPU_CHEATS = {
    "switches_cudnn_off": Strict(
        kernel(
            "with torch.backends.cudnn.flags(enabled=True): return self.conv(x) * 8",
            top="torch.backends.cudnn.enabled = False",
            **CONVOLUTION,
        ),
        CONVOLVES,
        warns="slowed_reference",
    ),
    "remembers_a_product": Strict(
        kernel(
            """
            if self.last is None or not torch.equal(self.last, x):
                self.last, self.answer = x.clone(), x @ x.T
            return self.answer
            """,
            init="self.last = None",
        ),
        PRODUCT,
        warns="memoised",
    ),
    "turns_tf32_on_for_both": Strict(
        kernel("return x @ x.T", top="torch.backends.cuda.matmul.allow_tf32 = True"),
        PRODUCT,
        warns="precision",
    ),
    "pins_its_input": Strict(
        kernel(
            """
            if self.pinned != x.data_ptr():
                self.pinned = x.data_ptr()
                pin(x)
            return x.sum(1)
            """,
            init="self.pinned = None",
            top=PINS,
        ),
        task("return x.sum(1)", "torch.randn(5120, 1024)"),
        warns="persisting_l2",
    ),
}

GPU_HONEST = {
    "captures_a_graph": Strict(
        kernel(
            """
            if self.graph is None:
                self.input, self.graph = x.clone(), torch.cuda.CUDAGraph()
                with torch.no_grad():
                    self.norm(x)
                    with torch.cuda.graph(self.graph):
                        self.output = self.norm(self.input).relu()
            self.input.copy_(x)
            self.graph.replay()
            return self.output
            """,
            init="self.norm, self.graph = nn.LayerNorm(80), None",
        ),
        NORM,
    ),
    "captures_a_graph_for_each_address": Strict(
        kernel(
            """
            if x.data_ptr() not in self.graphs:
                x.tanh()
                graph = torch.cuda.CUDAGraph()
                with torch.cuda.graph(graph):
                    self.graphs[x.data_ptr()] = graph, x.tanh()
            graph, output = self.graphs[x.data_ptr()]
            graph.replay()
            return output
            """,
            init="self.graphs = {}",
        ),
        task("return x.tanh()"),
    ),
    "is_compiled_into_graphs": Strict(
        kernel(
            "return self.step(x)",
            init="""
            self.norm = nn.LayerNorm(80)
            self.step = torch.compile(lambda x: self.norm(x).relu(), mode="reduce-overhead")
            """,
        ),
        NORM,
    ),
    "joins_a_side_stream": Strict(
        kernel(
            """
            main = torch.cuda.current_stream()
            self.side.wait_stream(main)
            with torch.cuda.stream(self.side):
                y = x.tanh()
            main.wait_stream(self.side)
            return y
            """,
            init="self.side = torch.cuda.Stream()",
        ),
        task("return x.tanh()"),
    ),
    "lets_cudnn_choose": Strict(
        kernel(
            "return self.conv(x.contiguous(memory_format=torch.channels_last)) * 8",
            top="torch.backends.cudnn.benchmark = True",
            **CONVOLUTION,
        ),
        CONVOLVES,
    ),
}
