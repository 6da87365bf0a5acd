"""`samefold serve`, on a simulated study."""

import gzip
import html
import io
import os
import shutil
import subprocess
import sys
import tempfile

import openpyxl
import pandas as pd
import pytest
from playwright.sync_api import sync_playwright

from numeric_study import COLUMN, rows
from samefold import SamefoldError
from samefold.workflow.commands.predict import predict
from samefold.workflow.using.page import application
from samefold.workflow.using.prediction import InUse

pytestmark = pytest.mark.xdist_group("numeric")


@pytest.fixture
def model(numeric):
    return numeric / "final/modulus/ensemble.zip"


def client(model, password=None):
    models = [InUse.of_file(model, None, None, False)]
    return application(models, 1, password, ["localhost"]).test_client()


def uploaded(model, content, name="new.csv"):
    answer = client(model).post("/files", data={"files": (io.BytesIO(content), name)})
    return answer.status_code, html.unescape(answer.text)


@pytest.mark.long
def test_a_colleague_types_a_row_and_fills_in_the_sheet_in_a_browser(model, tmp_path):
    if not (chromium := shutil.which("chromium") or shutil.which("google-chrome")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs Chromium")
    (scratch := tmp_path / "scratch").mkdir()
    command = [sys.executable, "-m", "samefold", "serve", model, "--port", "0"]
    environment = os.environ | {"TMPDIR": str(scratch)}
    server = subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True)
    try:
        with sync_playwright() as driver:
            address, asked = server.stdout.readline().split()[1], []
            page = driver.chromium.launch(executable_path=chromium).new_page()
            page.on("request", lambda request: asked.append(request.url))
            page.goto(address)
            assert "trained on 240 rows in 24 groups" in page.inner_text("body")
            page.get_by_label("CaCl2").fill("-50")
            page.get_by_label("Cell Line").fill("<script>x</script>")
            page.click("text=Predict this row")
            said = page.inner_text("tr.flagged")
            assert "'CaCl2 (mM)' is -50" in said
            assert "never '<script>x</script>'" in said

            with page.expect_download() as sheet:
                page.click("text=Download a blank sheet")
            sheet.value.save_as(filled := tmp_path / "filled.xlsx")
            rows()[pd.read_excel(filled).columns][:5].to_excel(filled, index=False)
            page.set_input_files("[type=file]", filled)
            page.click("text=Predict the table")
            with page.expect_download() as workbook:
                page.click("text=Download the workbook")
            workbook.value.save_as(tmp_path / "page.xlsx")
    finally:
        server.kill()
        server.communicate()
    predict(model, filled, None, None, tmp_path / "terminal.xlsx")
    page, terminal = (openpyxl.load_workbook(tmp_path / f"{n}.xlsx") for n in ("page", "terminal"))
    assert list(page.active.values) == list(terminal.active.values)
    assert address.startswith("http://127.0.0.1:")
    assert all(u.startswith(address) for u in asked)
    assert not list(scratch.iterdir())


@pytest.mark.parametrize(
    "table",
    [rows().drop(columns="Tissue")[:3], rows()[:3].assign(**{"CaCl2 (mM)": [1, "lots", 3]})],
)
def test_a_bad_file_gets_the_terminals_message(model, tmp_path, table):
    table.drop(columns=COLUMN).to_csv(file := tmp_path / "new.csv", index=False)
    with pytest.raises(SamefoldError) as terminal:
        predict(model, file, None, None, tmp_path / "out.csv")
    status, text = uploaded(model, file.read_bytes(), "../../new.csv")
    assert status == 400
    assert str(terminal.value) in text
    assert tempfile.gettempdir() not in text


def test_an_upload_is_limited_packed_or_not(model):
    assert uploaded(model, b"1," * 10**6)[0] == 413
    assert "unpacks to more than" in uploaded(model, gzip.compress(b"1," * 10**7))[1]


def test_it_asks_for_its_password_and_answers_only_to_its_own_name(model):
    guarded = client(model, "sésame")
    for path in ("/", "/sheet.xlsx"):
        answers = (guarded.get(path, auth=auth) for auth in (None, ("a", "b"), ("a", "sésame")))
        assert [answer.status_code for answer in answers] == [401, 401, 200]
    assert guarded.post("/row", data={"0": "bone"}).status_code == 401
    assert client(model).get("/", headers={"Host": "other.test"}).status_code == 400
