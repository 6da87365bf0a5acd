import pytest

from builders import table_of, task_of
from samefold import SamefoldError
from samefold.core.settings import Group


def task(y, **options):
    return task_of(table_of({"x": range(len(y)), "y": y}), **options)


def groups_of(cells, **rule):
    table = table_of({"x": 0, "y": [i % 2 for i in range(len(cells))], "g": cells})
    return task_of(table, Group(column="g", **rule))


def test_labels_keep_their_spelling_and_numbers_sort_by_value():
    assert task(["10", "9", "02"]).classes == ["02", "9", "10"]
    assert task(["None", "Mild"]).classes == ["Mild", "None"]


def test_spellings_of_one_label_are_one_class_on_record():
    made = task(["1", "1.0", " 1", "Yes", "yes", "Yes"])
    assert made.classes == ["1", "Yes"]
    assert made.y.tolist() == [0, 0, 0, 1, 1, 1]
    assert "'Yes' = 'yes'" in made.findings[0].message


def test_rows_without_a_target_or_of_a_dropped_class_keep_their_numbers():
    made = task(["1", "", "2", "3", "1"], drop_classes=[1])
    assert made.rows.tolist() == [2, 3]
    assert made.findings[0].rows == [1]
    assert "line 3 of data.csv" in made.findings[0].message


def test_order_and_positive_class_come_from_the_config():
    assert task(["mid", "low", "high"], ordinal=["low", "mid", "high"]).y.tolist() == [1, 0, 2]
    assert task(["R", "S"], positive="R").kind.positive == 0
    assert (
        task(["No", "Yes"], positive=False).kind.positive == 0
    )  # YAML's reading of `positive: No`


def test_targets_groups_and_ignored_columns_are_not_features():
    table = table_of({" Nozzle  (µm)": [1, 2], "x": [1, 2], "y": [0, 1], "g": [0, 1]})
    assert task_of(table, "G", ignore=["nozzle (μm)"]).features == ["x"]


def test_spellings_of_one_group_are_merged_but_different_numbers_are_not():
    same = ["10.1/a(b)", "https://doi.org/10.1/A(b)", "10.1/a%28b%29", "doi: 10.1/a(b)"]
    made = groups_of([*same, "1.1", "1.10"])
    assert made.groups.tolist() == ["10.1/a(b)"] * 4 + ["1.1", "1.10"]
    assert made.findings[0].rows == [0, 1, 2, 3]


def test_groups_can_be_extracted_merged_and_dropped():
    assert groups_of(["p1-a", "p1-b", "p2-a"], pattern=r"^(\w+)-").groups.tolist() == [
        "p1",
        "p1",
        "p2",
    ]
    merged = groups_of(["s-1", "s-2", "t", "u", "v"], merge=["s-*", ["t", "u"]])
    assert merged.groups.tolist() == ["s-1", "s-1", "t", "t", "v"]
    assert groups_of(["a", "b", ""], blank="drop").rows.tolist() == [0, 1]


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: task([0, 1], column="yy"), "targets.t.column: data.csv has no column 'yy'.*'y'"),
        (lambda: task([0, 0]), "leaves 1 classes"),
        (lambda: task([0, 1], drop_classes=[7]), "drop_classes: there is no class 7"),
        (lambda: task(list("abc"), ordinal=True), r"ordinal: \['a', 'b', 'c'\]"),
        (lambda: task(list("abc"), ordinal=["a", "b"]), "list each class once"),
        (lambda: task(list("abc"), positive="a"), "two classes"),
        (lambda: task([0, 1], ignore=["x"]), "no column of data.csv is left"),
        (lambda: groups_of(["a-1", "b"], pattern="(.)-"), "does not match 'b' on line 3"),
        (lambda: groups_of(["a", "b"], merge=["c*"]), "merge: no group matches 'c\\*'"),
    ],
)
def test_errors_name_the_key_and_what_would_work(make, message):
    with pytest.raises(SamefoldError, match=message):
        make()
