"""Checking `figures` before anything is trained, and reading a user's matplotlib style file."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from matplotlib import RcParams, colormaps, rcParamsDefault
from matplotlib.colors import get_named_colors_mapping, is_color_like, to_hex, to_rgba

from samefold.core.errors import SamefoldError, suggestion
from samefold.report.figures.fonts import BUNDLED, families, usable

_OF_LOOKS = re.compile(
    r"(axes|font|grid|hatch|image|legend|lines|markers|patch|pdf|scatter|[xy]axis|[xy]tick)\..*"
    r"|figure\.(figsize|(face|edge)color|(title|label).*)|text\.(color|usetex)|savefig\.dpi"
    r"|(ps|svg)\.fonttype"
)
"""Other keys can name modules, programs and files, or change the printed size. They are skipped."""
_UNCOMMENTED = re.compile(r'(?:"[^"]*"|[^#])*')


def checked(given: Mapping[str, Any], file: Path | None) -> dict[str, Any]:
    """The keys of `figures`, over those that its style file implies."""
    settings = (_read(file) if file else {}) | dict(given)
    if "font" in settings:
        families(settings["font"])
    return settings | {"colours": [*map(_colour, settings.get("colours", []))]}


def parameters(lines: Mapping[str, str]) -> dict[Any, Any]:
    """A stored style is checked again, since its folder may be another person's."""
    found = RcParams({key: value for key, value in lines.items() if _OF_LOOKS.fullmatch(key)})
    if found.get("text.usetex"):
        raise SamefoldError("it would run LaTeX. Remove this line")
    if (name := found.get("image.cmap", "Blues")) not in colormaps:
        raise SamefoldError(suggestion(name, colormaps))
    return dict(found)


def _read(file: Path) -> dict[str, Any]:
    lines: dict[str, str] = {}
    for number, line in enumerate(file.read_text("utf-8-sig", "replace").splitlines(), start=1):
        key, _, value = (part.strip() for part in _UNCOMMENTED.findall(line)[0].partition(":"))
        where = f"figures.style_file: line {number} of {file}"
        if key and key not in rcParamsDefault:
            hint = suggestion(key, (name for name in rcParamsDefault if _OF_LOOKS.fullmatch(name)))
            raise SamefoldError(f"{where}: matplotlib has no setting {key!r}. {hint}")
        try:
            parameters(setting := {key: value.strip('"')} if key else {})
        except ValueError as error:
            cause = str(error).removeprefix(f"Key {key}: ").rstrip(".")
            hint = " Write a colour without its #, or in double quotes." * (key + value != line)
            raise SamefoldError(f"{where}, {key}: {cause}.{hint * ('col' in line)}") from None
        lines |= setting
    return _implied(parameters(lines), file) | {"style_lines": lines}


def _implied(found: dict[Any, Any], file: Path) -> dict[str, Any]:
    """The layout is worked out from these keys, so a style file acts through them."""
    implied = {"font_size": found.get("font.size"), "dpi": found.get("savefig.dpi")}
    if "figure.figsize" in found:
        implied["width_mm"] = round(25.4 * found["figure.figsize"][0], 1)
    if "axes.prop_cycle" in found:
        implied["colours"] = [*map(to_hex, found["axes.prop_cycle"].by_key().get("color", []))]
    lists = {**rcParamsDefault, "font.sans-serif": [BUNDLED], **found}
    asked = [
        font
        for family in found.get("font.family", ["sans-serif"])
        for font in lists.get(f"font.{family}", [family])
    ]
    implied["font"] = next((font for font in asked if font in usable()), None)
    if not implied["font"]:
        raise SamefoldError(
            f"figures.style_file: {file} asks for the font {asked[0]!r}, which is not installed. "
            + suggestion(asked[0], usable())
        )
    if isinstance(dpi := implied.pop("dpi"), float):  # or it is "figure"
        implied["dpi"] = round(dpi)
    return {key: value for key, value in implied.items() if value is not None}


def _colour(name: str) -> str:
    if is_color_like(name) and to_rgba(name)[3] == 1:
        return to_hex(name)
    known = [known for known in get_named_colors_mapping() if known.isalpha() and known[1:]]
    near = suggestion(name, [*known, f"#{name}"] if is_color_like(f"#{name}") else known)
    hint = near if near.endswith("?") else 'Give a name such as black, or a code such as "#d55e00".'
    raise SamefoldError(f"figures.colours: {name!r} is not an opaque colour. {hint}")
