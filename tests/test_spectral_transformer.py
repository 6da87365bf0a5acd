import inspect
import re

import pytest
import torch
from torch import nn

import samefold
from samefold import MultiHeadSelfAttention, SamefoldError, SpectralTransformer1D, TransformerBlock


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.mark.parametrize(
    "name",
    [
        "MaldiTransformerClassifier",
        "SpectralTransformer1D",
        "TransformerBlock",
        "MultiHeadSelfAttention",
    ],
)
def test_parameters_and_defaults_are_the_documented_ones(shared, name):
    page = (shared / "reference/spectral_transformer.txt").read_text(encoding="utf-8")
    arguments = re.search(rf"class [\w.]*{name}\((.*)\)\[source", page)[1]
    documented = inspect.signature(eval(f"lambda {arguments}: None"))
    ours = inspect.signature(getattr(samefold, name))
    assert {n: p.default for n, p in ours.parameters.items()} == {
        n: p.default for n, p in documented.parameters.items()
    }


def test_attention_is_the_softmax_of_normalised_queries_and_keys():
    attention, x = MultiHeadSelfAttention(8, 2), torch.randn(3, 5, 8)
    heads = []
    for q, k, v in zip(
        *(part.chunk(2, dim=2) for part in attention.qkv(x).chunk(3, dim=2)), strict=True
    ):
        q, k = (nn.functional.layer_norm(part, [4]) for part in (q, k))
        heads.append((q @ k.mT / 2).softmax(dim=2) @ v)
    torch.testing.assert_close(attention(x), attention.proj(torch.cat(heads, dim=2)))


def test_tokens_marked_false_are_ignored():
    block, x = TransformerBlock(8, 2, layerscale_init=None), torch.randn(2, 6, 8)
    real = torch.arange(6).expand(2, 6) < 4
    torch.testing.assert_close(block(x, key_padding_mask=real)[:, :4], block(x[:, :4]))
    assert not torch.allclose(block(x)[:, :4], block(x[:, :4]))


def test_the_block_is_sequential_and_starts_near_the_identity():
    block, x = TransformerBlock(8, 2, layerscale_init=0.5), torch.randn(2, 6, 8)
    halfway = x + 0.5 * block.attn(block.norm1(x))
    torch.testing.assert_close(block(x), halfway + 0.5 * block.mlp(block.norm2(halfway)))
    assert (TransformerBlock(8, 2)(x) - x).abs().max() < 1e-3


def test_stochastic_depth_ramps_and_drops_whole_branches_per_spectrum():
    network = SpectralTransformer1D(16, depth=4, drop_path_rate=0.3)
    assert [block.drop_path for block in network.blocks] == pytest.approx([0, 0.1, 0.2, 0.3])
    block, x = (
        TransformerBlock(8, 2, drop_path=0.5, layerscale_init=None),
        torch.randn(1, 3, 8).repeat(800, 1, 1),
    )
    assert (block(x) == x).all(dim=(1, 2)).float().mean() == pytest.approx(0.25, abs=0.05)
    assert not (block.eval()(x) == x).all(dim=(1, 2)).any()


@pytest.mark.parametrize("pool", ["mean", "cls"])
def test_patches_are_a_convolution_over_bins_padded_on_the_right(pool):
    network, x = (
        SpectralTransformer1D(10, 3, patch_size=4, depth=1, pool=pool).eval(),
        torch.randn(2, 10),
    )
    tokens = network.patch_norm(network.patch_embed(nn.functional.pad(x, (0, 2))[:, None]).mT)
    if pool == "cls":
        tokens = torch.cat([network.cls_token.expand(2, 1, -1), tokens], dim=1)
    tokens = network.norm(network.blocks[0](tokens + network.pos_embed))
    pooled = tokens[:, 0] if pool == "cls" else tokens.mean(dim=1)
    torch.testing.assert_close(network(x), network.head(pooled))


@pytest.mark.parametrize("option", ["dropout", "attention_dropout"])
def test_dropout_acts_in_training_only(option):
    options = {"dropout": 0, "drop_path_rate": 0, "layerscale_init": None, option: 0.5}
    network, x = SpectralTransformer1D(16, depth=1, **options), torch.randn(2, 16)
    assert not torch.equal(network(x), network(x))
    assert torch.equal(network.eval()(x), network(x))


@pytest.mark.parametrize(
    ("options", "message"), [({"num_heads": 5}, "divisible"), ({"pool": "max"}, "pool")]
)
def test_impossible_settings_are_refused(options, message):
    with pytest.raises(SamefoldError, match=message):
        SpectralTransformer1D(16, **options)
