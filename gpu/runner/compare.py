"""Compares outputs on the device, in chunks, as the harnesses' allclose does."""

from __future__ import annotations

import contextlib
import dataclasses
import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import torch
from torch import Tensor

CHUNK = 1 << 24
MAP_ROWS, MAP_COLUMNS = 8, 48
NUMBERS = (bool, int, float, complex)
# PyTorch only stores these, so their bytes are compared.
PACKED = re.compile(r"torch\.(bits.*|float4.*|u?int[1-7])")

isclose = torch.isclose  # before a candidate can replace it


def describe(value: Any) -> str:
    if isinstance(value, Tensor):
        return f"{str(value.dtype).removeprefix('torch.')}{list(value.shape)}"
    return repr(value)[:40]


def is_array(value: Any) -> bool:
    """NumPy may not be installed."""
    return type(value).__module__ == "numpy" and hasattr(value, "dtype")


def leaves(output: Any, keys: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], Any]]:
    """Of nested sequences, dicts and dataclasses, in the order of the keys that lead to each.

    Numbers and NumPy's arrays become tensors.
    """
    if dataclasses.is_dataclass(output):
        output = {each.name: getattr(output, each.name) for each in dataclasses.fields(output)}
    if isinstance(output, Mapping):
        for key in sorted(output, key=str):
            yield from leaves(output[key], (*keys, str(key)))
    elif isinstance(output, (tuple, list)):
        for each in output:
            yield from leaves(each, keys)
    elif is_array(output) and output.dtype.kind not in "biufc":
        yield from leaves(output.tolist(), keys)
    elif is_array(output):
        yield keys, torch.as_tensor(output.copy())  # a tensor has no negative strides
    else:
        yield keys, torch.tensor(output) if isinstance(output, NUMBERS) else output


def flatten(output: Any) -> Iterator[Any]:
    return (leaf for _, leaf in leaves(output))


def as_real(tensor: Tensor) -> Tensor:
    """Dense, and of a dtype that can be cast."""
    tensor = tensor.detach().to_dense()
    if tensor.is_quantized:
        return tensor.dequantize()
    if PACKED.fullmatch(str(tensor.dtype)):
        return tensor.view(torch.uint8)
    return torch.view_as_real(tensor.resolve_conj()) if tensor.is_complex() else tensor


def widened(tensor: Tensor) -> torch.dtype:
    is_narrow = tensor.is_floating_point() and tensor.element_size() <= 4
    return torch.float32 if is_narrow else torch.float64


def chunks(
    expected: Tensor, actual: Tensor, wide: torch.dtype | None = None
) -> Iterator[tuple[int, Tensor, Tensor]]:
    wide = wide or widened(expected)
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
    expected: Tensor,
    actual: Tensor,
    is_wrong: Callable[[Tensor, Tensor], Tensor],
    wide: torch.dtype | None = None,
) -> dict[str, Any]:
    facts: dict[str, Any] = {
        "elements": expected.numel(),
        "wrong": 0,
        "shape": list(expected.shape),
    }
    where, worst = None, -1.0
    for start, wanted, got in chunks(expected, actual, wide):
        bad = is_wrong(wanted, got)
        if not bad.any():
            continue
        where = where or ErrorMap(expected)
        places = bad.nonzero().flatten()
        where.add(places + start)
        facts["wrong"] += len(places)
        errors = (wanted[places].double() - got[places].double()).abs()
        errors = errors.nan_to_num(nan=torch.inf, posinf=torch.inf)
        if float(errors.max()) > worst:
            worst, at = float(errors.max()), int(places[errors.argmax()])
            facts.update(offset=start + at, expected=float(wanted[at]), actual=float(got[at]))
    if where:
        facts["map"] = where.counts.view(where.rows, where.columns).tolist()
    return facts


def beyond_tolerance(expected: Tensor, actual: Tensor, rules: dict[str, Any]) -> dict[str, Any]:
    atol, rtol = (0, 0) if expected.dtype == torch.bool else (rules["atol"], rules["rtol"])
    if rules.get("exact_integers") and not expected.is_floating_point():

        def differ(wanted: Tensor, got: Tensor) -> Tensor:
            """float64 cannot tell large integers apart, and their difference may wrap round."""
            return (wanted != got) & ((wanted - got).double().abs() > atol)

        return compare_values(expected, actual, differ, torch.int64)
    nan = bool(rules.get("nan_matches"))
    return compare_values(
        expected, actual, lambda wanted, got: ~isclose(wanted, got, rtol, atol, equal_nan=nan)
    )


def broadcast(left: Any, right: Any) -> tuple[Any, Any]:
    """As they are, if they do not."""
    if isinstance(left, Tensor) and isinstance(right, Tensor):
        with contextlib.suppress(RuntimeError):
            left, right = torch.broadcast_tensors(left, right)
    return left, right


def under_keys(keys: tuple[str, ...]) -> str:
    return f"the key {'.'.join(keys)[:80]!r}" if keys else "no dict"


def compare(
    expected: Any,
    actual: Any,
    rules: dict[str, Any],
    judge: Callable[[Tensor, Tensor, dict[str, Any]], dict[str, Any]] = beyond_tolerance,
) -> dict[str, Any] | None:
    """The first output that differs and how, or None. `judge` counts the `wrong` values of one."""
    wanted, got = list(leaves(expected)), list(leaves(actual))
    if len(wanted) != len(got):
        return {"expected_form": f"{len(wanted)} outputs", "actual_form": f"{len(got)} outputs"}
    for (own, _), (other, _) in zip(wanted, got):
        if own != other:
            return {"expected_form": under_keys(own), "actual_form": under_keys(other)}
    for index, ((_, left), (_, right)) in enumerate(zip(wanted, got)):
        if rules.get("broadcasts"):
            left, right = broadcast(left, right)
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
