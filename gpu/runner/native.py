"""gpu/runtime.so (the sandbox, the timer's gate, the generator's jumps), libc and CUDA's driver."""

import ctypes
import os

SUPPORT = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
TWISTER_WORDS, TWISTER_JUMPS = 624, 40

runtime = ctypes.CDLL(os.path.join(SUPPORT, "runtime.so"))
runtime.warpback_confine.argtypes = [ctypes.c_char_p, ctypes.c_void_p, ctypes.c_size_t]
runtime.warpback_gate_hold.argtypes = [ctypes.c_void_p, ctypes.c_uint64]
runtime.warpback_gate_release.restype = ctypes.c_bool
runtime.warpback_twister_advance.argtypes = [ctypes.c_void_p, ctypes.c_uint64]
runtime.warpback_twister_jumps.restype = ctypes.c_void_p

libc = ctypes.CDLL(None)


def call_driver(name: str, *arguments: object) -> None:
    if failure := getattr(ctypes.CDLL("libcuda.so.1"), name)(*arguments):
        raise OSError(f"{name} failed with CUDA driver error {failure}")
