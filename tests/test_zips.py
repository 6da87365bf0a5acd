"""A zip neither unpacks past the limit nor writes outside its folder."""

import io
import struct
import tracemalloc
import zipfile
import zlib

import numpy as np
import pandas as pd
import pytest

from samefold import SamefoldError, read_table
from samefold.core import zips
from samefold.core.zips import Zip


def zipped(files, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(file := io.BytesIO(), "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return file


@pytest.mark.parametrize("name", ["../x", "a/../../x", "{}/x", "..\\x", "C:/x", "link/x"])
def test_nothing_is_written_if_a_name_leads_outside(name, tmp_path):
    (folder := tmp_path / "into").mkdir()
    (folder / "link").symlink_to(tmp_path)
    with pytest.raises(SamefoldError, match="outside its folder"):
        Zip(zipped({"fine": b"", name.format(tmp_path): b"1"})).extract(folder)
    assert {path.name for path in [*tmp_path.iterdir(), *folder.iterdir()]} == {"into", "link"}


def test_files_come_out_whole_and_replace_none(tmp_path):
    content = np.random.default_rng(0).bytes(zips.CHUNK + 5)
    with Zip(zipped({"a/b.bin": content, "a/": b""})) as archive:
        archive.extract(tmp_path)
        assert (tmp_path / "a/b.bin").read_bytes() == content
        with pytest.raises(FileExistsError):
            archive.extract(tmp_path)


def test_the_limit_counts_the_zips_inside(monkeypatch):
    monkeypatch.setattr(zips, "ANY_ZIP_MB", 1)
    with pytest.raises(SamefoldError, match="more than 1 MB"):
        Zip(zipped({"a": bytes(1_000_001)}))
    inner = zipped({"a": bytes(600_000)}).getvalue()
    outer = Zip(zipped({"1.zip": inner, "2.zip": inner}))
    assert len(outer.inner("1.zip").read("a")) == 600_000
    with pytest.raises(SamefoldError, match="more than 1 MB"):
        outer.inner("2.zip")


@pytest.mark.parametrize("method", [zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2])
def test_a_part_that_understates_its_size_is_not_unpacked(method):
    true, stated = struct.pack("<I", 10_000_000), struct.pack("<I", 10)
    lying = zipped({"a": bytes(10_000_000)}, method).getvalue().replace(true, stated)
    tracemalloc.start()
    with pytest.raises(SamefoldError):
        Zip(io.BytesIO(lying)).read("a")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 5_000_000


def test_a_workbook_that_understates_a_size_is_refused_though_its_checksum_fits(tmp_path):
    pd.DataFrame({"a": [1, 2], "b": [3, 4]}).to_excel(path := tmp_path / "t.xlsx", index=False)
    with zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED) as book:
        book.writestr("more", bytes(54321))
    assert len(read_table(path)) == 2
    content = path.read_bytes()
    for true, stated in (54321, 10), (zlib.crc32(bytes(54321)), zlib.crc32(bytes(10))):
        content = content.replace(struct.pack("<I", true), struct.pack("<I", stated))
    path.write_bytes(content)
    with pytest.raises(SamefoldError, match=r"t\.xlsx"):
        read_table(path)


def test_arrays_are_numpys_but_hold_no_objects_and_no_more_than_is_there():
    arrays = {"f": np.eye(3)[:2].T, "text": np.array(["a", "bc"]), "one": np.array(1), "no": []}
    np.savez(file := io.BytesIO(), **arrays)
    np.testing.assert_equal(Zip(file).arrays(), arrays)
    np.savez(objects := io.BytesIO(), a=np.array([None]))
    header = {"descr": "<f8", "fortran_order": False, "shape": (10**12,)}
    np.lib.format.write_array_header_1_0(huge := io.BytesIO(), header)
    for file in (objects, zipped({"a.npy": huge.getvalue()})):
        with pytest.raises(SamefoldError, match="cannot be read"):
            Zip(file).arrays()
