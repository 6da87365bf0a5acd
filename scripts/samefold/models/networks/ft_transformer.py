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

from samefold.models.networks.layers import Dropout
from samefold.models.spec import NETWORK_DEFAULTS, NETWORK_SPACE, Model

MODEL = Model(
    name="FT_Transformer",
    family="network",
    defaults=NETWORK_DEFAULTS | {"hidden_dim": 64},
    space=NETWORK_SPACE,
    fit_seconds=2000,
    # Every layer but the last keeps eight heads' attention between all pairs of features, thrice.
    footprint=lambda p, features: (
        features
        * (5 * p["hidden_dim"] + (p["n_layers"] - 1) * (24 * features + 19 * p["hidden_dim"]))
    ),
)

HEADS = 8


class EncoderLayer(nn.Module):
    """Pre-norm attention and feed-forward.

    The head reads only the class token, so the `last` layer updates and returns that one alone.
    """

    def __init__(self, width: int, dropout: float, last: bool) -> None:
        super().__init__()
        self.last = last
        self.self_attn = nn.MultiheadAttention(width, HEADS, dropout, batch_first=True)
        self.linear1 = nn.Linear(width, 2 * width)
        self.linear2 = nn.Linear(2 * width, width)
        self.norm1 = nn.LayerNorm(width)
        self.norm2 = nn.LayerNorm(width)
        self.dropout = Dropout(dropout)

    def forward(self, tokens: Tensor) -> Tensor:
        normed = self.norm1(tokens)
        if self.last:
            tokens, attended = tokens[:, 0], self._attend_from_class_token(normed)
        else:
            attended, _ = self.self_attn(normed, normed, normed, need_weights=False)
        tokens = tokens + self.dropout(attended)
        widened = self.dropout(F.gelu(self.linear1(self.norm2(tokens))))
        return tokens + self.dropout(self.linear2(widened))

    def _attend_from_class_token(self, tokens: Tensor) -> Tensor:
        """Attention with one query, reordered so that no token needs a key or a value.

        q·(Kx) = (Kᵀq)·x and Σ a(Vx) = V(Σ ax): the projections act once a row, not once a token.
        The keys' bias shifts all of a head's scores alike, so the softmax ignores it.
        """
        to_query, to_key, to_value = self.self_attn.in_proj_weight.view(
            3, HEADS, -1, tokens.size(2)
        )
        query_bias, _, value_bias = self.self_attn.in_proj_bias.view(3, HEADS, -1)
        query = torch.einsum("rw,hdw->rhd", tokens[:, 0], to_query) + query_bias
        probes = torch.einsum("rhd,hdw->rhw", query / query.size(2) ** 0.5, to_key)
        shares = self.dropout((probes @ tokens.mT).softmax(dim=2))  # (rows, heads, tokens)
        values = torch.einsum("rhw,hdw->rhd", shares @ tokens, to_value)
        return self.self_attn.out_proj(
            (values + shares.sum(2, keepdim=True) * value_bias).flatten(1)
        )


class FTTransformer(nn.Module):
    def __init__(self, n_features: int, n_classes: int, params: Mapping[str, Any]) -> None:
        super().__init__()
        width = HEADS * max(1, params["hidden_dim"] // HEADS)
        n_tokens = n_features + 1
        self.values_per_row = n_tokens * max(3 * width, HEADS * n_tokens)
        self.weight = nn.Parameter(torch.randn(n_features, width) / width**0.5)
        self.bias = nn.Parameter(torch.zeros(n_features, width))
        self.cls = nn.Parameter(0.02 * torch.randn(1, 1, width))
        layers = nn.Sequential()
        for number in range(1, params["n_layers"] + 1):
            layers.append(EncoderLayer(width, params["dropout"], last=number == params["n_layers"]))
        self.encoder = nn.ModuleDict({"layers": layers})
        self.head = nn.Linear(width, n_classes)

    def forward(self, rows: Tensor) -> Tensor:
        features = torch.addcmul(self.bias, rows[:, :, None], self.weight)  # (rows, F, width)
        tokens = torch.cat([self.cls.expand(len(rows), 1, -1), features], dim=1)
        return self.head(self.encoder["layers"](tokens))


build = FTTransformer
