"""`popcorn_pri`, which PopcornBench's references draw their shapes and graphs from.

Every draw comes from PyTorch's global generator, so their order is part of the behaviour.
With `jitter` off, sizes are the nominal ones, as in runs from before the harness varied them.
"""

from __future__ import annotations

from typing import Any

import torch
from torch import Tensor

DEGREE_SPREAD = 8
SEQUENCES = (
    "seq_len sequence_length max_seq_len max_len length time_steps num_tokens context_length S_MAX"
)
CHANNELS = "in_channels out_channels channels hidden_dim d_model dim"
# Names of sizes, what is added to an odd one to make it awkward (an even one gets 1), and a cap.
AWKWARD_RULES = [
    (SEQUENCES, 2, 65536),
    ("batch_size batch B bs", 2, 64),
    ("M N K", 2, 8192),
    ("num_nodes num_edges num_vertices", 3, 6144),
]


def awkward_size(size: int, name: str, pair_attention: bool) -> int:
    if size >= 32 and name in CHANNELS.split():
        return min(size + (7 if size % 16 else 8), 512)
    for names, odd_step, cap in AWKWARD_RULES:
        if size >= 2 and name in names.split():
            return min(
                size + (odd_step if size % 2 else 1),
                65 if pair_attention and names == SEQUENCES else cap,
            )
    return size


def indices(limit: int, count: int) -> Tensor:
    return torch.randint(limit, (count,), dtype=torch.int32)


def offsets(counts: Tensor) -> Tensor:
    return torch.nn.functional.pad(counts.cumsum(0), (1, 0)).int()


