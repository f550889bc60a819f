"""Sets the runner's draws beside PyTorch's own. Runs in the user's Python, which may lack pytest.

Usage: checks.py SUPPORT KERNEL

SUPPORT holds runner/ and runtime.so. KERNEL is draw.cu built for the GPU, or threads.cpp built as
a library; "meta" then stands in for the GPU. Prints each check's failure, or null, as JSON.
"""

import ctypes
import json
import random
import sys
import traceback

import torch
from torch import nn

sys.path.insert(0, sys.argv[1])

from runner import deferral, drawing, generator  # noqa: E402
from runner.generator import Draw, Kind  # noqa: E402

ON_GPU = not sys.argv[2].endswith(".so")
TARGET = "cuda" if ON_GPU else "meta"
if not ON_GPU:
    deferral.LARGE = 1 << 12
N = int(deferral.LARGE**0.5) + 3  # a square of this side is large


def make_generator():
    if ON_GPU:
        torch.cuda.synchronize()
        return generator.DeviceGenerator(torch.device("cuda"), generator.load_kernel(sys.argv[2]))
    library = ctypes.CDLL(sys.argv[2])
    return generator.DeviceGenerator(
        torch.device("cpu"), lambda blocks, given: library.launch(blocks, ctypes.byref(given))
    )


GENERATOR = make_generator()


class Drawer(drawing.Drawer):
    """Notes where the draws went, in place of telling a supervisor."""

    type = TARGET

    def __init__(self, source=GENERATOR):
        super().__init__(None, inputs_on_gpu=True, weights_on_gpu=True)
        self.generators, self.places = [source], set()

    def note_gpu_draw(self):
        self.places.add("gpu")

    def before_host_draw(self, _count):
        self.places.add("host")


def move(tensor):
    """Only a deferred tensor keeps its values on the way to "meta"."""
    moved = tensor.to(TARGET)
    return tensor if moved.is_meta else moved


def assert_same(got, wanted, tolerance=0):
    assert len(got) == len(wanted)
    for ours, theirs in zip(got, wanted):
        assert (ours.dtype, ours.shape) == (theirs.dtype, theirs.shape)
        assert ours.stride() == theirs.stride()
        ours = ours.cpu()
        assert torch.equal(ours, theirs) or (ours - theirs).abs().max() <= tolerance


def compare(make, drawer, how="inputs", tolerance=0):
    """`make` takes the function that moves a tensor."""

    def seeded(mover):
        torch.manual_seed(42)
        return [*make(mover), torch.get_rng_state()]

    assert_same(getattr(drawer, how)(lambda: seeded(move)), seeded(lambda x: x), tolerance)
    return drawer.places


def check_skipping_leaves_the_state_that_drawing_leaves():
    chance = random.Random(0)
    for count in [1, 623, 624, 625, 1 << 20, (1 << 20) + 625, *chance.sample(range(1 << 24), 6)]:
        for used in (0, 1, 623, 624):
            torch.manual_seed(chance.getrandbits(32))
            torch.rand(used)
            skipped = generator.skipped(torch.get_rng_state(), count)
            torch.rand(count)
            assert torch.equal(skipped, torch.get_rng_state()), (count, used)


def check_long_skips_add_up():
    state = torch.manual_seed(3).get_state()
    for power in range(22, 38):
        twice = generator.skipped(generator.skipped(state, 1 << power), 1 << power)
        assert torch.equal(twice, generator.skipped(state, 2 << power)), power


