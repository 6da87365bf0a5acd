"""A transformer over one token per feature, read out at a class token.

After Gorishniy et al. (2021), with these differences: every feature is numeric, so there are no
category embeddings; the feed-forward layer is twice the token width and always uses GELU; and
no norm precedes the head.
"""

from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from samefold.models.network import Network
from samefold.models.networks.dropout import Dropout
from samefold.models.spec import NETWORK_DEFAULTS, NETWORK_SPACE, NETWORK_STARTS, Model, Size

MODEL = Model(
    name="FT_Transformer",
    family="network",
    defaults=NETWORK_DEFAULTS | {"hidden_dim": 64},
    space=NETWORK_SPACE,
    fit_seconds=2000,
    # Every layer but the last keeps eight heads' attention between all pairs of features, thrice.
    footprint=lambda features, outputs, hidden_dim, n_layers, **_: Size(
        weights=hidden_dim * (2 * features + 8 * n_layers * hidden_dim + outputs),
        per_row=features * (5 * hidden_dim + (n_layers - 1) * (24 * features + 19 * hidden_dim)),
    ),
    starts=NETWORK_STARTS,
)

HEADS = 8


class EncoderLayer(nn.Module):
    """Pre-norm attention and feed-forward, on (tokens, rows, width).

    The head reads only the class token, so the `last` layer updates and returns that one alone.
    """

    def __init__(self, width: int, dropout: float, last: bool) -> None:
        super().__init__()
        self.last = last
        self.self_attn = nn.MultiheadAttention(width, HEADS)  # only its parameters are used
        self.linear1 = nn.Linear(width, 2 * width)
        self.linear2 = nn.Linear(2 * width, width)
        self.norm1 = nn.LayerNorm(width)
        self.norm2 = nn.LayerNorm(width)
        self.dropout = Dropout(dropout)

    def forward(self, tokens: Tensor) -> Tensor:
        normed = self.norm1(tokens)
        if self.last:
            return self._updated(tokens[0], self._attend_from_class_token(normed))
        return self._updated(tokens, self._attend(*(F.linear(normed, *p) for p in self._qkv())))

    def first(self, values: Tensor, lines: Tensor) -> Tensor:
        """`forward` of the tokens `values @ lines`, for (tokens, rows, 2) and (tokens, 2, width).

        A feature's tokens x·w + b lie on a line. Normalised, they are mixes of three vectors, so
        those three are projected in place of every row's token.
        """
        centred = lines - lines.mean(dim=2, keepdim=True)
        with torch.autocast("cuda" if values.is_cuda else "cpu", enabled=False):
            squares = ((values @ (centred @ centred.mT)) * values).sum(dim=2, keepdim=True)
        spread = (squares.clamp(min=0) / lines.size(2) + self.norm1.eps).sqrt()
        mixes = F.pad(values / spread, (0, 1), value=1.0)
        shift = self.norm1.bias.expand(len(lines), 1, -1)
        vectors = torch.cat([centred * self.norm1.weight, shift], dim=1)
        if self.last:
            return self._updated(lines[0, 1], self._attend_from_class_token(mixes @ vectors))
        projected = (
            mixes @ (F.linear(vectors, weight) + F.pad(bias[None], (0, 0, 2, 0)))
            for weight, bias in self._qkv()
        )
        return self._updated(values @ lines, self._attend(*projected))

    def _qkv(self) -> list[tuple[Tensor, Tensor]]:
        """The three projections' weights and biases, the queries' with attention's scale."""
        weights, biases = self.self_attn.in_proj_weight, self.self_attn.in_proj_bias
        (to_query, query_bias), *others = zip(weights.chunk(3), biases.chunk(3), strict=True)
        scale = self.self_attn.head_dim**-0.5
        return [(to_query * scale, query_bias * scale), *others]

    def _updated(self, tokens: Tensor, attended: Tensor) -> Tensor:
        tokens = tokens + self.dropout(self.self_attn.out_proj(attended))
        widened = self.dropout(F.gelu(self.linear1(self.norm2(tokens))))
        return tokens + self.dropout(self.linear2(widened))

    def _attend(self, *projected: Tensor) -> Tensor:
        # Each is (rows × heads, tokens, width / heads).
        query, key, value = (
            part.view(len(part), -1, self.self_attn.head_dim).transpose(0, 1) for part in projected
        )
        if query.is_cpu:  # where torch's fused attention has no dropout
            attended = self.dropout((query @ key.mT).softmax(dim=2)) @ value
        else:
            attended = F.scaled_dot_product_attention(
                query[None], key[None], value[None], None, self.training * self.dropout.p, scale=1
            )[0]
        return attended.transpose(0, 1).reshape(projected[0].shape)

    def _attend_from_class_token(self, tokens: Tensor) -> Tensor:
        """Attention with one query, reordered so that no token needs a key or a value.

        q·(Kx) = (Kᵀq)·x and Σ a(Vx) = V(Σ ax): the projections act once a row, not once a token.
        The keys' bias shifts all of a head's scores alike, so the softmax ignores it.
        """
        to_query, (to_key, _), (to_value, value_bias) = self._qkv()
        to_key, to_value, value_bias = (
            part.unflatten(0, (HEADS, -1)) for part in (to_key, to_value, value_bias)
        )
        query = F.linear(tokens[0], *to_query).unflatten(1, (HEADS, -1))
        probes, by_row = torch.einsum("rhd,hdw->rhw", query, to_key), tokens.transpose(0, 1)
        shares = self.dropout((by_row @ probes.mT).softmax(dim=1)).mT  # (rows, heads, tokens)
        values = torch.einsum("rhw,hdw->rhd", shares @ by_row, to_value)
        return (values + shares.sum(2, keepdim=True) * value_bias).flatten(1)


class FTTransformer(Network):
    def __init__(self, n_features: int, n_classes: int, params: Mapping[str, Any]) -> None:
        super().__init__()
        width = HEADS * max(1, params["hidden_dim"] // HEADS)
        n_tokens = n_features + 1
        self.values_per_row = n_tokens * max(3 * width, HEADS * n_tokens)
        self.positions = n_tokens if params["n_layers"] > 1 else 1
        self.weight = nn.Parameter(torch.randn(n_features, width) / width**0.5)
        self.bias = nn.Parameter(torch.zeros(n_features, width))
        self.cls = nn.Parameter(0.02 * torch.randn(1, 1, width))
        self.layers = [
            EncoderLayer(width, params["dropout"], last=number == params["n_layers"])
            for number in range(1, params["n_layers"] + 1)
        ]
        self.encoder = nn.ModuleDict({"layers": nn.ModuleList(self.layers)})
        self.head = nn.Linear(width, n_classes)

    def forward(self, rows: Tensor) -> Tensor:
        # The class token comes first, as a feature with no weight.
        lines = torch.cat([F.pad(self.cls, (0, 0, 1, 0)), torch.stack([self.weight, self.bias], 1)])
        values = F.pad(rows.T[:, :, None], (0, 1, 0, 0, 1, 0), value=1.0)
        tokens = self.layers[0].first(values, lines)
        for layer in self.layers[1:]:
            tokens = layer(tokens)
        return self.head(tokens)


build = FTTransformer