class Popcorn:
    def __init__(self, jitter: bool) -> None:
        self.jitter = jitter

    def trial_int(self, low: int, high: int) -> int:
        return int(torch.randint(min(low, high), max(low, high) + 1, (1,)))

    def jitter_int(
        self,
        default: int,
        *,
        min_ratio: float = 0.85,
        max_ratio: float = 1.15,
        minimum: int = 1,
        align: int = 1,
    ) -> int:
        if not self.jitter:
            return default
        low = max(int(default * min_ratio), minimum)
        drawn = self.trial_int(low, max(int(default * max_ratio), low))
        return max(drawn - drawn % align, align) if align > 1 else drawn

    def sample_input_mode(
        self, *, p_large_band: float = 0.6, p_awkward: float = 0.3, p_wide: float = 0.1
    ) -> str:
        drawn = float(torch.rand(())) * (p_large_band + p_awkward + p_wide) if self.jitter else 0
        return (
            "large_band"
            if drawn < p_large_band
            else "awkward"
            if drawn < p_large_band + p_awkward
            else "wide"
        )

    def trial_dim(
        self,
        center: int,
        name: str = "",
        *,
        mode: str | None = None,
        pair_attention: bool = False,
        **limits: Any,
    ) -> int:
        mode = mode or self.sample_input_mode()
        if mode == "awkward" and self.jitter:
            return awkward_size(center, name, pair_attention)
        given = {key: value for key, value in limits.items() if value is not None}
        if mode == "wide":
            return self.jitter_int(center, **{**given, "min_ratio": 0.8, "max_ratio": 1.2})
        return self.jitter_int(center, **{"min_ratio": 0.9, "max_ratio": 1.1, **given})

    def _size(self, center: int, name: str, mode: str | None, align: int = 1) -> int:
        return (
            self.trial_dim(center, name, mode=mode, align=align)
            if mode
            else self.jitter_int(center, align=align)
        )

    def _nearby(self, default: int, usual: tuple[int, ...], reach: int) -> int:
        choices = [each for each in usual if abs(each - default) <= reach] or usual
        return choices[self.trial_int(0, len(choices) - 1)] if self.jitter else default

    def sample_multihead_dims(self, heads: int, width: int) -> tuple[int, int]:
        return self._nearby(heads, (4, 8, 16), 8), self._nearby(width, (16, 32, 64), 32)

    def random_csr_row_ptr(self, nodes: int, degree: int) -> Tensor:
        low, high = max(degree - DEGREE_SPREAD, 1), degree + DEGREE_SPREAD
        return offsets(torch.randint(low, high + 1, (nodes,), dtype=torch.int32))

    def _adjacency(self, nodes: int, degree: int) -> tuple[Tensor, Tensor]:
        rows = self.random_csr_row_ptr(nodes, degree)
        return rows, indices(nodes, int(rows[-1]))

    def make_csr_graph(
        self,
        nodes: int,
        degree: int,
        width: int,
        *,
        jitter_nodes: bool = True,
        jitter_feat: bool = True,
        mode: str | None = None,
    ) -> tuple[Tensor, ...]:
        nodes = self._size(nodes, "num_nodes", mode) if jitter_nodes else nodes
        rows, columns = self._adjacency(nodes, degree)
        width = self._size(width, "feat_dim", mode, 8) if jitter_feat else width
        return rows, columns, torch.randn(nodes, width)

    def make_csr_graph_with_edge_weights(
        self, nodes: int, degree: int, width: int, *, mode: str | None = None
    ) -> tuple[Tensor, ...]:
        rows, columns, features = self.make_csr_graph(nodes, degree, width, mode=mode)
        return rows, columns, torch.randn(len(columns)), features

    def make_csr_degree_normalized_graph(
        self, nodes: int, degree: int, width: int, *, mode: str | None = None
    ) -> tuple[Tensor, ...]:
        rows, columns, features = self.make_csr_graph(nodes, degree, width, mode=mode)
        return rows, columns, features, columns.long().bincount(minlength=len(features)).float() + 1

    def make_csr_fused_attention_value_graph(
        self, nodes: int, degree: int, width: int, *, mode: str | None = None
    ) -> tuple[Tensor, ...]:
        rows, columns, scores, unused = self.make_csr_graph_with_edge_weights(
            nodes, degree, width, mode=mode
        )
        return (
            rows,
            columns,
            scores,
            torch.randn(len(unused), self._size(width, "feat_dim", mode, 8)),
        )

    def make_csr_multihead_spmm_graph(
        self, nodes: int, degree: int, heads: int, width: int, *, mode: str | None = None
    ) -> tuple[Tensor, ...]:
        nodes = self._size(nodes, "num_nodes", mode)
        heads, width = self.sample_multihead_dims(heads, width)
        rows, columns = self._adjacency(nodes, degree)
        return rows, columns, torch.randn(len(columns), heads), torch.randn(nodes, heads, width)

    def make_csr_scalar_edge_scores(
        self, nodes: int, degree: int, *, mode: str | None = None
    ) -> tuple[Tensor, ...]:
        rows = self.random_csr_row_ptr(self._size(nodes, "num_nodes", mode), degree)
        return rows, torch.randn(int(rows[-1]))

    def make_csr_multihead_edge_scores(
        self, nodes: int, degree: int, heads: int, *, mode: str | None = None
    ) -> tuple[Tensor, ...]:
        nodes = self._size(nodes, "num_nodes", mode)
        heads = self.sample_multihead_dims(heads, 32)[0]
        rows = self.random_csr_row_ptr(nodes, degree)
        return rows, torch.randn(int(rows[-1]), heads)

    def _token_sizes(self, tokens: int, width: int, mode: str | None) -> tuple[int, int]:
        return self._size(tokens, "num_tokens", mode, 64), self._size(width, "hidden_dim", mode, 16)

    def moe_dispatch_inputs(
        self, tokens: int, width: int, experts: int, *, mode: str | None = None
    ) -> list[Tensor]:
        tokens, width = self._token_sizes(tokens, width, mode)
        experts = max(min(self.trial_dim(experts, "num_experts", mode=mode, minimum=2), tokens), 2)
        hidden, chosen = torch.randn(tokens, width), indices(experts, tokens)
        one_hot = torch.nn.functional.one_hot(chosen.long(), experts)
        slots = (one_hot.cumsum(0) * one_hot).sum(1) - 1
        return [hidden, chosen, slots.int(), offsets(one_hot.sum(0))]

    def moe_combine_inputs(
        self, tokens: int, width: int, fanout: int, *, mode: str | None = None
    ) -> list[Any]:
        tokens, width = self._token_sizes(tokens, width, mode)
        fanout = self.trial_dim(fanout, "fanout", mode=mode)
        hidden, owners = torch.randn(tokens * fanout, width), indices(tokens, tokens * fanout)
        return [hidden, owners, torch.randn(tokens, fanout).softmax(-1).flatten(), tokens]
