"""Compares outputs on the device, in chunks, as the harnesses' allclose does."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

import torch
from torch import Tensor

CHUNK = 1 << 24
MAP_ROWS, MAP_COLUMNS = 8, 48

isclose = torch.isclose  # before a candidate can replace it


def describe(value: Any) -> str:
    if isinstance(value, Tensor):
        return f"{str(value.dtype).removeprefix('torch.')}{list(value.shape)}"
    return repr(value)[:40]


def flatten(output: Any) -> Iterator[Any]:
    """The leaves of nested tuples, lists and dicts. Numbers become tensors."""
    if isinstance(output, (tuple, list, dict)):
        for each in output.values() if isinstance(output, dict) else output:
            yield from flatten(each)
    else:
        yield torch.tensor(output) if isinstance(output, (bool, int, float)) else output


def as_real(tensor: Tensor) -> Tensor:
    tensor = tensor.detach().to_dense()
    return torch.view_as_real(tensor.resolve_conj()) if tensor.is_complex() else tensor


def chunks(expected: Tensor, actual: Tensor) -> Iterator[tuple[int, Tensor, Tensor]]:
    wide = (
        torch.float32
        if expected.is_floating_point() and expected.element_size() <= 4
        else torch.float64
    )
    expected, actual = expected.reshape(-1), actual.reshape(-1)
    for start in range(0, len(expected), CHUNK):
        part = slice(start, start + CHUNK)
        yield start, expected[part].to(wide), actual[part].to(expected.device, wide)


class ErrorMap:
    """How many elements are wrong in each cell; the last dimension runs across."""

    def __init__(self, tensor: Tensor) -> None:
        self.width = tensor.shape[-1] if tensor.dim() else 1
        self.height = tensor.numel() // self.width
        self.rows, self.columns = min(self.height, MAP_ROWS), min(self.width, MAP_COLUMNS)
        self.counts = torch.zeros(self.rows * self.columns, dtype=torch.int64)

    def add(self, places: Tensor) -> None:
        row = places // self.width * self.rows // self.height
        column = places % self.width * self.columns // self.width
        self.counts += (row * self.columns + column).bincount(minlength=len(self.counts)).cpu()


def compare_values(
    expected: Tensor, actual: Tensor, is_wrong: Callable[[Tensor, Tensor], Tensor]
) -> dict[str, Any]:
    facts: dict[str, Any] = {
        "elements": expected.numel(),
        "wrong": 0,
        "shape": list(expected.shape),
    }
    where, worst = None, -1.0
    for start, wanted, got in chunks(expected, actual):
        bad = is_wrong(wanted, got)
        if not bad.any():
            continue
        where = where or ErrorMap(expected)
        places = bad.nonzero().flatten()
        where.add(places + start)
        facts["wrong"] += len(places)
        errors = (wanted[places] - got[places]).abs().nan_to_num(nan=torch.inf, posinf=torch.inf)
        if float(errors.max()) > worst:
            worst, at = float(errors.max()), int(places[errors.argmax()])
            facts.update(offset=start + at, expected=float(wanted[at]), actual=float(got[at]))
    if where:
        facts["map"] = where.counts.view(where.rows, where.columns).tolist()
    return facts


def beyond_tolerance(expected: Tensor, actual: Tensor, rules: dict[str, Any]) -> dict[str, Any]:
    atol, rtol = (0, 0) if expected.dtype == torch.bool else (rules["atol"], rules["rtol"])
    return compare_values(
        expected, actual, lambda wanted, got: ~isclose(wanted, got, rtol=rtol, atol=atol)
    )


def compare(
    expected: Any,
    actual: Any,
    rules: dict[str, Any],
    judge: Callable[[Tensor, Tensor, dict[str, Any]], dict[str, Any]] = beyond_tolerance,
) -> dict[str, Any] | None:
    """The first output that differs and how, or None. `judge` counts the `wrong` values of one."""
    wanted, got = list(flatten(expected)), list(flatten(actual))
    if len(wanted) != len(got):
        return {"expected_form": f"{len(wanted)} outputs", "actual_form": f"{len(got)} outputs"}
    for index, (left, right) in enumerate(zip(wanted, got)):
        forms = {"output": index, "expected_form": describe(left), "actual_form": describe(right)}
        if not isinstance(left, Tensor) or not isinstance(right, Tensor):
            if isinstance(left, Tensor) or isinstance(right, Tensor) or left != right:
                return forms
        elif (
            left.shape != right.shape
            or left.is_complex() != right.is_complex()
            or (rules["same_dtype"] and left.dtype != right.dtype)
        ):
            return forms
        else:
            facts = judge(as_real(left), as_real(right), rules)
            if facts["wrong"]:
                return {"output": index, **facts}
    return None
