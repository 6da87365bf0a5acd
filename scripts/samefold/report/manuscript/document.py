"""From an author's Markdown to the paragraphs and tables that Word and LaTeX are given."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, Literal

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.tree import SyntaxTreeNode

from samefold.report.manuscript.language import SLOT, Filled

AS_TEXT = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
}
"""The signs that TeX would interpret."""


@dataclass(frozen=True)
class Span:
    text: str
    styles: frozenset[str] = frozenset()
    """Of em, strong, sub, sup and code; or math, whose text is TeX; or break."""
    link: str = ""


@dataclass(frozen=True)
class Paragraph:
    spans: list[Span]
    kind: Literal["text", "heading", "quote", "code", "equation"] = "text"
    level: int = 0
    """Of a heading."""
    anchor: str = ""


@dataclass(frozen=True)
class Listed:
    items: list[list[Any]]
    """The parts of each."""
    start: int | None
    """None for bullets."""


@dataclass(frozen=True)
class Grid:
    """An author's table. Its first row is the header."""

    rows: list[list[list[Span]]]
    sides: list[str]
    """Each column's left, center or right."""

    @property
    def texts(self) -> list[list[str]]:
        return [["".join(span.text for span in cell) for cell in row] for row in self.rows]


# As Pandoc has them. A dollar sign of money, or a tilde for "about", finds no partner.
_MARKED = re.compile(
    r"\$\$(?P<equation>[^$]+)\$\$|\$(?P<math>[^\s$](?:[^$]*[^\s$\\])?)\$(?!\d)"
    r"|~(?P<sub>[^\s~]+)~|\^(?P<sup>[^\s^]+)\^|<(?P<tag>su[bp])>(?P<inside>.*?)</(?P=tag)>"
)


def _marked(state: StateInline, silent: bool) -> bool:
    if not (found := _MARKED.match(state.src, state.pos, state.posMax)):
        return False
    if not silent:
        state.push(found["tag"] or str(found.lastgroup), "", 0).content = found[
            found.lastindex or 0
        ]
    state.pos = found.end()
    return True


_PARSER = MarkdownIt("commonmark", {"html": False}).enable("table")
_PARSER.inline.ruler.before("escape", "marked", _marked)
_PARSER.normalizeLink = lambda url: url  # type: ignore[method-assign]


def parts_of(filled: Filled) -> list[Any]:
    """Paragraphs, lists and grids, and the tables and figures that references put between them."""
    return [*_blocks(SyntaxTreeNode(_PARSER.parse(filled.markdown)), filled.slots)]


def _blocks(parent: SyntaxTreeNode, slots: list[Any]) -> Iterator[Any]:
    for node in parent.children:
        match node.type:
            case "paragraph":
                yield from _paragraphs(node.children[0], slots)
            case "heading":
                *spans, last = [*_spans(node, slots)] or [Span("")]
                anchor = re.search(r"\s*\{#([\w:.-]+)\}$", node.children[0].content)
                spans.append(
                    replace(last, text=last.text.removesuffix(anchor[0] if anchor else ""))
                )
                yield Paragraph(spans, "heading", int(node.tag[1]), anchor[1] if anchor else "")
            case "bullet_list" | "ordered_list":
                start = int(node.attrs.get("start", 1)) if node.tag == "ol" else None
                yield Listed([[*_blocks(item, slots)] for item in node.children], start)
            case "blockquote":
                for part in _blocks(node, slots):
                    is_text = isinstance(part, Paragraph) and part.kind == "text"
                    yield replace(part, kind="quote") if is_text else part
            case "fence" | "code_block":
                for line in node.content.splitlines():
                    yield Paragraph([Span(_said(line, slots), frozenset({"code"}))], "code")
            case "table":
                rows = [row.children for section in node.children for row in section.children]
                sides = [str(cell.attrs.get("style", "left")).split(":")[-1] for cell in rows[0]]
                yield Grid([[[*_spans(cell, slots)] for cell in row] for row in rows], sides)


def _paragraphs(inline: SyntaxTreeNode, slots: list[Any]) -> Iterator[Any]:
    if (alone := SLOT.fullmatch(inline.content)) and not isinstance(slots[int(alone[1])], str):
        yield slots[int(alone[1])]
    elif [child.type for child in inline.children] == ["equation"]:
        yield Paragraph([*_spans(inline, slots)], "equation")
    else:
        yield Paragraph([*_spans(inline, slots)])


def _spans(parent: SyntaxTreeNode, slots: list[Any], like: Span | None = None) -> Iterator[Span]:
    like = like or Span("")

    def styled(style: str, text: str = "") -> Span:
        return replace(like, text=text, styles=like.styles | {style})

    for node in parent.children:
        match node.type:
            case "inline":
                yield from _spans(node, slots, like)
            case "em" | "strong":
                yield from _spans(node, slots, styled(node.type))
            case "sub" | "sup":
                inside = SyntaxTreeNode(_PARSER.parseInline(node.content))
                yield from _spans(inside, slots, styled(node.type))
            case "link" | "image":  # an author's picture is no part of the results
                address = _said(str(node.attrs.get("href", node.attrs.get("src"))), slots)
                spans = [*_spans(node, slots, replace(like, link=address))]
                yield from spans or [replace(like, text=address, link=address)]
            case "math" | "equation":
                yield styled("math", _said(node.content, slots, _as_maths))
            case "code_inline":
                yield styled("code", _said(node.content, slots))
            case "hardbreak":
                yield styled("break")
            case "softbreak":
                yield replace(like, text=" ")
            case _:
                yield replace(like, text=_said(node.content, slots))


def _said(text: str, slots: list[Any], escaped: Callable[[str], str] = str) -> str:
    return SLOT.sub(lambda slot: escaped(str(slots[int(slot[1])])), text)


def _as_maths(text: str) -> str:
    """What a reference printed stays text there too."""
    return "\\text{" + re.sub(r"[\\{}$%&#^_~]", lambda sign: AS_TEXT[sign[0]], text) + "}"
