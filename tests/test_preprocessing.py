import numpy as np
import pandas as pd
import pytest
from sklearn import preprocessing as sk
from sklearn.impute import SimpleImputer

from builders import table_of, task_of
from samefold import SamefoldError
from samefold.core.settings import Block, Protocol, Validation
from samefold.data.simulate import simulate_scaffolds
from samefold.folds.preprocessing.blocks import plan_columns
from samefold.folds.preprocessing.fold import preprocess_fold
from samefold.folds.preprocessing.preprocessor import Preprocessor
from samefold.folds.protocols import make_splits


def transformed(columns, training, *rules):
    """All rows, as preprocessed by the first `training` of them."""
    table = table_of(columns)
    plans = plan_columns(table, list(table.values), [Block(**rule) for rule in rules])
    fitted = Preprocessor.fit(plans, table.values[:training])
    return pd.DataFrame(fitted.transform(table.values), columns=fitted.feature_names)


@pytest.mark.parametrize("impute", ["median", "mean", "most_frequent"])
@pytest.mark.parametrize(
    ("scale", "scaler"),
    [
        ("standard", sk.StandardScaler()),
        ("minmax", sk.MinMaxScaler()),
        ("robust", sk.RobustScaler()),
        ("quantile", sk.QuantileTransformer(n_quantiles=65)),
        ("none", sk.FunctionTransformer()),
    ],
)
def test_numbers_come_out_as_from_scikit_learn(impute, scale, scaler):
    rng = np.random.default_rng(0)
    X = np.where(rng.random((90, 2)) < 0.2, np.nan, rng.lognormal(size=(90, 2)).round(2))
    rule = {"impute": impute, "scale": scale, "clip": False, "flag_missing": False}
    filled = SimpleImputer(strategy=impute).fit(X[:65]).transform(X)
    ours = transformed({"a": X[:, 0], "b": X[:, 1], "id": range(90)}, 65, rule)[["a", "b"]]
    # At the ends scikit-learn's quantiles jump to 0 and 1, ties or not.
    np.testing.assert_allclose(ours, scaler.fit(filled[:65]).transform(filled), atol=1e-5)


@pytest.mark.parametrize("scale", ["standard", "minmax", "robust", "quantile"])
@pytest.mark.parametrize("unit", [1e170, 1e-170, 1e305])
@pytest.mark.filterwarnings("error")
def test_huge_and_tiny_numbers_scale_as_ordinary_ones(scale, unit):
    x = np.random.default_rng(0).lognormal(size=30)
    result = transformed({"a": x, "b": x * unit}, 20, {"scale": scale})
    np.testing.assert_allclose(result["b"], result["a"], atol=1e-5)


def test_a_number_that_a_model_cannot_hold_is_refused_with_a_remedy_that_works():
    columns = {"a": [1, 2, 3], "b": [1, 2, 5e170]}
    with pytest.raises(SamefoldError, match=r"'b' reaches 5e\+170.*transform: log1p"):
        transformed(columns, 3, {"scale": "none"})
    assert transformed(columns, 3, {"scale": "none", "transform": "log1p"})["b"].is_unique


def test_defaults_fill_flag_scale_and_clip_far_out():
    result = transformed(
        {"gaps": [1, 3, None, 900], "still": [5, 5, 5, 8], "full": [0, 1, 2, None]}, 3
    )
    assert list(result) == ["gaps", "gaps reported", "still", "full"]
    np.testing.assert_allclose(result["gaps"], np.array([-1, 1, 0, 21]) * 1.5**0.5, rtol=1e-6)
    assert result["gaps reported"].tolist() == [1, 1, 0, 1]
    assert result["still"].tolist() == [0, 0, 0, 0]


@pytest.mark.parametrize(
    ("clip", "even", "sparse"), [("far", 60, 5), (True, 8, 5), (False, 60, 60)]
)
def test_a_column_with_a_long_tail_is_clipped_sooner_than_an_even_one(clip, even, sparse):
    columns = {"even": [*range(9), 60], "sparse": [0] * 8 + [5, 60]}
    result = transformed(columns, 9, {"scale": "none", "clip": clip})
    assert result.iloc[-1].tolist() == [even, sparse]


