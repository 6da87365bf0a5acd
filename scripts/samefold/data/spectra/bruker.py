"""Raw spectra from Bruker flex instruments: a `fid` of counts beside an `acqu` of settings."""

import re
from pathlib import Path

import numpy as np

from samefold.core.errors import SamefoldError, listed
from samefold.data.files import read_bytes
from samefold.data.spectra.acquisition import folder_of
from samefold.data.spectra.raw import RawSpectrum


def read_bruker(path: Path) -> RawSpectrum:
    """`path` is the `fid`, a file beside it, or a folder with exactly one `fid` below it."""
    found = sorted(path.rglob("fid")) if path.is_dir() else [path.with_name("fid")]
    if len(found) != 1:
        below = f": {listed((fid.parent.relative_to(path) for fid in found), 3)}" if found else ""
        raise SamefoldError(f"{path} has {len(found)} Bruker spectra (fid files){below}. Name one.")
    (fid,) = found
    acqu = next((p for p in map(fid.with_name, ("acqu", "acqus")) if p.is_file()), None)
    if acqu is None:
        raise SamefoldError(f"{fid} has no acqu or acqus beside it, so its masses are unknown.")
    text = read_bytes(acqu).decode("latin-1")
    fields = {key: value.strip() for key, value in re.findall(r"##\$(\w+)=([^#]*)", text)}
    _require_quadratic(fields, acqu)

    def number(key: str) -> float:
        try:
            return float(fields[key].split()[0].replace(",", "."))
        except (LookupError, ValueError):
            raise SamefoldError(f"{acqu} has no number for {key}.") from None

    content, points = read_bytes(fid), number("TD")
    if not points >= 0:
        raise SamefoldError(f"{acqu} announces {points:g} points.")
    stored = int(min(points, len(content) // 4))
    counts = np.frombuffer(content, ">i4" if number("BYTORDA") else "<i4", count=stored)

    # flight time = ML2 + sqrt(1e12 / ML1) u + ML3 u², with u = sqrt(m/z); solved for u.
    flight = number("DELAY") + number("DW") * np.arange(len(counts)) - number("ML2")
    with np.errstate(all="ignore"):
        linear = np.sqrt(np.divide(1e12, number("ML1")))
        mz = (2 * flight / (linear + np.sqrt(linear**2 + 4 * number("ML3") * flight))) ** 2
        if not (np.diff(mz) > 0).all():
            raise SamefoldError(f"The calibration in {acqu} gives no rising mass axis.")
    return RawSpectrum(
        mz, counts.astype(float), cut_short=stored < points, acquired=_acquired(fields)
    )


def _acquired(fields: dict[str, str]) -> dict[str, str]:
    def text(*keys: str) -> str:
        return " ".join(filter(None, (fields.get(key, "").strip("<> ") for key in keys)))

    return {
        "date": text("AQ_DATE"),
        "plate": text("TgSer") or text("TgIDS"),
        "instrument": text("INSTRUM", "InstrID"),
        "original_folder": folder_of(f"{text('PATH')}/fid"),
    }


def _uses_high_precision(fields: dict[str, str]) -> bool:
    """Instruments switch it on without having fitted it. Its order or a limit is then zero."""
    record = dict(re.findall(r"\b(Order|minMass|maxMass|bUse) (\S+)", fields.get("NTBCal", "")))
    stated = [
        (fields.get("HPClUse", "no") != "no", map(fields.get, ("HPClOrd", "HPClBLo", "HPClBHi"))),
        (record.get("bUse") == "1", map(record.get, ("Order", "minMass", "maxMass"))),
    ]
    return any(
        is_on and not any(re.fullmatch(r"-.*|0[.,]?0*", value or "") for value in values)
        for is_on, values in stated
    )


def _require_quadratic(fields: dict[str, str], acqu: Path) -> None:
    """Under any other calibration ML1 to ML3 are still there, and give wrong masses."""
    models = set(re.findall(r"C(\w+)CalibrationConstants", fields.get("NTBCal", "")))
    unsupported = {
        "a cubic calibration": "TOF2" in models,
        f"the calibration {listed(sorted(models))}": bool(models - {"TOF"}),
        "high-precision calibration (HPC)": _uses_high_precision(fields),
        "the calibration of a fragment spectrum": fields.get("SPType", "0") != "0",
    }
    for what in (what for what, used in unsupported.items() if used):
        raise SamefoldError(
            f"{acqu} uses {what}, which is not supported. Export the spectrum as mzML or text."
        )
