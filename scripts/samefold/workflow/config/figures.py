"""A config's `figures`, with its style file."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import msgspec

from samefold.core.errors import SamefoldError
from samefold.core.settings import Style


def style_file(name: str, folders: Sequence[Path | str]) -> Path:
    places = [folder / Path(name).expanduser() for folder in folders]
    if not (file := next(filter(Path.is_file, places), None)):
        raise SamefoldError(f"figures.style_file: there is no file {places[0]}.")
    return file


def load_style(given: Mapping[str, Any], folders: Sequence[Path], **derived: Any) -> Style:
    if given.keys().isdisjoint({"font", "colours", "style_file"}):
        return Style(**given, **derived)
    from samefold.report.figures.style_file import checked  # other studies start without matplotlib

    file = style_file(given["style_file"], folders) if "style_file" in given else None
    try:
        msgspec.convert(settings := checked(given, file), Style)
    except msgspec.ValidationError as error:
        limit, _, key = str(error).replace("`", "").partition(" - at $.")
        raise SamefoldError(
            f"figures.style_file: {file} implies a figures.{key} of {settings[key]}. {limit}."
        ) from None
    return Style(**settings, **derived)
