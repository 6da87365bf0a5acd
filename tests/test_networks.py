import pickle

import numpy as np
import pytest
import torch

from samefold import deep
from samefold.models.registry import networks
from samefold.models.spec import ACTIVATION

PARAMS = {"n_layers": 2, "hidden_dim": 32, "dropout": 0.0}
every_network = pytest.mark.parametrize("name", networks())


@pytest.mark.parametrize("name", deep.names())
@pytest.mark.parametrize(("number", "activation"), list(enumerate(ACTIVATION.values)))
def test_outputs_and_gradients_equal_the_published_networks(reference, name, number, activation):
    params = PARAMS | {"n_layers": 1 + number % 3, "hidden_dim": 36, "activation": activation}
    torch.manual_seed(number)
    theirs, ours = reference.build(name, 11, 4, params), deep.build(name, 11, 4, params)
    with torch.no_grad():  # fresh biases are zero and fresh layers alike, which would hide faults
        for parameter in theirs.parameters():
            parameter.add_(0.1 * torch.randn_like(parameter))
    ours.load_state_dict(theirs.state_dict())
    X, y = torch.randn(16, 11), torch.randint(4, (16,))

    for training in (True, False):
        results = []
        for network in (theirs, ours):
            network.train(training).zero_grad()
            logits = network(X)
            torch.nn.functional.cross_entropy(logits, y).backward()
            gradients = {key: p.grad for key, p in network.named_parameters()}
            results.append({"logits": logits, **gradients, **dict(network.named_buffers())})
        assert list(results[0]) == list(results[1])
        torch.testing.assert_close(results[1], results[0], atol=2e-5, rtol=1e-4)


@pytest.mark.parametrize("name", deep.names())
def test_dropout_adds_as_much_noise_as_in_the_published_networks(reference, name):
    params = PARAMS | {"dropout": 0.3}
    torch.manual_seed(0)
    theirs, ours = reference.build(name, 6, 3, params), deep.build(name, 6, 3, params)
    ours.load_state_dict(theirs.state_dict())
    X = torch.randn(8, 6).repeat(500, 1)
    with torch.no_grad():
        noise = [net(X).view(500, 8, 3).std(dim=0).mean().item() for net in (theirs, ours)]
    assert noise[1] == pytest.approx(noise[0], rel=0.05)


@every_network
def test_learns_an_easy_problem(name, blobs):
    params = networks()[name].defaults | {"hidden_dim": 32, "max_epochs": 80, "batch_size": 32}
    network, _ = deep.train(name, params, *blobs, 3, "cpu", patience=80)
    assert (deep.predict_proba(network, blobs[2], "cpu").argmax(axis=1) == blobs[3]).mean() > 0.9


@every_network
def test_pickles_and_predicts_a_single_row(name):
    network, X = deep.build(name, 5, 3, PARAMS), np.ones((1, 5))
    copy = pickle.loads(pickle.dumps(network))
    expected = deep.predict_proba(network, X, "cpu")
    assert expected.shape == (1, 3)
    np.testing.assert_array_equal(deep.predict_proba(copy, X, "cpu"), expected)


def test_encoder_layers_start_from_different_weights():
    first, second = deep.build("FT_Transformer", 5, 2, PARAMS).encoder["layers"]
    assert not torch.equal(first.linear1.weight, second.linear1.weight)


def test_attention_over_wide_rows_is_predicted_in_small_batches():
    network, sizes = deep.build("FT_Transformer", 800, 2, PARAMS | {"n_layers": 1}), []
    network.register_forward_pre_hook(lambda _, args: sizes.append(len(args[0])))
    assert deep.predict_proba(network, np.zeros((20, 800)), "cpu").shape == (20, 2)
    assert max(sizes) * 8 * 801**2 <= 2**24


def test_an_unknown_network_is_a_key_error_that_suggests_one():
    with pytest.raises(KeyError, match="Did you mean 'ResNet'"):
        deep.build("resnet", 3, 2, PARAMS)
