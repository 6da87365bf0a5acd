"""Spectra in mzML and mzXML.

Only the two arrays are needed. pyteomics would also load the PSI-MS vocabulary, which it fetches
from the network; the tests check this reader against it.
"""

import base64
import binascii
import zlib
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import numpy as np

from samefold.core.errors import SamefoldError
from samefold.reading.limits import LIMITS, check_size
from samefold.reading.spectra.raw import RawSpectrum

# Accessions in the PSI-MS vocabulary.
_MZ, _INTENSITY, _CENTROIDED = "MS:1000514", "MS:1000515", "MS:1000127"
_ZLIB, _UNCOMPRESSED = "MS:1000574", "MS:1000576"
_TYPES = {"MS:1000521": "<f4", "MS:1000523": "<f8", "MS:1000519": "<i4", "MS:1000522": "<i8"}


def read_xml(source: str, content: bytes, index: int) -> RawSpectrum:
    try:
        root = ElementTree.fromstring(content.lstrip())
        is_mzxml = root.tag.endswith(("mzXML", "msRun"))
        spectra = root.findall(".//{*}scan" if is_mzxml else ".//{*}spectrum")
        if not 0 <= index < len(spectra):
            raise SamefoldError(f"{source} holds {len(spectra)} spectra as mzML or mzXML.")
        mz, intensity, centroided = (_mzxml if is_mzxml else _mzml)(root, spectra[index], source)
    except SamefoldError:
        raise
    except (ElementTree.ParseError, binascii.Error, zlib.error, ValueError, LookupError) as error:
        raise SamefoldError(f"{source} is damaged or cut short: {error}.") from None
    return RawSpectrum(mz, intensity, centroided, len(spectra))


def _mzml(root: Element, spectrum: Element, source: str) -> tuple[np.ndarray, np.ndarray, bool]:
    shared = {group.get("id"): group for group in root.iterfind(".//{*}referenceableParamGroup")}

    def terms(element: Element) -> dict[str | None, str]:
        references = element.findall("{*}referenceableParamGroupRef")
        owners = [element, *(shared[reference.get("ref")] for reference in references)]
        params = (param for owner in owners for param in owner.findall("{*}cvParam"))
        return {param.get("accession"): param.get("name", "") for param in params}

    arrays = {}
    for array in spectrum.iterfind(".//{*}binaryDataArray"):
        about = terms(array)
        if kind := next((kind for kind in (_MZ, _INTENSITY) if kind in about), None):
            dtype = next((dtype for term, dtype in _TYPES.items() if term in about), None)
            packing = [
                n for t, n in about.items() if "compress" in n and t not in (_ZLIB, _UNCOMPRESSED)
            ]
            if dtype is None or packing:
                raise SamefoldError(
                    f"{source} stores its numbers in a form that is not supported "
                    f"({', '.join(about.values())}). Export it with zlib or no compression."
                )
            arrays[kind] = _decoded(array.findtext("{*}binary"), _ZLIB in about, dtype, source)
    if len(arrays) < 2:
        raise SamefoldError(f"{source} lacks an m/z array or an intensity array.")
    return arrays[_MZ], arrays[_INTENSITY], _CENTROIDED in terms(spectrum)


def _mzxml(root: Element, scan: Element, source: str) -> tuple[np.ndarray, np.ndarray, bool]:
    peaks = scan.findall("{*}peaks")[0]
    layout = peaks.get("contentType") or peaks.get("pairOrder", "m/z-int")
    if layout != "m/z-int":
        raise SamefoldError(f"{source} stores its peaks as {layout!r}; export them as m/z-int.")
    dtype = {"32": ">f4", "64": ">f8"}[peaks.get("precision", "32")]
    pairs = _decoded(peaks.text, peaks.get("compressionType") == "zlib", dtype, source)
    processing = root.find(".//{*}dataProcessing[@centroided='1']")
    centroided = scan.get("centroided", "0" if processing is None else "1") == "1"
    return pairs[::2], pairs[1::2], centroided


def _decoded(text: str | None, compressed: bool, dtype: str, source: str) -> np.ndarray:
    content = base64.b64decode(text or "")
    if compressed and content:
        stream = zlib.decompressobj()
        content = stream.decompress(content, LIMITS["bytes"] + 1)
        check_size(source, bytes=len(content))
        if not stream.eof:
            raise zlib.error("the compressed array ends early")
    return np.frombuffer(content, dtype).astype(float)
