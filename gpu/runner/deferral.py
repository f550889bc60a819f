"""Puts off the large random draws of `get_inputs` or a constructor until they move to the GPU.

The code gets a CPU tensor as always, whose pages are untouched, and the generator skips ahead.
We keep a recipe for the values: the draw, and any exactly rounded operations on it. Moving the
tensor runs the recipe on the GPU. Any other use of it first runs the recipe on the host.
"""

from __future__ import annotations

import ctypes
import math
import mmap
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Optional, Protocol

import torch
from torch import Tensor
from torch.multiprocessing.reductions import StorageWeakRef
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from .generator import DeviceGenerator, Draw, Kind, can_skip
from .native import libc

LARGE = 1 << 20  # elements; the host draws fewer in a few milliseconds
MOST_STEPS = 32  # in one recipe: `x = x + x.T` in a loop would double them each time
WIDEST_RANGE = 1 << 28  # from here on, an integer takes two words

BLANKS = {"empty", "zeros"}
FACTORIES = {"rand": Kind.UNIFORM, "randn": Kind.NORMAL, "randint": Kind.INTEGER}
FILLS = {"uniform_": Kind.UNIFORM, "normal_": Kind.NORMAL}
# Both devices round these alike, on float32.
ARITHMETIC = {"add", "sub", "mul", "div"}
SELECTIONS = {"neg", "abs", "gt", "ge", "lt", "le", "tril", "triu", "clone", "_to_copy"}
SHAPE_ONLY = {"_unsafe_view", "_has_compatible_shallow_copy_type", "is_pinned"} | {
    form.format(name)
    for name in ("empty", "zeros", "ones", "full", "rand", "randn", "randint")
    for form in ("{}_like", "new_{}")
}

# Makes a tensor's values anew: with this generator, or on the host.
Recipe = Callable[[Optional[DeviceGenerator]], Tensor]


class UntrustedDrawError(Exception):
    """The GPU's numbers differ from this PyTorch's."""


class Device(Protocol):
    """What a deferral needs of the GPU."""

    type: str

    def generator(self) -> DeviceGenerator | None: ...
    def note_gpu_draw(self) -> None: ...
    def before_host_draw(self, count: int) -> None: ...
    def before_use(self) -> None: ...


