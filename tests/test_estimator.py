import pickle

import numpy as np
import pytest
from sklearn import config_context
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from samefold import SamefoldError, TabularNetClassifier, TabularNetRegressor, deep


@parametrize_with_checks([TabularNetClassifier(), TabularNetRegressor()])
def test_passes_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("name", deep.names())
def test_text_labels_come_back_and_a_pickle_predicts_the_same(name, blobs):
    X, y = blobs[0], np.array(["S", "R", "I"])[blobs[1]]
    fitted = TabularNetClassifier(name, max_epochs=3, hidden_dim=16).fit(X, y)
    assert fitted.classes_.tolist() == ["I", "R", "S"]
    np.testing.assert_array_equal(
        pickle.loads(pickle.dumps(fitted)).predict_proba(X), fitted.predict_proba(X)
    )


def test_groups_never_straddle_the_validation_split(blobs):
    X, y = blobs[:2]
    groups = np.array([f"patient {i % 20}" for i in range(len(y))])
    held = TabularNetClassifier(max_epochs=1).fit(X, y, groups=groups).validation_rows_
    assert len(held) == 21
    assert not set(groups[held]) & set(np.delete(groups, held))


def test_explicit_validation_rows_are_not_trained_on(blobs):
    X, y = blobs[:2]
    changed = X.copy()
    changed[:30] += 5
    fits = [
        TabularNetClassifier(max_epochs=1).fit(rows, y, validation_rows=range(30))
        for rows in (X, changed)
    ]
    np.testing.assert_array_equal(fits[0].predict_proba(X), fits[1].predict_proba(X))
    assert fits[0].history_[0]["val_loss"] != fits[1].history_[0]["val_loss"]


def test_groups_are_routed_through_a_pipeline_and_a_grid_search(blobs):
    X, y = blobs[:2]
    groups = np.arange(len(y)) // 7
    with config_context(enable_metadata_routing=True):
        net = TabularNetClassifier(max_epochs=2).set_fit_request(groups=True)
        grid = {"tabularnetclassifier__n_layers": [1, 2]}
        search = GridSearchCV(make_pipeline(StandardScaler(), net), grid, cv=GroupKFold(2))
        held = search.fit(X, y, groups=groups).best_estimator_[-1].validation_rows_
    assert not set(groups[held]) & set(np.delete(groups, held))


@pytest.mark.parametrize(
    ("params", "options", "message"),
    [
        ({"architecture": "Resnet"}, {}, "Did you mean 'ResNet'"),
        ({"optimizer": "adamw"}, {}, "optimizer: .* 'AdamW'"),
        ({"activation": "gelu"}, {}, "activation: .* 'GELU'"),
        ({"optimizer": "SGD", "lr": 1e30}, {}, "diverged in its first epoch"),
        ({}, {"groups": [1] * 140}, "needs two or more"),
        ({}, {"groups": [None] + [1, 2] * 69 + [1]}, "rows 0 have none"),
        ({}, {"groups": [1, 2] * 70, "validation_rows": [0]}, "groups 1 are split"),
        ({}, {"validation_rows": [999]}, "validation_rows: give indices"),
    ],
)
def test_errors_name_the_cause(blobs, params, options, message):
    with pytest.raises(SamefoldError, match=message):
        TabularNetClassifier(**params).fit(*blobs[:2], **options)
