"""What a call costs on the GPU beside time, and how fast the card moves memory."""

from __future__ import annotations

from typing import Any

import torch
from torch.utils._pytree import tree_leaves

from .channel import Message
from .task import Forward
from .timing import FLUSH_BYTES, Timer

COPIES = 5


def bytes_of(values: Any) -> int:
    """Memory that tensors share counts once."""
    storages = [
        each.untyped_storage()
        for each in tree_leaves(values)
        if isinstance(each, torch.Tensor) and each.is_cuda and each.layout == torch.strided
    ]
    return sum({each.data_ptr(): each.nbytes() for each in storages}.values())


def of_call(forward: Forward, inputs: list[Any], kept: list[torch.Tensor]) -> Message:
    """The process holds the other model and the timer's buffers too, which must not count."""
    torch.cuda.synchronize()
    with torch.autograd.profiler.profile(
        use_cpu=False, use_device="cuda", use_kineto=True
    ) as profile:
        torch.cuda.reset_peak_memory_stats()
        before = torch.cuda.memory_allocated()
        output = forward(*inputs)
        torch.cuda.synchronize()
        allocated = torch.cuda.max_memory_allocated() - before
    events = profile.kineto_results.events()
    return {
        "launch_count": sum(
            each.device_type() == torch.autograd.DeviceType.CUDA for each in events
        ),
        "peak_bytes": bytes_of([inputs, kept]) + allocated,
        "io_bytes": bytes_of([inputs, kept, output]),
    }


def copy_bandwidth(timer: Timer) -> float:
    """In GB/s, counting what is read and what is written."""
    source, target = torch.empty(2, 2 * FLUSH_BYTES, dtype=torch.uint8, device="cuda")
    times_us = [timer.events(lambda *_: target.copy_(source), flush=True) for _ in range(COPIES)]
    return 2 * source.numel() / min(filter(None, times_us)) / 1e3
