"""SOL-ExecBench: each workload has a tolerance, and an input's name says how it is drawn."""

from __future__ import annotations

import math
import re
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from ..channel import Message
from ..compare import chunks, compare_values
from ..failure import KnownError
from ..task import Case
from .definition import Definition, dtype_of

TOLERANCE, SHARE = 1e-2, 0.99
LIMITS = ("max_atol", "max_rtol", "required_matched_ratio", "max_error_cap")
UNIFORM = {"A": (-1, -0.001), "A_log": (-5, -1), "g": (-5, 0), "A_cumsum": (-0.1, 0)}
BINARY_WORDS = r"binary|\{0, 1\}|0 or 1|1\.0 for valid|0\.0 for masked"


def tolerance_of(workload: Message) -> Message:
    stated = workload.get("tolerance") or {}
    numbers = {key: float(stated[key]) for key in LIMITS if stated.get(key) is not None}
    return {**numbers, "allow_negative_inf": stated.get("allow_negative_inf")}


def drawn_by_name(name: str, description: str, like: Tensor) -> Tensor | None:
    """Fills `like` as the harness would, so that a weight or a mask has values that suit it."""

    def named(pattern: str) -> bool:
        return bool(re.fullmatch(pattern, name))

    def described(*words: str) -> bool:
        return all(re.search(each, description.lower()) for each in words)

    def normal() -> Tensor:
        return torch.randn_like(like, dtype=torch.float32)

    if named(r".*norm\d*_(weight|bias)"):
        return like.fill_(name.endswith("weight"))
    is_square = like.dim() >= 2 and like.shape[-1] == like.shape[-2]
    if is_square and (named("(attention|causal)_mask") or described("attention mask", "causal")):
        return like.fill_(torch.finfo(like.dtype).min).triu_(1)
    if named("(x|text|aspect_ratio|drop|attention)_mask") or (
        named(".*_mask") and described(BINARY_WORDS)
    ):
        return like.bernoulli_(0.5)
    if named("(cos|sin)(_cached)?|rope_(cos|sin)"):
        angles = normal().clamp_(-math.pi, math.pi)
        return like.copy_(angles.cos_() if "cos" in name else angles.sin_())
    if named(r"(.*_)?(r?std|var)\d*|variance\d*|.*_variance"):
        return like.normal_().abs_().add_(0.1)
    if name in UNIFORM:
        like.uniform_(*UNIFORM[name])
        return like.cumsum(-1) if name == "A_cumsum" else like
    if named("(attn|attention|routing)_weights") or described("softmax", "output"):
        return like.copy_(normal().softmax(-1))
    if like.dim() >= 2 and named(r"(weight|.*_(weights?|projs?|weight_matrix))\d*"):
        return like.normal_().div_(math.sqrt(like.shape[-1]))
    return None


class SolExecBench(Definition):
    zeroes_outputs = True

    def case_of(self, workload: Message) -> Case:
        case, stated = super().case_of(workload), tolerance_of(workload)
        if case.atol is None:
            case.atol = stated.get("max_atol", TOLERANCE)
        if case.rtol is None:
            case.rtol = stated.get("max_rtol", TOLERANCE)
        case.share = stated.get("required_matched_ratio", SHARE)
        return case

    def drawn(self, name: str, tensor: Message) -> Tensor:
        dtype, values = dtype_of(tensor), None
        if dtype.is_floating_point and dtype.itemsize > 1:
            like = torch.empty(self.shape_of(tensor), dtype=dtype, device=self.device)
            values = drawn_by_name(name, tensor.get("description") or "", like)
        return super().drawn(name, tensor) if values is None else values

    def build(self, sources: list[Path], folder: Path, spec: Message) -> Any:
        from torch.utils.cpp_extension import load

        options = spec.get("compile_options") or {}
        cuda_flags, link_flags = options.get("cuda_cflags") or [], options.get("ld_flags") or []
        if any(path.suffix == ".cu" for path in sources):
            link_flags = link_flags or ["-lcuda"]
            if not any(re.search("-gencode|-arch", flag) for flag in cuda_flags):
                major, minor = torch.cuda.get_device_capability()
                arch = f"{major}{minor}{'a' if major >= 9 else ''}"
                cuda_flags = [*cuda_flags, f"-gencode=arch=compute_{arch},code=sm_{arch}"]
        return load(
            "benchmark_kernel",
            [str(path) for path in sources if path.parent == folder] or list(map(str, sources)),
            extra_cflags=options.get("cflags") or [],
            extra_cuda_cflags=cuda_flags,
            extra_ldflags=link_flags,
            extra_include_paths=[str(folder)],
        )

    def judge(self, expected: Tensor, actual: Tensor, rules: dict[str, Any]) -> Message:
        case = self.cases[self.selected]
        stated = tolerance_of(self.workloads[self.selected])
        cap = stated.get("max_error_cap")

        def is_usable(values: Tensor) -> Tensor:
            spared = stated.get("allow_negative_inf")
            return values.isfinite() | values.isneginf() if spared else values.isfinite()

        def is_wrong(wanted: Tensor, got: Tensor) -> Tensor:
            error = (wanted - got).abs()
            return ~((error <= case.atol + case.rtol * wanted.abs()) & error.isfinite()) & (
                wanted != got
            )

        if not all(is_usable(wanted).all() for _, wanted, _ in chunks(expected, expected)):
            raise KnownError("broken_reference", "the reference's output is not finite")
        facts = compare_values(expected, actual, is_wrong)
        worst = abs(facts.get("expected", 0) - facts.get("actual", 0))
        is_forgiven = math.isfinite(worst) and facts["wrong"] <= facts["elements"] * (
            1 - case.share
        )
        if facts["wrong"] and not is_forgiven:
            return facts
        if not any(got.any() for _, _, got in chunks(actual, actual)):
            return compare_values(expected, actual, torch.ne)  # zeros pass only for zeros
        if cap is not None:
            return compare_values(expected, actual, lambda wanted, got: (wanted - got).abs() > cap)
        return {"wrong": 0}
