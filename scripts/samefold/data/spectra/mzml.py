"""Spectra in mzML and mzXML, parsed by pyteomics."""

import io
import re
import zlib
from functools import partial
from typing import Any

from lxml.etree import LxmlError, iterparse
from pyteomics.auxiliary import PyteomicsError
from pyteomics.mzml import MzML
from pyteomics.mzxml import MzXML

from samefold.core.errors import SamefoldError, listed
from samefold.data.limits import LIMITS, check_size
from samefold.data.spectra.acquisition import folder_of
from samefold.data.spectra.raw import RawSpectrum

_ARRAYS = ("m/z array", "intensity array")
_ATTRIBUTES = {"date": "startTimeStamp", "plate": "plateID"}
_DAMAGE = (LxmlError, PyteomicsError, zlib.error, ValueError, LookupError, TypeError)


def read_xml(source: str, content: bytes, index: int) -> RawSpectrum:
    try:
        spectra = _spectra(source, content.lstrip())
        if not 0 <= index < len(spectra):
            raise SamefoldError(f"{source} holds {len(spectra)} spectra as mzML or mzXML.")
        spectrum = spectra[index]
        if "external data" in spectrum or "external offset" in spectrum:
            raise SamefoldError(
                f"{source} is imzML, which keeps an image's spectra in a separate .ibd file. "
                "Export each sample's spectrum as mzML or text."
            )
        # pyteomics leaves a packing that it does not know among the terms, and decodes nonsense.
        unknown = [term for term in spectrum if "compression" in term and " " in term]
        if unknown or spectrum.get("contentType", "m/z-int") != "m/z-int":
            raise SamefoldError(
                f"{source} stores its numbers as {listed(unknown or [spectrum['contentType']])}, "
                "which is not supported. Export it with zlib or no compression."
            )
        mz, intensity = (spectrum[name].decode().astype(float) for name in _ARRAYS)
        acquired = _acquired(content.lstrip())
    except SamefoldError:
        raise
    except _DAMAGE as error:
        raise SamefoldError(f"{source} is damaged or cut short: {error}.") from None
    centroided = "centroid spectrum" in spectrum or bool(spectrum.get("centroided"))
    return RawSpectrum(mz, intensity, centroided, len(spectra), acquired=acquired)


def _acquired(content: bytes) -> dict[str, str]:
    """From the attributes of the elements before the first spectrum's numbers."""
    found: dict[str, str] = {}
    instrument = []
    for _, element in iterparse(io.BytesIO(content), ["start"], resolve_entities=False):
        tag, attributes = element.tag.rpartition("}")[2], element.attrib
        if tag in ("binaryDataArrayList", "peaks"):
            break
        name, parent = attributes.get("name", ""), element.getparent()
        if name == "instrument serial number" or tag == "msModel":
            instrument.append(attributes.get("value", ""))
        elif name and parent is not None and parent.tag.endswith("instrumentConfiguration"):
            instrument.append(attributes.get("value") or name)
        elif tag in ("sourceFile", "parentFile"):
            path = attributes.get("fileName") or f"{attributes.get('location', '')}/{name}"
            found.setdefault("original_folder", folder_of(path))
        found |= {key: attributes[at] for key, at in _ATTRIBUTES.items() if at in attributes}
    return found | {"instrument": " ".join(instrument)}


def _spectra(source: str, content: bytes) -> list[dict[str, Any]]:
    options = {"use_index": False, "iterative": False, "decode_binary": False}
    is_mzxml = re.search(rb"<(\w+:)?(mzXML|msRun)\b", content[:4096])
    file = io.BytesIO(content)
    reader = MzXML(file, **options) if is_mzxml else MzML(file, cv={}, **options)
    # The PSI-MS vocabulary only types the metadata. With it, even psims' bundled copy, a newer
    # term sends pyteomics to the network and then fails.
    reader.cv = None
    reader.compression_type_map = {
        "no compression": bytes,
        "zlib compression": partial(_unpacked, source),
    }
    if not is_mzxml:
        return list(reader.iterfind("spectrum"))
    steps = reader.iterfind("dataProcessing")
    for_all = {"centroided": any(step.get("centroided") for step in steps)}
    return [for_all | scan for scan in reader.iterfind("//scan")]


def _unpacked(source: str, packed: bytes) -> bytes:
    stream = zlib.decompressobj()
    content = stream.decompress(packed, LIMITS["bytes"] + 1)
    check_size(source, bytes=len(content))
    if packed and not stream.eof:
        raise zlib.error("the compressed array ends early")
    return content