@dataclass
class Block:
    """A CPU storage in pages of its own, so that the kernel can tell whether any were touched."""

    pages: mmap.mmap
    flat: Tensor
    recipe: Recipe | None = None
    draw: Draw | None = None  # if the recipe is nothing more
    steps: int = 0

    def was_touched(self) -> bool:
        flags = ctypes.create_string_buffer(-(-len(self.pages) // mmap.PAGESIZE))
        start, size = ctypes.c_void_p(self.flat.data_ptr()), ctypes.c_size_t(len(self.pages))
        return bool(libc.mincore(start, size, flags)) or flags.raw.count(0) != len(flags)

    def is_all_of(self, tensor: Tensor) -> bool:
        return (
            tensor.is_contiguous()
            and tensor.dtype == self.flat.dtype
            and tensor.numel() == len(self.flat)
        )


def over(storage: Any, dtype: torch.dtype, *layout: Any) -> Tensor:
    """A tensor on `storage` that is no view of another."""
    return torch.empty(0, dtype=dtype, device=storage.device).set_(storage, *layout)


def drawing(draw: Draw, dtype: torch.dtype) -> Recipe:
    def make(generator: DeviceGenerator | None) -> Tensor:
        if not generator:
            values = torch.empty(draw.count, dtype=dtype, device="cpu")
            draw.on_host(values)
            return values
        if not generator.agrees_with_pytorch(draw.kind):
            raise UntrustedDrawError
        return generator.draw(draw).to(dtype)

    return make


def scalar(value: Any) -> Recipe:
    """On the device itself: dividing by a scalar of the host multiplies by its reciprocal."""
    kept = torch.as_tensor(value, dtype=torch.float32, device="cpu").clone()
    return lambda generator: kept.to(generator.device) if generator else kept


def is_plain_cpu(options: dict[str, Any]) -> bool:
    return (
        torch.device(options.get("device") or "cpu").type == "cpu"
        and options.get("layout") in (None, torch.strided)
        and options.get("memory_format") in (None, torch.contiguous_format, torch.preserve_format)
        and not options.get("pin_memory")
        and options.keys() <= {"device", "layout", "memory_format", "pin_memory", "dtype"}
    )


def can_serve(kind: Kind, parameters: tuple[Any, Any], dtype: torch.dtype) -> bool:
    """Parameters that PyTorch would refuse are left for it to refuse."""
    first, second = parameters
    if kind == Kind.INTEGER:
        limit = {torch.int64: 1 << 62, torch.int32: 1 << 31, torch.float32: 1 << 24}.get(dtype, 2)
        fits = (-limit if limit > 2 else 0) <= first < second <= limit
        return fits and second - first < WIDEST_RANGE and can_skip(kind)
    is_ordered = second >= (first if kind == Kind.UNIFORM else 0)
    is_modest = abs(first) + abs(second) < 1e30
    return dtype == torch.float32 and is_ordered and is_modest and can_skip(kind)


class Deferral(TorchDispatchMode):
    """With `defers` off it changes nothing, and only tells the device of large draws."""

    def __init__(self, device: Device, defers: bool) -> None:
        super().__init__()
        self.device = device
        self.defers = defers
        self.blocks: dict[int, Block] = {}
        self.saw_large_draw = False
        self.bypassed = False  # something read or wrote a deferred tensor's memory directly

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        """Otherwise the first operation would import all of torch.compile."""
        return False

    def block_of(self, value: Any) -> Block | None:
        if not self.blocks or not isinstance(value, Tensor) or value.layout != torch.strided:
            return None
        return self.blocks.get(value.untyped_storage()._cdata)

    def recipe_of(self, value: Any) -> Recipe | None:
        block = self.block_of(value)
        if not block or not block.recipe or value.dtype != block.flat.dtype:
            return None
        whole, layout = block.recipe, (value.storage_offset(), value.shape, value.stride())
        dtype = value.dtype
        return lambda generator: over(whole(generator).untyped_storage(), dtype, *layout)

    def allocate(self, shape: Any, dtype: torch.dtype) -> Tensor:
        pages = mmap.mmap(-1, math.prod(shape) * dtype.itemsize, flags=mmap.MAP_PRIVATE)
        flat = torch.frombuffer(pages, dtype=dtype)
        pages.madvise(mmap.MADV_NOHUGEPAGE)  # a neighbour's huge page would count as a touch
        self.blocks[flat.untyped_storage()._cdata] = Block(pages, flat)
        return over(flat.untyped_storage(), dtype, 0, shape)

    def defer(self, tensor: Tensor, recipe: Recipe, draw: Draw | None = None) -> Tensor:
        block = self.blocks[tensor.untyped_storage()._cdata]
        self.bypassed |= bool(block.recipe) and block.was_touched()
        block.pages.madvise(mmap.MADV_DONTNEED)
        block.recipe, block.draw = recipe, draw
        return tensor

    def defer_draw(self, tensor: Tensor, kind: Kind, parameters: tuple[Any, Any]) -> Tensor:
        draw = Draw(kind, parameters, tensor.numel(), torch.get_rng_state())
        torch.set_rng_state(draw.state_after())
        self.saw_large_draw = True
        return self.defer(tensor, drawing(draw, tensor.dtype), draw)

    def fill_on_host(self, flat: Tensor, recipe: Recipe, draw: Draw | None) -> None:
        self.device.before_host_draw(len(flat))
        if draw:
            draw.on_host(flat)
        else:
            flat.copy_(recipe(None).view(-1))

    def settle(self, value: Any) -> None:
        block = self.block_of(value)
        if block and block.recipe:
            self.bypassed |= block.was_touched()
            self.fill_on_host(block.flat, block.recipe, block.draw)
            block.recipe = None

    def make(self, name: str, args: Any, options: dict[str, Any]) -> Tensor | None:
        """torch.empty, torch.rand and their like."""
        *bounds, shape = args
        if math.prod(shape) < LARGE or min(shape) < 0 or not is_plain_cpu(options):
            return None
        kind = FACTORIES.get(name)
        default = torch.int64 if kind == Kind.INTEGER else torch.get_default_dtype()
        dtype = options.get("dtype") or default
        if kind is None:
            return self.allocate(shape, dtype) if dtype == torch.float32 else None
        parameters = (0, *bounds)[-2:] if bounds else (0, 1)
        if not can_serve(kind, parameters, dtype):
            return None
        return self.defer_draw(self.allocate(shape, dtype), kind, parameters)

    def fill(self, kind: Kind, args: Any, options: dict[str, Any]) -> Tensor | None:
        tensor, *given = args
        parameters = (*given, *(0, 1)[len(given) :])
        block = self.block_of(tensor)
        if not block or not block.is_all_of(tensor) or options.get("generator") is not None:
            return None
        if not can_serve(kind, parameters, tensor.dtype):
            return None
        return self.defer_draw(tensor, kind, parameters)

    def calculate(self, name: str, source: Tensor, other: Any) -> Tensor | None:
        """`source` is deferred; `other` may be too, or a scalar."""
        is_tensor = isinstance(other, Tensor)
        if is_tensor and other.shape == source.shape and other.dtype == torch.float32:
            right = self.recipe_of(other)
        elif is_tensor and not other.dim() and other.is_cpu and not other.is_complex():
            right = None if self.block_of(other) else scalar(other)
        else:
            right = scalar(other) if isinstance(other, (int, float)) else None
        left, in_place = self.recipe_of(source), getattr(Tensor, f"{name.rstrip('_')}_")
        if not left or not right or source.dtype != torch.float32:
            return None
        return self.defer(
            source if name.endswith("_") else self.allocate(source.shape, source.dtype),
            lambda generator: in_place(left(generator), right(generator)),
        )

    def select(self, function: Any, args: Any, options: dict[str, Any]) -> Tensor | None:
        """Operations that round nothing, and casts other than from floats to integers."""
        source, *rest = args
        values = self.recipe_of(source)
        if not values or not is_plain_cpu(options) or any(isinstance(a, Tensor) for a in rest):
            return None
        dtype = function(source.new_zeros([1] * source.dim()), *rest, **options).dtype
        if source.is_floating_point() and not dtype.is_floating_point and dtype != torch.bool:
            return None
        options = {key: value for key, value in options.items() if key != "device"}
        return self.defer(
            self.allocate(source.shape, dtype),
            lambda generator: function(values(generator), *rest, **options),
        )

    def move(self, function: Any, source: Tensor, options: dict[str, Any]) -> Tensor | None:
        recipe, block = self.recipe_of(source), self.block_of(source)
        generator = recipe and self.device.generator()
        if not recipe or not block or not generator:
            return None
        try:
            values = recipe(generator)
            is_as_asked = options.get("dtype") in (None, source.dtype) and options.get(
                "memory_format"
            ) in (None, torch.preserve_format)
            if not is_as_asked or not block.is_all_of(source):
                values = function(values, **{**options, "device": generator.device})
        except (UntrustedDrawError, torch.cuda.OutOfMemoryError):
            return None
        self.device.note_gpu_draw()
        return values

    def derive(self, function: Any, name: str, args: Any, options: dict[str, Any]) -> Tensor | None:
        source = args[0]
        block = self.block_of(source)
        if not block:
            return None
        if name == "_to_copy" and getattr(options.get("device"), "type", None) == self.device.type:
            return self.move(function, source, options)
        if name == "clone" and options.get("memory_format") == torch.contiguous_format:
            return self.select(function, args, options) if source.numel() >= LARGE else None
        if not block.is_all_of(source):
            return None
        if name in SELECTIONS:
            return self.select(function, args, options)
        if name.rstrip("_") in ARITHMETIC and len(args) == 2 and not options:
            return self.calculate(name, source, args[1])
        if name == "copy_" and (values := self.recipe_of(args[1])):
            is_alike = (args[1].shape, args[1].dtype) == (source.shape, source.dtype)
            if is_alike and args[1].untyped_storage().nbytes() == len(block.pages):
                return self.defer(source, lambda generator: values(generator).contiguous())
        return None

    def put_off(self, function: Any, name: str, args: Any, options: dict[str, Any]) -> Any:
        """The operation's result, or None if it has to run now."""
        if name in BLANKS or name in FACTORIES:
            return self.make(name, args, options)
        if name in FILLS:
            return self.fill(FILLS[name], args, options)
        steps = sum(block.steps for block in map(self.block_of, args) if block) + 1
        if not args or steps > MOST_STEPS:
            return None
        result = self.derive(function, name, args, options)
        if block := self.block_of(result):
            block.steps = steps
        return result

    def announce_draw(self, name: str, args: Any, options: dict[str, Any]) -> None:
        """For a random operation that is about to run as it is."""
        if name in FACTORIES:
            count = math.prod(args[-1])
        else:
            count = max((each.numel() for each in args if isinstance(each, Tensor)), default=0)
        if count >= LARGE:
            self.saw_large_draw = True
            self.device.before_host_draw(count)

    def __torch_dispatch__(
        self, function: Any, _types: Any, args: Any = (), options: Any = None
    ) -> Any:
        options = options or {}
        name = function.overloadpacket.__name__ if function.namespace == "aten" else ""
        leaves = tree_leaves((args, options))
        uses_gpu = any(
            getattr(getattr(each, "device", each), "type", None) == self.device.type
            for each in leaves
        )
        if uses_gpu:
            self.device.before_use()
        if self.defers and (result := self.put_off(function, name, args, options)) is not None:
            return result
        if not function.is_view and name not in SHAPE_ONLY:
            for each in leaves:
                self.settle(each)
        if uses_gpu:
            self.device.before_use()
        elif torch.Tag.nondeterministic_seeded in function.tags:
            self.announce_draw(name, args, options)
        return function(*args, **options)

    def finish(self) -> None:
        """Call it outside the mode. Tensors that are still on the host get their values."""
        unsettled = []
        while self.blocks:
            block = self.blocks.popitem()[1]
            if block.recipe:
                self.bypassed |= block.was_touched()
                storage = StorageWeakRef(block.flat.untyped_storage())
                unsettled.append((storage, block.flat.dtype, block.recipe, block.draw))
            del block
        for reference, dtype, recipe, draw in [] if self.bypassed else unsettled:
            alive = torch.UntypedStorage._new_with_weak_ptr(reference.cdata)
            if alive is not None:
                self.fill_on_host(over(alive, dtype), recipe, draw)
