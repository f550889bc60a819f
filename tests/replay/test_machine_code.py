"""Machine code from real builds, which needs no GPU."""

import pytest
import recorded
from importing import query
from replay_cases import BUILD_TIMEOUT, KERNELS, write_candidates

SPILLER = """
__global__ void __launch_bounds__(1024, 2) crowded(const float *x, float *y) {
    float kept[64];
    _Pragma("unroll") for (int i = 0; i < 64; i++) kept[i] = ((volatile float *)x)[i];
    __syncthreads();
    _Pragma("unroll") for (int i = 0; i < 64; i++) ((volatile float *)y)[i] = kept[63 - i];
}
int main() { crowded<<<1, 1>>>(0, 0); }
"""


def asm(replayer, *words):
    return replayer.json("asm", *words, timeout=BUILD_TIMEOUT)[0]


def texts(kernel, form="sass"):
    return [each["text"] for block in kernel[form] for each in block["instructions"]]


def test_it_stands_under_the_versions_lines_and_is_read_again_without_python(replayer):
    replayer.run("import", recorded.LOG)
    code = asm(replayer, "Transpose:k3", "--arch", "sm_90")
    source = replayer.run("cat", "Transpose:k3").stdout.splitlines()
    (kernel,) = code["kernels"]
    assert (code["arch"], code["notes"], kernel["shared_bytes"]) == ("sm_90", [], 32 * 33 * 4)
    for form, barrier in {"sass": "BAR", "ptx": "bar.sync"}.items():
        assert all(block["source"] == source[block["line"] - 1].strip() for block in kernel[form])
        (block,) = [block for block in kernel[form] if barrier in str(block["instructions"])]
        assert block["source"] == "__syncthreads();"
    assert query(replayer, "SELECT count(*) FROM replays") == [(0,)]

    other = asm(replayer, "Transpose:k2", "--arch", "sm_80")
    assert other["arch"] == "sm_80"
    replayer.env["WARPBACK_PYTHON"] = "/nonexistent"
    assert asm(replayer, "Transpose:k3") == code
    assert (
        "k2 was compiled for sm_80"
        in replayer.run("diff", "--asm", "Transpose:k2", "k3", status=1).stdout
    )
    replayer.run("rm", "Transpose")
    assert query(replayer, "SELECT count(*) FROM machine_code") == [(0,)]


def test_the_code_that_is_timed_has_no_line_information(replayer, replay_cache):
    (path,) = write_candidates(
        replayer.folder, {"tiles": (KERNELS / "builds/tensor_cores.py").read_text()}
    )
    builds = replayer.folder / "cache/warpback"
    builds.mkdir(parents=True)
    (builds / "headers").symlink_to((replay_cache / "warpback/headers").resolve())
    replayer.env["XDG_CACHE_HOME"] = str(builds.parent)
    code = asm(replayer, path)
    assert any(entry["kind"] == "tensor" for kernel in code["kernels"] for entry in kernel["mix"])
    modules = [each.read_bytes() for each in builds.glob("builds/*/module.so")]
    (module,) = [each for each in modules if each.startswith(b"\x7fELF")]
    assert b".nv.info" in module and b".nv_debug_line_sass" not in module


def test_both_builders_give_the_same_listing_with_its_spills(replayer):
    path = replayer.folder / "crowded.cu"
    path.write_text(SPILLER)
    fast, stock = (
        asm(replayer, path, "--builder", name, "--arch", "sm_90")["kernels"][0]
        for name in ("nvrtc", "stock")
    )
    assert fast["name"] == "crowded(float const*, float*)"
    assert fast["registers"] == 32 and fast["spill_bytes"] > 0
    assert any(entry["kind"] == "local_store" for entry in fast["mix"])
    assert texts(stock, "ptx") and {**stock, "ptx": None} == {**fast, "ptx": None}


@pytest.mark.parametrize(
    "kernel, reason",
    [
        ("strict/honest.py", "it builds no CUDA or Triton kernel of its own"),
        ("builds/with_triton.py", "Triton compiles a kernel when it is launched"),
    ],
)
def test_a_kernel_without_machine_code_says_why(replayer, kernel, reason):
    done = replayer.run("asm", KERNELS / kernel, status=2, timeout=BUILD_TIMEOUT)
    assert reason in done.stderr


def test_counters_without_a_gpu_leave_the_verdict_alone(replayer):
    words = (KERNELS / "strict/honest.py", "--ref", KERNELS / "tasks/double_relu.py", "--counters")
    (result,) = replayer.json("replay", *words, "--device", "cpu", timeout=BUILD_TIMEOUT)
    assert (result["verdict"], result["counters_note"]) == ("correct", "counters need a GPU")


def test_a_replayed_version_is_built_for_the_card_that_ran_it(replayer):
    replays = recorded.results()
    replays[0]["environment"]["arch"] = "sm_80"
    replays[1]["environment"]["arch"] = "sm_80 --help"
    recorded.store(replayer, replays)
    assert asm(replayer, "Transpose:k2", "--no-cache")["arch"] == "sm_80"
    assert " " not in asm(replayer, "Transpose:k3", "--no-cache")["arch"]