def check_the_kernel_gives_pytorchs_numbers():
    chance = random.Random(1)
    most = 30_000_000 if ON_GPU else 200_000
    for kind, parameters in [
        (Kind.UNIFORM, (0, 1)),
        (Kind.UNIFORM, (-0.0123, 0.0123)),
        (Kind.NORMAL, (0, 1)),
        (Kind.NORMAL, (1.5, 0.02)),
        (Kind.INTEGER, (0, 2)),
        (Kind.INTEGER, (-7, 100_000_000)),
    ]:
        for count in (16, 1 << 15, chance.randrange(most // 2, most)):
            torch.manual_seed(chance.getrandbits(32))
            torch.rand(chance.randrange(700))
            draw = Draw(kind, parameters, count, torch.get_rng_state())
            wanted = torch.empty(count, dtype=draw.dtype)
            assert torch.equal(draw.on_host(wanted), draw.state_after())
            got = GENERATOR.draw(draw, shortest_span_log2=14)
            assert_same([got], [wanted], 1e-6 if kind == Kind.NORMAL else 0)
        assert GENERATOR.agrees_with_pytorch(kind)


def symmetric():
    a = torch.rand(N, N)
    return (a + a.T) / 2


def overwritten():
    a = torch.rand(N, N)
    b = a * 2
    a.uniform_(-1, 1)
    return [a, b]


def check_usual_inputs_are_drawn_on_the_gpu():
    for make in [
        lambda: [torch.rand(N, N), torch.rand(7), torch.rand(N * N)],
        lambda: [torch.randint(0, 2, (N, N)).bool(), torch.randint(9, (N, N), dtype=torch.int32)],
        lambda: [torch.randint(0, 2, (N, N)).float() * 2 - 1],
        lambda: [torch.rand(N, N) * torch.rand(()), torch.rand(N, N) / 3, torch.rand(N, N) > 0.5],
        lambda: [symmetric(), torch.tril(torch.rand(N, N)), torch.rand(N, N).half()],
        lambda: [torch.empty(N, N).uniform_(2, 3).mul_(0.1), torch.rand(N, N + 1).T.contiguous()],
        lambda: [torch.zeros(N, N).copy_(torch.rand(N, N).T), torch.rand(N, N + 1).T],
        lambda: [torch.rand(N, N), torch.randperm(50), torch.rand(N, N)],
        overwritten,
    ]:
        assert compare(lambda to, make=make: [to(x) for x in make()], Drawer()) == {"gpu"}
    assert compare(lambda to: [to(torch.randn(N, N))], Drawer(), tolerance=1e-6) == {"gpu"}


def doubled_often():
    a = torch.rand(N, N)
    for _ in range(60):
        a = (a + a.T) / 2
    return a


def partly_zeroed():
    a = torch.rand(N, N)
    a[3].zero_()
    return a


def check_all_else_is_drawn_on_the_host():
    for make in [
        lambda to: [to(torch.rand(N, N).softmax(-1))],
        lambda to: [to(torch.rand(N, N, dtype=torch.float64))],
        lambda to: [to(torch.randint(1 << 40, (N, N)))],
        lambda to: [to(torch.empty(N, N).exponential_())],
        lambda to: [to(torch.rand(N, N, generator=torch.Generator().manual_seed(5)))],
        lambda to: [to(torch.tensor(torch.rand(N, N)[0, :2].tolist()))],
        lambda to: [to(torch.from_numpy(torch.rand(N, N).numpy() + 1))],
        lambda to: [to(doubled_often())],
        lambda to: [to(partly_zeroed())],
        lambda to: [torch.rand(N, N) + 1],  # never moved
    ]:
        assert "host" in compare(make, Drawer())


def check_a_generator_that_fails_is_not_used():
    def exhausted(*_):
        raise torch.cuda.OutOfMemoryError

    for launch in (lambda *_: None, exhausted):
        broken = generator.DeviceGenerator(GENERATOR.device, launch)
        assert compare(lambda to: [to(torch.rand(N, N))], Drawer(broken)) == {"host"}
    assert compare(lambda to: [to(torch.rand(N, N))], Drawer(None)) == {"host"}


def weights_of(model, to):
    model._apply(to)
    return [each.detach() for each in model.state_dict().values()]


def check_weights_are_drawn_on_the_gpu():
    def make(to):
        model = nn.Sequential(nn.Linear(N, N), nn.Linear(3, 3), nn.Conv2d(N, N, 1), nn.GRU(N, N))
        nn.init.xavier_uniform_(model[0].weight)
        return weights_of(model, to)

    assert compare(make, Drawer(), "weights") == {"gpu"}


def check_a_weight_that_is_not_moved_stays_on_the_host():
    def make(to):
        model = nn.Linear(N, N)
        model.forgotten = torch.rand(N, N)
        return [*weights_of(model, to), model.forgotten]

    assert compare(make, Drawer(), "weights") == {"gpu", "host"}


def check_a_constructor_that_reads_memory_directly_is_run_again():
    def make():
        weight = nn.Linear(N, N).weight
        return ctypes.c_float.from_address(weight.data_ptr()).value

    try:
        Drawer().weights(make)
    except drawing.NeedsHostWeightsError:
        return
    raise AssertionError("it went unnoticed")


def check_deferring_does_not_import_the_compiler():
    compare(lambda to: [to(torch.rand(N, N) * 2)], Drawer())
    assert not drawing.is_compiling()


def main():
    failures = {}
    for name, check in globals().items():
        try:
            if name.startswith("check_"):
                check()
                failures[name] = None
        except Exception:
            failures[name] = traceback.format_exc()
    print(json.dumps(failures))


torch.set_grad_enabled(False)
if __name__ == "__main__":
    main()
