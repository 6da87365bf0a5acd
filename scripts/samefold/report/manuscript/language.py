"""An author's text, and filling in its references.

It is Jinja in a sandbox, cut down to references, conditions and arithmetic. A reference is a key of
one flat mapping, so a text reaches no object. What a reference prints is kept out of the Markdown,
in a slot, and so is never taken for markup.
"""

import re
import traceback
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from difflib import get_close_matches
from math import isfinite
from pathlib import Path
from typing import Any, Self

from jinja2 import TemplateSyntaxError, nodes
from jinja2.sandbox import SandboxedEnvironment

from samefold.core.errors import SamefoldError
from samefold.core.phrases import capitalised
from samefold.core.printing import typeset, written
from samefold.data.files import decode
from samefold.report.markup import shown

# Unicode keeps these for a program's own use.
_PRINT, _STATE, _HIDE, _SHOW, _EMPTY, _BREAK, _OPEN, _CLOSE = map(chr, range(0xFDD0, 0xFDD8))
SLOT = re.compile(rf"{_OPEN}(\d+){_CLOSE}")
_RESERVED = re.compile(f"[{_PRINT}-{_CLOSE}]")

_QUOTED = r""""[^"\n]*"|'[^'\n]*'"""
_DOTTED = r"(?!\d+\.\d+\b)\w[\w+-]*(?:\.[\w+-]+)+"
_TAG = re.compile(
    r"<!--(?s:.*?)-->|\{% *raw *%\}((?s:.*?))\{% *endraw *%\}"
    rf"|(\{{\{{(?!\{{)|\{{%(?=-? *[a-z]+\b))((?:{_QUOTED}|[^{{}}])*+)(\}}\}}?)?"
)
_REFERENCE = re.compile(rf"{_QUOTED}|({_DOTTED})(\s+is\s+(not\s+)?defined)?")
_ALLOWED = (
    *(nodes.Output, nodes.TemplateData, nodes.Const, nodes.List, nodes.Call, nodes.Filter),
    *(nodes.If, nodes.CondExpr, nodes.Compare, nodes.Operand, nodes.And, nodes.Or, nodes.Not),
    *(nodes.Add, nodes.Sub, nodes.Mul, nodes.Div, nodes.Neg),
)


class Number(float):
    """It counts as its value, and prints as the tables do."""

    text: str

    def __new__(cls, value: float, text: str) -> Self:
        number = super().__new__(cls, value)
        number.text = text
        return number


def printed(value: object) -> str:
    match value:
        case Number():
            return value.text
        case bool():
            return "yes" if value else "no"
        case float():
            return typeset(f"{value:.0f}") if value.is_integer() else shown(value)
    return str(value)


def _rounded(value: float, places: int = 0, times: int = 1, sign: str = "") -> object:
    number = round(times * float(value), places)
    return (
        Number(number / times, typeset(written(number, places)) + sign)
        if isfinite(number)
        else value
    )


_FILTERS = {
    "round": lambda value, places=0: _rounded(value, places),
    "percent": lambda value, places=0: _rounded(value, places, 100, "%"),
    "abs": lambda value: Number(abs(value), printed(value).removeprefix("−")),
    "capitalize": lambda value: capitalised(printed(value)),
    "lower": lambda value: printed(value).lower(),
    "upper": lambda value: printed(value).upper(),
}


@dataclass
class Filled:
    markdown: str = ""
    """With the number of a slot wherever a reference printed something."""
    slots: list[Any] = field(default_factory=list)
    """Texts; and tables and figures, each of which is a paragraph by itself."""
    faults: list[str] = field(default_factory=list)
    used: set[str] = field(default_factory=set)

    def slot(self, value: object) -> str:
        """A list is of paragraphs, tables and figures."""
        if isinstance(value, list):
            return "".join(_BREAK + self._kept(part) + _BREAK for part in value) or _EMPTY
        return self._kept(text) if (text := printed(value)) else _EMPTY

    def _kept(self, part: object) -> str:
        self.slots.append(part)
        return f"{_OPEN}{len(self.slots) - 1}{_CLOSE}"


class _Sandbox(SandboxedEnvironment):
    intercepted_binops = frozenset("*")

    def __init__(self, filled: Filled) -> None:
        marks = _STATE, "%}", _PRINT, "}}", _HIDE, _SHOW
        super().__init__(*marks, keep_trailing_newline=True, finalize=filled.slot)
        self.binop_table = {"*": lambda left, right: float(left) * float(right)}
        self.filters, self.globals = dict(_FILTERS), {}


