"""A pickle from someone else's folder runs nothing. Each payload would only create a marker."""

import datetime
import io
import pickle
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
import torch

from samefold import SamefoldError
from samefold.core.storage import read_cache, write_cache
from samefold.core.unpickling import unpickled
from samefold.training.fitting import format_1, older


class Call:
    def __init__(self, *reduced):
        self.reduced = reduced

    def __reduce__(self):
        return self.reduced


def named(module, name):
    words = (b"\x8c" + bytes([len(word)]) + word.encode() for word in (module, name))
    return b"\x80\x04" + b"".join(words) + b"\x93."


@pytest.fixture(params=["cache", "format 1", "format 2"])
def opened(request, tmp_path):
    def read(content):
        if request.param != "cache":
            admit = format_1._admit if request.param == "format 1" else older.stand_in
            return unpickled(io.BytesIO(content), admit)
        (tmp_path / "cache").write_bytes(content)
        return read_cache(tmp_path / "cache")

    return read


@pytest.mark.parametrize(
    "name",
    [
        *("builtins getattr", "builtins eval", "functools partial", "joblib load", "numpy load"),
        *("pandas read_pickle", "pandas DataFrame.eval", "pandas HDFStore", "torch load"),
        *("samefold.core.storage os", "samefold.core.storage os.system", "samefold.__main__ main"),
        *(
            "samefold.core.storage Path",
            "samefold.core.storage write_text",
            "sklearn.dummy np.load",
        ),
    ],
)
def test_a_name_that_could_run_code_is_refused(opened, name):
    with pytest.raises(SamefoldError, match="could run code"):
        opened(named(*name.split()))


def test_a_call_is_not_made_from_inside_an_array_or_a_tensor(opened, tmp_path):
    payload = Call(open, (str(marker := tmp_path / "marker"), "w"))
    torch.save(payload, stored := io.BytesIO(), _use_new_zipfile_serialization=False)
    tensor = Call(torch.storage._load_from_bytes, (stored.getvalue(),))
    for holder in (payload, np.array([payload]), tensor):
        with pytest.raises((SamefoldError, pickle.UnpicklingError)):
            opened(pickle.dumps(holder))
    assert not marker.exists()


def test_no_array_gets_pointers_or_a_length_from_the_file(opened):
    blank = np.array([None]).__reduce__()[:2]
    from_bytes = np.zeros(1).__reduce_ex__(5)[0]
    unflagged = Call(np.dtype, ("O8", False, True), (3, "|", None, None, None, -1, -1, 0))
    for forged in (
        Call(*blank, (1, (1,), unflagged, False, bytes(8))),
        Call(*blank, (1, (10**12,), np.dtype(object), False, [None])),
        Call(*blank, (1, (10**12,), np.dtype(float), False, bytes(8))),
        Call(from_bytes, (bytes(8), unflagged, (1,), "C")),
        Call(from_bytes, (np.array([None]), np.dtype(int), (1,), "C")),
        Call(np.ndarray, ((1,), "O", bytes(8))),
    ):
        with pytest.raises((SamefoldError, pickle.UnpicklingError, ValueError, TypeError)):
            opened(pickle.dumps(forged))
    with pytest.raises((SamefoldError, pickle.UnpicklingError), match="ends early"):
        opened(pickle.BYTEARRAY8 + (2**40).to_bytes(8, "little"))


def test_an_admitted_class_cannot_be_changed(opened):
    change = pickle.dumps((None, {"transform": 1}), 2)[2:-1] + pickle.BUILD + pickle.STOP
    with pytest.raises((SamefoldError, pickle.UnpicklingError), match=r"change a class|run code"):
        opened(named("samefold.preprocessing.preprocessor", "Preprocessor")[:-1] + change)


def test_a_cache_comes_back_as_it_was(tmp_path):
    days = pd.to_datetime(["2020-01-02 03:04", None])
    columns = {"day": days, "utc": days.tz_localize("UTC"), "n": [1.5, None], "text": ["µ", None]}
    frame = pd.DataFrame(columns | {"any": [Decimal(1), datetime.date(2020, 1, 2)]})
    frame = frame.assign(kind=frame["text"].astype("category"), whole=pd.array([1, None]))
    cube = np.arange(24, dtype=">f4").reshape(2, 3, 4)
    arrays = [cube, cube.T, cube[:, ::2], cube.transpose(1, 0, 2), np.array(["a", "bc"])]
    arrays += [np.array([[1, "a"], [None, 2]], object).T, days.to_numpy(), np.zeros((0, 2))]
    arrays += [
        np.ones(2, [("a", "i1"), ("b", "f8")]),
        np.array(3),
        np.array([["µ\ud800", ""]] * 2, object).T,
    ]
    plain = [np.float32(1), np.str_("a"), np.str_(""), np.True_, days[0], {1}, frozenset("a"), b"1"]
    write_cache(tmp_path / "cache", (frame, frame["n"], arrays, plain, pd.NaT))
    *read, none = read_cache(tmp_path / "cache")
    pd.testing.assert_frame_equal(read[0], frame)
    pd.testing.assert_series_equal(read[1], frame["n"])
    for found, array in zip(read[2], arrays, strict=True):
        assert (found.tolist(), found.dtype.kind) == (array.tolist(), array.dtype.kind)
        assert found.flags.writeable or not array.flags.writeable
    assert (read[3], none) == (plain, pd.NaT)
