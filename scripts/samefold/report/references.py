"""Citations by author and year, and the list of what a text cites. The entries are data."""

import re
import tomllib
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

_ACCENTS = {"\u0301": "'", "\u0308": '"', "\u030c": "v "}
_LATER_LETTERS = re.compile(r"(?<=\b\w)\w+")


@dataclass(frozen=True)
class Reference:
    key: str
    fields: dict[str, str]

    @property
    def authors(self) -> str:
        """As a citation names them."""
        families = [name.partition(",")[0] for name in self.fields["author"].split(" and ")]
        return f"{families[0]} et al." if families[2:] else " and ".join(families)

    def is_cited_in(self, text: str) -> bool:
        authors = r"\s+".join(map(re.escape, self.authors.split()))
        return bool(re.search(rf"\b{authors}(,\s+|\s+\(){self.fields['year']}\b", text))

    def __str__(self) -> str:
        """For a list of references."""
        field = self.fields.get
        names = [name.partition(", ") for name in self.fields["author"].split(" and ")]
        authors = ", ".join(
            f"{family}, {_LATER_LETTERS.sub('.', given)}" if given else "et al."
            for family, _, given in names
        )
        volume = field("volume", "") + (f"({field('number')})" if field("number") else "")
        within = field("journal") or field("booktitle") or field("publisher")
        where = ", ".join(filter(None, [within, volume, field("pages")]))
        link = f" https://doi.org/{field('doi')}" if field("doi") else ""
        return f"{authors} ({field('year')}). {field('title')}. {where}.{link}"

    def as_bibtex(self) -> str:
        kinds = {"journal": "article", "booktitle": "inproceedings", "publisher": "book"}
        kind = next(kind for field, kind in kinds.items() if field in self.fields)
        fields = self.fields | {"title": f"{{{self.fields['title']}}}"}  # it keeps its capitals
        lines = "".join(f"  {name} = {{{_in_tex(value)}}},\n" for name, value in fields.items())
        return f"@{kind}{{{self.key},\n{lines}}}\n"


@cache
def references() -> dict[str, Reference]:
    text = Path(__file__).with_name("templates").joinpath("references.toml").read_text("utf-8")
    return {key: Reference(key, fields) for key, fields in tomllib.loads(text).items()}


def cite(*keys: str, in_sentence: bool = False) -> str:
    """`Breiman, 2001; Geurts et al., 2006` for brackets, or `Breiman (2001)` for a sentence."""
    form = "{} ({})" if in_sentence else "{}, {}"
    cited = (references()[key] for key in keys)
    return "; ".join(form.format(one.authors, one.fields["year"]) for one in cited)


def cited_in(text: str) -> list[Reference]:
    """In either form and by whoever wrote it, in the order of the alphabet."""
    cited = (one for one in references().values() if one.is_cited_in(text))
    return sorted(cited, key=lambda one: one.key)


def bibtex(cited: Iterable[Reference]) -> str:
    return "\n".join(one.as_bibtex() for one in cited)


def _in_tex(text: str) -> str:
    """BibTeX itself knows only ASCII."""
    text = unicodedata.normalize("NFD", text).translate(
        str.maketrans({"–": "--", "’": "'", "&": r"\&"})
    )
    return re.sub(f"(.)([{''.join(_ACCENTS)}])", lambda m: f"{{\\{_ACCENTS[m[2]]}{m[1]}}}", text)
