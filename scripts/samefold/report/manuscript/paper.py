"""The paper and its supplement: from the author's text, or else from the generated draft."""

import logging
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

import msgspec

from samefold.analysis.results import Results
from samefold.core.errors import SamefoldError
from samefold.core.folder import Folder
from samefold.core.storage import read_json, write_json, write_text
from samefold.report.exhibits import Exhibit, Exhibits, Pictured, Printed
from samefold.report.manuscript.document import parts_of
from samefold.report.manuscript.drafting import draft_of
from samefold.report.manuscript.language import SLOT, Filled, Text
from samefold.report.manuscript.typesetting import latex_document
from samefold.report.manuscript.values import cited_as, values_of
from samefold.report.markup import Heading, as_markdown, markdown, markdown_table
from samefold.report.references import Reference, cited_in
from samefold.report.voice import Voice
from samefold.report.word import write_word

log = logging.getLogger(__name__)
MOST_FAULTS = 20
_LIST = "study.references"


@dataclass(frozen=True)
class Authored:
    """What the author gave. A results folder keeps it, to be rendered again."""

    text: Text | None = None
    main: list[str] | None = None

    @classmethod
    def read(cls, text: Path | None, main: list[str] | None) -> Self:
        return cls(Text.read(text) if text else None, main)

    @classmethod
    def kept(cls, files: Folder) -> Self:
        return msgspec.convert(read_json(files.authored) if files.authored.is_file() else {}, cls)


@dataclass(frozen=True)
class Paper:
    authored: Authored
    filled: Filled
    values: dict[str, object]
    """Of every reference."""
    sources: list[Reference]
    """The literature that it cites, of that which samefold knows."""
    faults: list[str]


def composed(voice: Voice, exhibits: Exhibits, authored: Authored) -> Paper:
    """This numbers the exhibits, for which the text is filled in twice."""
    numbers, faults = values_of(voice), []

    def values_and_text() -> tuple[dict[str, object], Text]:
        draft = draft_of(voice)
        values = draft.passages | numbers | cited_as(exhibits)
        return values, authored.text or Text("the draft", draft.text)

    main = exhibits.usual([name for name, t in voice.record.targets.items() if t.two_classes])
    if authored.main is not None:
        main = [exhibit for name in authored.main for exhibit in exhibits.called(name)]
        lacking = [name for name in authored.main if not exhibits.called(name)]
        faults += [f"manuscript.main: these results have no {name!r}." for name in lacking]
    values, text = values_and_text()
    filled = text.filled(values | {_LIST: []})
    sources = cited_in(SLOT.sub(lambda at: str(filled.slots[int(at[1])]), filled.markdown))
    numbers[_LIST] = [*map(str, sources)]
    # What the author does not cite follows in the order of the generated draft.
    said = [*filled.slots, *values.values()]
    said = [part for one in said for part in (one if isinstance(one, list) else [one])]
    cited = [p.name if isinstance(p, Exhibit) else p for p in said if isinstance(p, Exhibit | str)]
    exhibits.number(cited, main, keep_order=authored.main is not None)

    values, text = values_and_text()
    filled = text.filled(values)
    told = [name for name in voice.record.targets if _speaks_of(filled, name)]
    for name in (name for name in voice.record.targets if told and name not in told):
        log.warning("%s says nothing of %s. A new `samefold draft` has its part.", text.name, name)
    return Paper(authored, filled, values, sources, [*dict.fromkeys(faults + filled.faults)])


def _speaks_of(filled: Filled, target: str) -> bool:
    return any(name.startswith(f"{target}.") for name in filled.used)


def write_paper(paper: Paper, exhibits: Exhibits, results: Results) -> None:
    """The main tables and figures that the text has not placed follow it."""
    filled, files = paper.filled, results.files
    placed = [part for part in filled.slots if isinstance(part, Exhibit)]
    main = _headed([e for e in exhibits if e.is_main and e not in placed], 1)
    supplement = _headed([e for e in exhibits if not e.is_main and e not in placed], 2)
    supplement.insert(0, Heading("Supplementary material", 1))
    text = SLOT.sub(lambda at: _markdown(filled.slots[int(at[1])], results), filled.markdown)
    documents = {"paper": ([text], parts_of(filled), main), "supplement": ([], [], supplement)}
    for name, (texts, parts, more) in documents.items():
        blocks = [*texts, *(_markdown(part, results) + "\n" for part in more)]
        write_text(files.drafts[f"{name}.md"], "\n".join(blocks))
        write_word(files.drafts[f"{name}.docx"], [*parts, *more], results)
        write_text(files.drafts[f"{name}.tex"], latex_document([*parts, *more], results))
    write_json(files.authored, asdict(paper.authored) | {"faults": paper.faults})


def require_faultless(files: Folder) -> None:
    if faults := read_json(files.authored)["faults"]:
        more = [f"And {len(faults) - MOST_FAULTS} more."] if faults[MOST_FAULTS:] else []
        end = f"All other results are up to date. {files.drafts['values']} lists what can be cited."
        raise SamefoldError("\n".join([*faults[:MOST_FAULTS], *more, end]))


def _headed(exhibits: Sequence[Exhibit], level: int) -> list[object]:
    parts: list[object] = []
    for series in ("table", "figure"):
        if found := [exhibit for exhibit in exhibits if exhibit.series == series]:
            parts += [Heading(f"{series.title()}s", level), *found]
    return parts


def table_as_markdown(printed: Printed) -> str:
    caption = f"**{printed.name}. {markdown(printed.caption)}**\n\n"
    note = f"\n{markdown(printed.note)}\n" if printed.note else ""
    return caption + markdown_table(printed.table) + note


def _markdown(part: object, results: Results) -> str:
    match part:
        case Printed():
            return table_as_markdown(part).rstrip("\n")
        case Pictured():
            picture = f"![{part.name}]({part.picture(results, 'png', 'svg')})"
            return f"{picture}\n\n**{part.name}.** {markdown(part.caption)}"
    return as_markdown([part]).rstrip("\n")
