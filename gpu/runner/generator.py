"""PyTorch's CPU generator, skipped ahead on the host and reproduced on the GPU."""

from __future__ import annotations

import ctypes
import enum
import functools
import struct
from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor

from .native import TWISTER_JUMPS, TWISTER_WORDS, call_driver, runtime

Window = ctypes.c_uint32 * TWISTER_WORDS

# How torch.get_rng_state() starts: the seed, words left + 1, "is seeded", words used, the window.
STATE = struct.Struct(f"QiiQ{TWISTER_WORDS}Q")

THREADS = 224
MOST_BLOCKS_LOG2 = 9
SHORTEST_SPAN_LOG2 = 19
NORMAL_GROUP = 16
NORMAL_TOLERANCE = 1e-6


class Kind(enum.IntEnum):
    """As in gpu/runtime/draw.cu."""

    UNIFORM = 0
    NORMAL = 1
    INTEGER = 2


class Arguments(ctypes.Structure):
    """The `Draw` of gpu/runtime/draw.cu."""

    _fields_ = (
        ("window", Window),
        ("jumps", ctypes.c_void_p),
        ("out", ctypes.c_void_p),
        ("count", ctypes.c_uint64),
        ("low", ctypes.c_int64),
        ("scale", ctypes.c_float),
        ("offset", ctypes.c_float),
        ("range", ctypes.c_uint32),
        ("kind", ctypes.c_int),
        ("span_log2", ctypes.c_int),
    )


def state_bytes(state: Tensor) -> bytes:
    return ctypes.string_at(state.data_ptr(), state.numel())


def window_at(state: Tensor, ahead: int) -> ctypes.Array[ctypes.c_uint32]:
    """The window that starts `ahead` words after the next one to be drawn."""
    _, left, _, _, *words = STATE.unpack_from(state_bytes(state))
    window = Window(*words)
    runtime.warpback_twister_advance(window, TWISTER_WORDS + 1 - left + ahead)
    return window


def skipped(state: Tensor, count: int) -> Tensor:
    """The state after `count` more words, byte for byte as drawing them would leave it."""
    data = bytearray(state_bytes(state))
    seed, left, seeded, *_ = STATE.unpack_from(data)
    used = (count - left) % TWISTER_WORDS + 1
    window = window_at(state, count - used)
    STATE.pack_into(data, 0, seed, TWISTER_WORDS + 1 - used, seeded, used, *window)
    return torch.frombuffer(data, dtype=torch.uint8)


@dataclass(frozen=True)
class Draw:
    """`count` numbers from the generator in `state`."""

    kind: Kind
    parameters: tuple[float, float]  # the bounds, or the mean and the deviation
    count: int
    state: Tensor

    @property
    def dtype(self) -> torch.dtype:
        return torch.int64 if self.kind == Kind.INTEGER else torch.float32

    @property
    def ragged(self) -> int:
        """Normal numbers come in groups. After a part of one, the last 16 are drawn anew."""
        return self.count % NORMAL_GROUP if self.kind == Kind.NORMAL else 0

    def state_after(self) -> Tensor:
        return skipped(self.state, self.count + (NORMAL_GROUP if self.ragged else 0))

    def on_host(self, out: Tensor) -> Tensor:
        """Has PyTorch itself draw into `out`. Gives the state that this leaves."""
        generator = torch.Generator()
        generator.set_state(self.state)
        fill = (out.uniform_, out.normal_, out.random_)[self.kind]
        fill(*self.parameters, generator=generator)
        return generator.get_state()


@functools.cache
def sample(kind: Kind) -> Draw:
    """A short draw with a ragged end, from the middle of a window."""
    generator = torch.Generator().manual_seed(1)
    torch.rand(5, generator=generator, dtype=torch.float32, device="cpu")
    parameters = ((-0.3, 0.7), (0.25, 0.9), (-3, 1000))[kind]
    return Draw(kind, parameters, 100_003, generator.get_state())


@functools.cache
def can_skip(kind: Kind) -> bool:
    """Whether this PyTorch keeps its state, and spends its words, as we expect."""
    draw = sample(kind)
    after = draw.on_host(torch.empty(draw.count, dtype=draw.dtype, device="cpu"))
    return len(after) >= STATE.size and torch.equal(after, draw.state_after())


def load_kernel(path: str) -> Callable[[int, Arguments], None]:
    """Gives a function that launches so many blocks on PyTorch's current stream."""
    module, kernel = ctypes.c_void_p(), ctypes.c_void_p()

    def launch(blocks: int, arguments: Arguments) -> None:
        stream = ctypes.c_void_p(torch.cuda.current_stream().cuda_stream)
        pointers = (ctypes.c_void_p * 1)(ctypes.addressof(arguments))
        call_driver(
            "cuLaunchKernel", kernel, blocks, 1, 1, THREADS, 1, 1, 0, stream, pointers, None
        )

    call_driver("cuModuleLoad", ctypes.byref(module), path.encode())
    call_driver("cuModuleGetFunction", ctypes.byref(kernel), module, b"warpback_draw")
    return launch


class DeviceGenerator:
    def __init__(self, device: torch.device, launch: Callable[[int, Arguments], None]) -> None:
        self.device = device
        self.launch = launch
        table = ctypes.string_at(
            runtime.warpback_twister_jumps(), TWISTER_JUMPS * TWISTER_WORDS * 4
        )
        self.jumps = torch.frombuffer(bytearray(table), dtype=torch.int32).to(device)
        self.checked: dict[Kind, bool] = {}

    def fill(self, draw: Draw, out: Tensor, words_ahead: int, span_log2: int) -> None:
        first, second = draw.parameters
        arguments = Arguments(
            window=window_at(draw.state, words_ahead),
            jumps=self.jumps.data_ptr(),
            out=out.data_ptr(),
            count=len(out),
            kind=draw.kind,
            span_log2=span_log2,
        )
        if draw.kind == Kind.INTEGER:
            arguments.low, arguments.range = int(first), int(second - first)
        else:
            arguments.offset, arguments.scale = first, second
        if draw.kind == Kind.UNIFORM:  # after both bounds are rounded to float32
            arguments.scale -= arguments.offset
        self.launch(-(-len(out) >> span_log2), arguments)

    def draw(self, draw: Draw, shortest_span_log2: int = SHORTEST_SPAN_LOG2) -> Tensor:
        out = torch.empty(draw.count, dtype=draw.dtype, device=self.device)
        span_log2 = max(draw.count.bit_length() - MOST_BLOCKS_LOG2, shortest_span_log2)
        self.fill(draw, out[: draw.count - draw.ragged], 0, span_log2)
        if draw.ragged:
            self.fill(draw, out[-NORMAL_GROUP:], draw.count, span_log2)
        return out

    def agrees_with_pytorch(self, kind: Kind) -> bool:
        if kind not in self.checked:
            draw = sample(kind)
            expected = torch.empty(draw.count, dtype=draw.dtype, device="cpu")
            draw.on_host(expected)
            gap = (self.draw(draw, shortest_span_log2=15).cpu() - expected).abs().max()
            self.checked[kind] = bool(gap <= (NORMAL_TOLERANCE if kind == Kind.NORMAL else 0))
        return self.checked[kind]