@dataclass(frozen=True)
class Text:
    name: str
    """Of its file."""
    source: str

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            content = path.read_bytes()
            try:
                source = content.decode()
            except UnicodeError:
                source, _ = decode(content, path.name)
        except OSError as error:
            message = f"{path} cannot be read: {error.strerror}."
            raise SamefoldError(f"manuscript.text: {message}") from None
        except SamefoldError:
            message = f"{path} is not plain text. Save it as Markdown, in UTF-8."
            raise SamefoldError(f"manuscript.text: {message}") from None
        return cls(path.name, re.sub(r"\r\n?", "\n", source.removeprefix("\ufeff")))

    def check(self) -> None:
        """Refuse what no results could put right."""
        self._parsed(_Sandbox(Filled()), {})

    def filled(self, values: Mapping[str, object]) -> Filled:
        """A reference that has no value is a fault, and is marked where it stands."""
        filled = Filled()

        def look_up(name: str, line: int) -> object:
            filled.used.add(name)
            if name in values:
                return values[name]
            filled.faults.append(self._at(line, f"there is no {name}.{_nearest(name, values)}"))
            return Number(float("nan"), f"[?? {name}]")

        try:
            sandbox = _Sandbox(filled)
            markdown = sandbox.from_string(self._parsed(sandbox, values)).render(_=look_up)
        except SamefoldError as error:
            filled.faults.append(str(error))
        except (ArithmeticError, TypeError, ValueError) as error:
            frames = traceback.extract_tb(error.__traceback__)
            line = next((f.lineno or 1 for f in frames if f.filename == "<template>"), 1)
            filled.faults.append(self._at(line, f"this cannot be worked out ({error})."))
        else:
            filled.markdown = _closed_up(markdown)
            return filled
        filled.markdown = filled.slot(filled.faults[-1]) + "\n"
        return filled

    def _at(self, line: int, fault: str) -> str:
        return f"Line {line} of {self.name}: {fault}"

    def _parsed(self, sandbox: _Sandbox, values: Mapping[str, object]) -> nodes.Template:
        source = _RESERVED.sub("", self.source)
        try:
            tree = sandbox.parse(_TAG.sub(lambda tag: _as_jinja(tag, values), source))
            for node in tree.find_all(nodes.Node):
                if fault := _refusal(node):
                    raise TemplateSyntaxError(fault, node.lineno)
        except TemplateSyntaxError as error:
            raise SamefoldError(
                self._at(error.lineno, f"{error.message}".rstrip(".") + ".")
            ) from None
        except RecursionError:
            raise SamefoldError(f"{self.name}: a reference has too many parts.") from None
        return tree


def _as_jinja(tag: re.Match[str], values: Mapping[str, object]) -> str:
    """Only what is meant as a tag opens one: TeX's braces and `{#id}` are text."""
    raw, opening, body, closing = tag.groups("")
    if raw:
        return raw
    if not opening:
        return _HIDE + "\n" * tag[0].count("\n") + _SHOW + _EMPTY
    body = re.sub(r"\\([_|])", r"\1", body)  # as a Markdown editor, or a table, has them
    before, line = tag.string[tag.start() - 1 : tag.start()], tag.string.count("\n", 0, tag.start())
    if opening == "{{" and not re.match(rf"\s*{_DOTTED}", body):
        is_argument = re.match(r"[\w}^${]\S", before + body[:1])
        if is_argument or re.search(r"[\\^]", re.sub(_QUOTED, "", body)):
            return tag[0]
    if not (body + closing).endswith(("}}",) if opening == "{{" else ("%}", "%}}")):
        end = "}}" if opening == "{{" else "%}"
        raise TemplateSyntaxError(f"{opening} is not closed by {end}", line + 1)

    def looked_up(found: re.Match[str]) -> str:
        if not (name := found[1]):
            return found[0]
        if found[2]:
            return str((name in values) != bool(found[3])) + "\n" * found[0].count("\n")
        at = line + 1 + body.count("\n", 0, found.start())
        return f'_("{name}", {at})'

    inside = _REFERENCE.sub(looked_up, body) + closing
    return _PRINT + inside if opening == "{{" else _STATE + inside + _EMPTY


def _refusal(node: nodes.Node) -> str:
    if isinstance(node, nodes.Name):
        fault = f"{node.name} is no reference. One has parts with dots between, as study.seed has"
        return "" if node.name == "_" else fault
    if isinstance(node, nodes.Filter) and node.name not in _FILTERS:
        return f"there is no filter {node.name}. Choose from {', '.join(_FILTERS)}"
    is_call = isinstance(node, nodes.Call) and not isinstance(node.node, nodes.Name)
    if is_call or not isinstance(node, _ALLOWED):
        return "a text can hold references, sums of them and {% if %}, and nothing else of Jinja"
    return ""


def _nearest(name: str, known: Iterable[str]) -> str:
    parts = set(name.split("."))
    alike = sorted(known, key=lambda other: len(parts.symmetric_difference(other.split("."))))
    near = get_close_matches(name, alike[:500], n=3)
    return f" Did you mean {' or '.join(near)}?" if near else ""


def _closed_up(markdown: str) -> str:
    """What printed nothing leaves no space or line behind, and a block stands alone."""
    for pattern, instead in (
        (rf"(?m)^( *)(?:{_EMPTY} *)+", rf"\1{_EMPTY}"),
        (rf"(?:\A|(?<=\n\n)) *{_EMPTY}\n\n?|(?m:^ *{_EMPTY}\n)", ""),
        (rf" {_EMPTY}+(?![^\s.,;:)])|{_EMPTY}", ""),
        (rf"\s*{_BREAK}[\s{_BREAK}]*", "\n\n"),
    ):
        markdown = re.sub(pattern, instead, markdown)
    return markdown.strip("\n") + "\n"
