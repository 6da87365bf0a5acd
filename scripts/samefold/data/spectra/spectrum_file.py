"""Reading one spectrum, whatever its format."""

import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np

from samefold.core.errors import SamefoldError
from samefold.data.files import read_bytes
from samefold.data.spectra.bruker import read_bruker
from samefold.data.spectra.pairs import read_text
from samefold.data.spectra.raw import EmptySpectrumError, RawSpectrum

BRUKER_FILES = ("fid", "acqu", "acqus")


def read_spectrum(path: str | Path, index: int | None = None) -> tuple[np.ndarray, np.ndarray]:
    """The m/z values, ascending, and the intensities of a spectrum.

    `path` is two-column text or a spreadsheet, mzML, mzXML (any of them gzipped), or a Bruker
    flex folder. `index` picks one of a file's several spectra; without it the first is read,
    with a warning. A file of numbered bins gives those numbers, which `prepare_spectrum` knows.
    """
    spectrum = load_spectrum(Path(path), index or 0)
    remarks = {
        f"holds {spectrum.in_file} spectra; the first was read": index is None
        and spectrum.in_file > 1,
        "has fewer points than its acqu announces": spectrum.cut_short,
        "holds the numbers of bins in place of masses": spectrum.numbers_bins,
    }
    for remark in (remark for remark, holds in remarks.items() if holds):
        warnings.warn(f"{path} {remark}.", stacklevel=2)
    return spectrum.mz, spectrum.intensity


def load_spectrum(path: Path, index: int = 0) -> RawSpectrum:
    if path.is_dir() or path.name in BRUKER_FILES:
        spectrum = read_bruker(path)
    elif not (content := read_bytes(path)).strip():
        raise EmptySpectrumError(f"{path.name} is empty.")
    elif content.removeprefix(b"\xef\xbb\xbf").lstrip().startswith(b"<"):
        from samefold.data.spectra.mzml import read_xml  # pyteomics takes a second to import

        spectrum = read_xml(path.name, content, index)
    else:
        spectrum = read_text(path, content)
    mz, intensity = spectrum.mz, spectrum.intensity
    if len(mz) == 0:
        raise EmptySpectrumError(f"{path.name} is empty.")
    if len(mz) != len(intensity) or not np.isfinite([mz, intensity]).all():
        raise SamefoldError(f"{path.name} is damaged: not every mass has one finite intensity.")
    order = np.argsort(mz, kind="stable")
    return replace(spectrum, mz=mz[order], intensity=intensity[order])
