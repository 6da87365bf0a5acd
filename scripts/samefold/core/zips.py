"""Reading a zip that someone else may have made. It fills neither memory nor another folder."""

import io
import os
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PureWindowsPath
from typing import IO, Self

import numpy as np

from samefold.core.errors import SamefoldError

ANY_ZIP_MB, TIMES_ITS_SIZE = 256, 50
"""A zip may unpack to the larger of these, with all the zips inside it."""
CHUNK = 2**20


class Zip:
    """Use it in a `with` statement. Whatever is wrong with the file is a `SamefoldError`."""

    def __init__(self, source: str | Path | IO[bytes], name: str = "", outer: Self | None = None):
        self.name = name or str(source)
        self._outermost: Zip = outer._outermost if outer else self
        with self._reading():
            self._zip = zipfile.ZipFile(source)
            size = self._zip.fp.seek(0, os.SEEK_END)  # type: ignore[union-attr]
        self._parts = {part.filename: part for part in self._zip.infolist() if not part.is_dir()}
        self._limit, self._size = max(ANY_ZIP_MB * 10**6, TIMES_ITS_SIZE * size), 0
        self._outermost._size += sum(part.file_size for part in self._parts.values())
        if self._outermost._size > self._outermost._limit:
            raise SamefoldError(
                f"{self.name} would unpack to more than {ANY_ZIP_MB} MB and {TIMES_ITS_SIZE} "
                "times its size, which is samefold's limit."
            )

    def __str__(self) -> str:
        return self.name

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._zip.close()

    @property
    def names(self) -> list[str]:
        """Of its files."""
        return list(self._parts)

    def read(self, name: str) -> bytes:
        return b"".join(self._chunks(name))

    def inner(self, name: str) -> Self:
        """A zip inside this one. Each call counts towards the limit."""
        return type(self)(io.BytesIO(self.read(name)), f"{self.name} ({name})", self)

    def arrays(self) -> dict[str, np.ndarray]:
        """Of an `.npz` file."""
        with self._reading():
            return {name.removesuffix(".npy"): array_of(self.read(name)) for name in self.names}

    def extract(self, folder: Path) -> None:
        """Write plain files, and no links. None that exists is replaced."""
        for name in self.names:
            spelled = PureWindowsPath(name)  # which takes both kinds of slash
            inside = (folder / name).resolve().is_relative_to(folder.resolve())
            if spelled.anchor or ".." in spelled.parts or not inside:
                raise SamefoldError(f"{self.name} holds {name!r}, which lies outside its folder.")
        for name in self.names:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            with (folder / name).open("xb") as file:
                file.writelines(self._chunks(name))

    def _chunks(self, name: str) -> Iterator[bytes]:
        """zipfile stops at a part's declared size, but bounds each step only for these methods."""
        if not (part := self._parts.get(name)):
            raise SamefoldError(f"{self.name} has no {name}. It is another file, or is damaged.")
        if part.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise SamefoldError(f"{self.name}: {name} is packed by another method than deflate.")
        with self._reading(), self._zip.open(part) as file:
            while chunk := file.read(CHUNK):
                yield chunk

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except (OSError, EOFError, ValueError, RuntimeError, zipfile.BadZipFile, zlib.error) as why:
            raise SamefoldError(f"{self.name} cannot be read as a zip file: {why}") from None


def array_of(content: bytes) -> np.ndarray:
    """Of an `.npy` file. `np.load` would set aside whatever memory the header asks for."""
    file, npy = io.BytesIO(content), np.lib.format
    header = (
        npy.read_array_header_1_0 if npy.read_magic(file)[0] == 1 else npy.read_array_header_2_0
    )
    shape, by_column, dtype = header(file)
    flat = np.frombuffer(content, dtype, offset=file.tell()).copy()  # it refuses Python objects
    return flat.reshape(shape, order="F" if by_column else "C")
