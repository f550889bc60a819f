"""FlashInfer-Bench: an element fails only if both its absolute and its relative error are large."""

from __future__ import annotations

import math
from pathlib import Path
from typing import Any

from torch import Tensor

from ..channel import Message
from ..compare import compare_values
from ..failure import KnownError
from ..task import Case
from .definition import Definition

MOE_SHARE = 0.95


class FlashInfer(Definition):
    def case_of(self, workload: Message) -> Case:
        kind = str(self.definition.get("op_type"))
        if kind == "sampling" or kind.startswith("dsa_"):
            raise KnownError(
                "unsupported_task",
                f"FlashInfer-Bench judges {kind} tasks by code of its own: pass it as --check",
            )
        case = super().case_of(workload)
        case.share = MOE_SHARE if kind == "moe" else 1
        return case

    def build(self, sources: list[Path], folder: Path, spec: Message) -> Any:
        from torch.utils.cpp_extension import load

        has_module = any("PYBIND11_MODULE" in path.read_text() for path in sources)
        if (spec.get("binding") or ("torch" if has_module else "tvm-ffi")) != "torch":
            raise KnownError(
                "unsupported_task", "it binds through tvm-ffi: pass its harness as --check"
            )
        return load("solution", list(map(str, sources)), extra_include_paths=[str(folder)])

    def judge(self, expected: Tensor, actual: Tensor, rules: dict[str, Any]) -> Message:
        def is_wrong(wanted: Tensor, got: Tensor) -> Tensor:
            error = (wanted - got).abs()
            is_far = (error > rules["atol"]) & (error / (wanted.abs() + 1e-8) > rules["rtol"])
            return is_far | ~got.isfinite()

        facts = compare_values(expected, actual, is_wrong)
        if not math.isfinite(facts.get("expected", 0)):
            raise KnownError("broken_reference", "the reference's output is not finite")
        allowed = facts["elements"] * (1 - self.cases[self.selected].share)
        is_forgiven = math.isfinite(facts.get("actual", 0)) and facts["wrong"] <= allowed
        return {"wrong": 0} if is_forgiven else facts