def test_special_fills():
    columns = {
        "material": [0, 0, 0, 2, 4, None, None],
        "line": ["a", "a", "b", "b", "b", "a", "new"],
        "density": [1, 3, 10, 20, 30, None, None],
        "heat": [None] * 5 + [37, None],
    }
    plain = {"scale": "none", "flag_missing": False}
    result = transformed(
        columns,
        5,
        plain | {"columns": "material", "impute": "nonzero_median"},
        plain | {"columns": "density", "impute": {"median_by": "line"}},
        plain | {"columns": "heat", "impute": 22},
    )
    assert result.loc[5:, ["material", "density", "heat"]].to_numpy().tolist() == [
        [3, 2, 22],
        [3, 10, 22],
    ]


def test_an_unseen_category_is_all_zeros_in_every_encoding():
    columns = {"c": ["b", "a", "A", None, "unseen"], "id": range(5)}

    def encoded(**rule):
        return (
            transformed(columns, 4, {"columns": "c"} | rule).drop(columns="id").to_numpy().tolist()
        )

    assert encoded() == [[0, 0, 1], [0, 1, 0], [0, 1, 0], [1, 0, 0], [0, 0, 0]]
    assert encoded(max_categories=1) == [[0], [1], [1], [0], [0]]
    assert encoded(encode="binary") == [[1, 1], [0, 1], [0, 1], [1, 0], [0, 0]]
    assert encoded(encode="ordinal", order=["b", "a"]) == [[0.5], [1], [1], [0], [0]]


def test_the_first_rule_that_selects_a_column_takes_it():
    table = table_of(dict.fromkeys(["a", "b", "c", "temp 1", "Temp 2", "z"], (1, 2)))
    rules = [
        Block(columns=["B", {"pattern": "^temp"}], scale="robust"),
        Block(columns={"from": "a", "to": "c"}, scale="minmax"),
    ]
    scales = [plan.rule.scale for plan in plan_columns(table, list(table.values), rules)]
    assert scales == ["minmax", "robust", "minmax", "robust", "robust", "standard"]


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ({"columns": "numbr"}, "no column 'numbr'. Did you mean 'number'"),
        ({"columns": {"from": "word", "to": "number"}}, "Swap"),
        ({"columns": {"pattern": "zz"}}, "matches no column"),
        ({"columns": "word", "scale": "minmax"}, "act on numbers"),
        ({"columns": "word", "encode": "binary", "bits": 1}, "need 2 bits"),
        ({"columns": "word", "encode": "ordinal", "order": ["a"]}, r"add \['b', 'c'\]"),
    ],
)
def test_a_bad_rule_is_named(rule, message):
    with pytest.raises(SamefoldError, match=rf"preprocess\[0\].*{message}"):
        transformed({"number": [1, 2, 3], "word": list("abc")}, 3, rule)


def test_gaps_cannot_be_filled_by_the_target():
    table = table_of({"x": [1, 2], "y": [0, 1]})
    with pytest.raises(SamefoldError, match="'y' is not a feature"):
        plan_columns(table, ["x"], [Block(impute={"median_by": "y"})])


def test_an_inner_split_is_preprocessed_by_its_own_training_rows():
    table = table_of(simulate_scaffolds(200, 20))
    task = task_of(table, "Study", column="Printability")
    protocol = Protocol(name="p", kind="leave_one_out", column="Tissue")
    splits = make_splits(table, task, protocol, Validation(inner_folds=2), seed=0)
    data, preprocessors = preprocess_fold(table, task, splits, 0, [])
    for matrices, fitted in zip([*data.inner, data.whole], preprocessors, strict=True):
        calcium = matrices.X[:, fitted.feature_names.index("CaCl2 (mM)")]
        assert (calcium.mean(), calcium.std()) == pytest.approx((0, 1), abs=1e-5)
        assert not any(name.startswith("Tissue") for name in fitted.feature_names)


def test_a_table_of_only_categories_is_encoded():
    result = transformed({"ink": ["a", "b", "a"], "cure": ["uv", "uv", "heat"]}, 3)
    assert result.to_numpy().tolist() == [[1, 0, 0, 1], [0, 1, 0, 1], [1, 0, 1, 0]]
