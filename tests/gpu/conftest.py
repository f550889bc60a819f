import ctypes
import fcntl

import pytest


@pytest.fixture(autouse=True)
def needs_gpu():
    try:
        has_gpu = ctypes.CDLL("libcuda.so.1").cuInit(0) == 0
    except OSError:
        has_gpu = False
    if not has_gpu:
        pytest.skip("no GPU")


@pytest.fixture
def no_stranger(tmp_path_factory):
    """Under `-n`, parts a test that uses the GPU without warpback from one that would notice."""
    with open(tmp_path_factory.getbasetemp().parent / "stranger.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


@pytest.fixture
def replay_cache(shared_cache):
    """One for all workers, as it holds the locks by which they take turns on the GPU."""
    return shared_cache
