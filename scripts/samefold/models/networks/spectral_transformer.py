"""A vision transformer for one-dimensional binned spectra, as MaldiDeepKit documents it.

The block is the documented, sequential one: the dense branch sees the result of attention.
MaldiDeepKit 0.2 feeds both branches the block's input, so equal weights give other outputs there.
"""

import inspect
import math
from collections.abc import Callable, Mapping
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from samefold.core.errors import SamefoldError
from samefold.models.network import Network
from samefold.models.networks.dropout import Dropout
from samefold.models.spec import SPECTRAL_RECIPE, SPECTRAL_SPACE, Choice, Model, Range, Size

# The workflow's recipe, for a few hundred spectra on a CPU. Wide patches make few tokens. A mean
# over them dilutes a peak and forgets its mass, so the head gets them side by side.
MODEL = Model(
    name="MaldiTransformer",
    family="network",
    defaults=SPECTRAL_RECIPE
    | {
        "patch_size": 64,
        "embed_dim": 32,
        "depth": 1,
        "num_heads": 4,
        "mlp_ratio": 2,
        "head_dim": 128,
        "dropout": 0.2,
        "attention_dropout": 0.0,
        "drop_path_rate": 0.0,
        "layerscale_init": 1.0,
        "position_std": 1.0,
        "pool": "flatten",
    },
    space=SPECTRAL_SPACE
    | {
        "patch_size": Choice((32, 64, 128)),
        "depth": Range(1, 2),
        "dropout": Range(0.05, 0.3),
    },
    fit_seconds=10,
    footprint=lambda bins, outputs, patch_size, embed_dim, depth, mlp_ratio, **p: Size(
        weights=embed_dim * (patch_size + bins / patch_size)
        + embed_dim**2 * depth * (4 + 2 * mlp_ratio)
        + p["head_dim"] * embed_dim * (-(-bins // patch_size) if p["pool"] == "flatten" else 1)
        + p["head_dim"] * outputs,
        per_row=(bins / patch_size) * depth * (14 + 4 * mlp_ratio) * embed_dim
        + (bins / patch_size) ** 2 * depth * 3 * p["num_heads"] * (p["attention_dropout"] > 0),
    ),
)


class MultiHeadSelfAttention(nn.Module):
    """Self-attention with a layer norm on each head's queries and keys."""

    def __init__(
        self, dim: int, num_heads: int, attention_dropout: float = 0.0, proj_dropout: float = 0.0
    ) -> None:
        super().__init__()
        if num_heads < 1 or dim % num_heads:
            raise SamefoldError(f"embed_dim ({dim}) must be divisible by num_heads ({num_heads}).")
        self.num_heads, self.attention_dropout = num_heads, attention_dropout
        self.qkv = nn.Linear(dim, 3 * dim)
        self.q_norm = nn.LayerNorm(dim // num_heads)
        self.k_norm = nn.LayerNorm(dim // num_heads)
        self.proj = nn.Linear(dim, dim)
        self.proj_dropout = Dropout(proj_dropout)

    def forward(self, x: Tensor, key_padding_mask: Tensor | None = None) -> Tensor:
        """`x` is (batch, tokens, dim). The mask is (batch, tokens), True for a real token."""
        # Each is (batch, heads, tokens, dim / heads).
        query, key, value = self.qkv(x).unflatten(2, (3, self.num_heads, -1)).permute(2, 0, 3, 1, 4)
        attended = F.scaled_dot_product_attention(
            self.q_norm(query),
            self.k_norm(key),
            value,
            attn_mask=None if key_padding_mask is None else key_padding_mask.bool()[:, None, None],
            dropout_p=self.attention_dropout if self.training else 0.0,
        )
        return self.proj_dropout(self.proj(attended.transpose(1, 2).flatten(2)))


class TransformerBlock(nn.Module):
    """`x + drop_path(gamma_1 * attention(norm(x)))`, and then the same with a dense branch."""

    def __init__(
        self,
        dim: int,
        num_heads: int,
        mlp_ratio: int = 4,
        dropout: float = 0.0,
        attention_dropout: float = 0.0,
        drop_path: float = 0.0,
        layerscale_init: float | None = 1e-4,
    ) -> None:
        super().__init__()
        if not 0 <= drop_path < 1:
            raise SamefoldError(f"drop_path_rate: expected 0 or more and under 1; got {drop_path}.")
        self.drop_path, hidden = drop_path, int(dim * mlp_ratio)
        self.norm1 = nn.LayerNorm(dim)
        self.attn = MultiHeadSelfAttention(dim, num_heads, attention_dropout, dropout)
        self.norm2 = nn.LayerNorm(dim)
        self.mlp = nn.Sequential(
            nn.Linear(dim, hidden),
            nn.GELU(),
            Dropout(dropout),
            nn.Linear(hidden, dim),
            Dropout(dropout),
        )
        self.gamma_1, self.gamma_2 = (
            None
            if layerscale_init is None
            else nn.Parameter(torch.full((dim,), float(layerscale_init)))
            for _ in range(2)
        )

    def forward(self, x: Tensor, key_padding_mask: Tensor | None = None) -> Tensor:
        def attended(kept: Tensor | slice) -> Tensor:
            mask = None if key_padding_mask is None else key_padding_mask[kept]
            return self.attn(self.norm1(x[kept]), mask)

        mixed = self._added(x, attended, self.gamma_1)
        return self._added(mixed, lambda kept: self.mlp(self.norm2(mixed[kept])), self.gamma_2)

    def _added(
        self, x: Tensor, branch: Callable[[Tensor | slice], Tensor], scale: Tensor | None
    ) -> Tensor:
        """`branch` is computed for the spectra that it is given."""
        scale = x.new_ones(()) if scale is None else scale
        if self.training and self.drop_path:
            survives = x.new_empty(len(x)).bernoulli_(1 - self.drop_path)
            scale = scale / (1 - self.drop_path)
            # A skipped branch need not be computed, but a GPU would wait to learn which those are.
            if x.is_cpu and survives.any():
                kept = survives.nonzero()[:, 0]
                return x.index_add(0, kept, (branch(kept) * scale).to(x.dtype))
            scale = survives[:, None, None] * scale
        return torch.addcmul(x, branch(slice(None)), scale)


class SpectralTransformer1D(Network):
    """Maps (batch, input_dim) bins to (batch, n_classes) logits.

    Bins are cut into patches, the last padded with zeros on the right. `pool` is "mean" over the
    patches or "cls" for a learned token. Stochastic depth rises from 0 to `drop_path_rate`.

    `pool="flatten"` is not in MaldiDeepKit. The head then gets every token, and patches are not
    normalised as they enter, which would make an empty one as loud as one with a peak.
    """

    flattens = False

    def __init__(
        self,
        input_dim: int,
        n_classes: int = 2,
        patch_size: int = 4,
        embed_dim: int = 64,
        depth: int = 6,
        num_heads: int = 4,
        mlp_ratio: int = 4,
        dropout: float = 0.1,
        attention_dropout: float = 0.0,
        drop_path_rate: float = 0.1,
        layerscale_init: float | None = 1e-4,
        pool: str = "mean",
        head_dim: int = 128,
    ) -> None:
        super().__init__()
        if pool not in ("mean", "cls", "flatten"):
            raise SamefoldError(f"pool: expected 'mean', 'cls' or 'flatten'; got {pool!r}.")
        if min(input_dim, patch_size, depth) < 1:
            raise SamefoldError("input_dim, patch_size and depth must each be 1 or more.")
        self.input_dim, self.patch_size = input_dim, patch_size
        n_tokens = math.ceil(input_dim / patch_size) + (pool == "cls")
        self.positions = n_tokens
        scores = num_heads * n_tokens if attention_dropout else 0
        self.values_per_row = n_tokens * max(embed_dim * max(3, mlp_ratio), scores)
        self.patch_embed = nn.Conv1d(1, embed_dim, patch_size, stride=patch_size)
        self.flattens = pool == "flatten"
        self.patch_norm = nn.Identity() if self.flattens else nn.LayerNorm(embed_dim)
        self.cls_token = _embedding(1, embed_dim) if pool == "cls" else None
        self.pos_embed = _embedding(n_tokens, embed_dim)
        self.dropout = Dropout(dropout)
        rates = (drop_path_rate * number / max(1, depth - 1) for number in range(depth))
        self.blocks = nn.ModuleList(
            TransformerBlock(
                embed_dim, num_heads, mlp_ratio, dropout, attention_dropout, rate, layerscale_init
            )
            for rate in rates
        )
        self.norm = nn.LayerNorm(embed_dim)
        self.head = nn.Sequential(
            nn.Linear(embed_dim * n_tokens if self.flattens else embed_dim, head_dim),
            nn.GELU(),
            Dropout(dropout),
            nn.Linear(head_dim, n_classes),
        )

    def forward(self, x: Tensor) -> Tensor:
        if x.shape[1:] != (self.input_dim,):
            raise SamefoldError(f"Expected (batch, {self.input_dim}) bins; got {tuple(x.shape)}.")
        patches = F.pad(x, (0, -self.input_dim % self.patch_size)).unflatten(
            1, (-1, self.patch_size)
        )
        # Patches do not overlap, so the convolution is one matrix product.
        tokens = F.linear(patches, self.patch_embed.weight[:, 0], self.patch_embed.bias)
        tokens = self.patch_norm(tokens)
        if self.cls_token is not None:
            tokens = torch.cat([self.cls_token.expand(len(x), 1, -1), tokens], dim=1)
        tokens = self.dropout(tokens + self.pos_embed)
        for block in self.blocks:
            tokens = block(tokens)
        tokens = self.norm(tokens)
        if self.flattens:
            return self.head(tokens.flatten(1))
        return self.head(tokens.mean(dim=1) if self.cls_token is None else tokens[:, 0])


POSITION_STD = 0.02


def _embedding(tokens: int, dim: int) -> nn.Parameter:
    return nn.Parameter(nn.init.trunc_normal_(torch.empty(1, tokens, dim), std=POSITION_STD))


def build(n_features: int, n_classes: int, params: Mapping[str, Any]) -> SpectralTransformer1D:
    names = inspect.signature(SpectralTransformer1D).parameters.keys() - {"input_dim", "n_classes"}
    network = SpectralTransformer1D(n_features, n_classes, **{name: params[name] for name in names})
    network.pos_embed.data *= params.get("position_std", POSITION_STD) / POSITION_STD
    return network
