"""The generated draft as a text for an author to own.

The templates of the Results and the Methods mark as `<ref name>…</ref>` all that can differ from
one run to the next. That becomes `{{ name }}`, and what lies between is the author's to edit.
"""

import re
from dataclasses import dataclass

from samefold.report.markup import Part, as_markdown
from samefold.report.templating import REF, plain
from samefold.report.voice import BLOCK, Voice, parts_in

TEMPLATES = ("results.jinja", "methods.jinja")
_NAME = "\ufde2{}\ufde3"


@dataclass(frozen=True)
class Draft:
    text: str
    passages: dict[str, str | list[Part]]
    """What each of its references says now, with those that lie inside them."""


def draft_of(voice: Voice) -> Draft:
    """The voice must have been given the exhibits."""
    first, *rest = REF.split("".join(map(voice.render, TEMPLATES)))
    passages: dict[str, str | list[Part]] = {}
    outermost: list[str] = []
    opened = [["", first]]
    for name, text in zip(rest[::2], rest[1::2], strict=True):
        if name:
            opened.append([name, text])
            continue
        name, said = opened.pop()
        passages[name] = parts_in(said) if BLOCK.search(said) else plain(said)
        if len(opened) == 1:
            said = _NAME.format(len(outermost))
            outermost.append(name)
        opened[-1][1] += said + text
    marked = _NAME.format(r"(?P<place>\d+)")
    blocks = re.sub(
        f"{BLOCK.pattern}|{marked}",
        lambda found: f"<p>{found[0]}</p>" if found["place"] else found[0],
        opened[0][1],
        flags=BLOCK.flags,
    )
    text = as_markdown(parts_in(blocks))
    return Draft(re.sub(marked, lambda at: f"{{{{ {outermost[int(at[1])]} }}}}", text), passages)
