"""Memory that two sandboxed processes both map, by a descriptor that the supervisor passes on."""

from __future__ import annotations

import ctypes
import fcntl
import mmap
import os
import struct
import types

import torch
from torch import Tensor

from ..native import call_driver

SIZE = 256 << 20

PINNED = AS_DESCRIPTOR = ON_DEVICE = 1
READ_WRITE = 3
NO_FLAGS = ctypes.c_uint64(0)


def create_on_gpu() -> int:
    properties = struct.pack("iiii16x", PINNED, AS_DESCRIPTOR, ON_DEVICE, 0)
    handle, fd = ctypes.c_uint64(), ctypes.c_int()
    call_driver("cuMemCreate", ctypes.byref(handle), ctypes.c_size_t(SIZE), properties, NO_FLAGS)
    call_driver("cuMemExportToShareableHandle", ctypes.byref(fd), handle, AS_DESCRIPTOR, NO_FLAGS)
    return fd.value


def map_on_gpu(fd: int) -> Tensor:
    handle, address, size = ctypes.c_uint64(), ctypes.c_uint64(), ctypes.c_size_t(SIZE)
    zero = NO_FLAGS
    call_driver(
        "cuMemImportFromShareableHandle", ctypes.byref(handle), ctypes.c_void_p(fd), AS_DESCRIPTOR
    )
    call_driver("cuMemAddressReserve", ctypes.byref(address), size, zero, zero, NO_FLAGS)
    call_driver("cuMemMap", address, size, zero, handle, NO_FLAGS)
    access = struct.pack("iii", ON_DEVICE, 0, READ_WRITE)
    call_driver("cuMemSetAccess", address, size, access, ctypes.c_size_t(1))
    layout = {"shape": (SIZE,), "typestr": "|u1", "data": (address.value, False), "version": 2}
    return torch.as_tensor(types.SimpleNamespace(__cuda_array_interface__=layout), device="cuda")


def create_on_host() -> int:
    """Sealed, or the other process could cut it short and crash the one that judges."""
    fd = os.memfd_create("mailbox", os.MFD_CLOEXEC | os.MFD_ALLOW_SEALING)
    os.ftruncate(fd, SIZE)
    fcntl.fcntl(fd, fcntl.F_ADD_SEALS, fcntl.F_SEAL_SHRINK | fcntl.F_SEAL_SEAL)
    return fd


class Mailbox:
    def __init__(self, fd: int, on_gpu: bool) -> None:
        self.fd = fd
        self.on_gpu = on_gpu
        self.bytes = (
            map_on_gpu(fd) if on_gpu else torch.frombuffer(mmap.mmap(fd, SIZE), dtype=torch.uint8)
        )

    @classmethod
    def create(cls, device: torch.device) -> Mailbox:
        if device.type == "cuda":
            try:
                return cls(create_on_gpu(), on_gpu=True)
            except OSError:  # WSL and some virtual GPUs cannot share their memory
                pass
        return cls(create_on_host(), on_gpu=False)

    def slots(self, dtype: torch.dtype, count: int) -> Tensor:
        return self.bytes.view(dtype)[:count]
