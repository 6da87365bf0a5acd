"""A final model's file, handed on without its study."""

import io
import shutil
import zipfile

import numpy as np
import pandas as pd
import pytest

from numeric_study import COLUMN, rows
from samefold import SamefoldError
from samefold.workflow.commands.predict import predict

pytestmark = [pytest.mark.xdist_group("numeric"), pytest.mark.usefixtures("warm")]


def parts(content):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        for name in archive.namelist():
            part = archive.read(name)
            yield from parts(part) if name.endswith((".zip", ".npz")) else [(name, part)]


@pytest.mark.parametrize("target", ["modulus", "stiff"])
def test_the_file_alone_predicts_and_flags_as_its_folder_does(numeric, tmp_path, target):
    new = rows().drop(columns=COLUMN)[:20]
    new.loc[0, "CaCl2 (mM)"] = -1
    new.loc[1, new.filter(like="%w/v").columns] = rows().filter(like="%w/v").max()
    new.to_csv(data := tmp_path / "new.csv", index=False, sep=";", decimal=",")
    file = shutil.copy(numeric / f"final/{target}/ensemble.zip", tmp_path / "model.zip")
    alone = predict(file, data, None, None, tmp_path / "out.xlsx")
    pd.testing.assert_frame_equal(alone, predict(numeric, data, target, None, tmp_path / "b.csv"))
    assert alone["outside"][:2].tolist() == ["CaCl2 (mM)", ""]
    assert (alone["flagged"][:2].all(), alone["unfamiliarity"][1]) == (True, 100)
    assert alone["flagged"][2:].mean() < 0.2
    with pytest.raises(SamefoldError, match="is the model, and is left as it is"):
        predict(file, data, None, None, file)


def test_the_file_holds_no_row_group_or_path(numeric):
    table = rows()
    for name, part in parts((numeric / "final/modulus/ensemble.zip").read_bytes()):
        assert b"simulated study" not in part
        assert numeric.parents[1].name.encode() not in part
        if name.endswith(".npy"):
            array = np.load(io.BytesIO(part))
            assert len(table) not in array.shape, name
            assert np.isin(array, table[COLUMN]).sum() <= 4, name


def test_a_folds_model_predicts_too(numeric, tmp_path):
    tested = pd.read_csv(numeric / "tables/predictions_modulus.csv").query("model == 'MLP'")
    rows().iloc[tested["row"]].to_csv(data := tmp_path / "new.csv", index=False)
    file = next(numeric.glob("models/modulus/p/MLP/*.zip"))
    found = predict(file, data, None, None, tmp_path / "out.csv")
    np.testing.assert_allclose(found["y_pred"], tested["y_pred"], rtol=1e-5)
    assert found["unfamiliarity"].isna().all()
