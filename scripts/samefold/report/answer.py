"""Fitting a target's answer into a few words. templates/answer.jinja says what matters most."""

import re
from dataclasses import dataclass

from samefold.report.templating import plain
from samefold.report.voice import Voice

MOST_WORDS = 120
"""With the title and the labels."""


@dataclass(frozen=True)
class Answer:
    title: str
    lines: dict[str, str]
    """By their labels. The last holds the cautions."""
    cautions: list[str]
    """All of them, in full."""

    def __str__(self) -> str:
        return "\n".join([self.title, *(f"{label}: {said}" for label, said in self.lines.items())])


@dataclass(frozen=True)
class _Point:
    label: str
    wordings: dict[int, str]
    """By rank. Rank 0 is always said, and each later one replaces it if there is room."""


def answer_of(voice: Voice, target: str) -> Answer:
    voice = voice.about(voice.record.targets[target])
    title, *lines = voice.render("answer.jinja").split("<line>")
    title, points = plain(title), []
    for line in lines:
        label, *parts = line.split("<point>")
        for part in parts:
            _, *ranked = re.split(r"<rank (\d+)>", part)
            wordings = dict(zip(map(int, ranked[::2]), map(plain, ranked[1::2]), strict=True))
            points.append(_Point(plain(label), {n: said for n, said in wordings.items() if said}))
    points = [point for point in points if point.wordings]
    *_, last = labels = list(dict.fromkeys(point.label for point in points))
    *points, more = points
    cautions = [point.wordings[max(point.wordings)] for point in points if point.label == last]

    room = MOST_WORDS - _words(title, *labels)
    said = _fitted(points, room)
    if not cautions or any(p.label == last and not s for p, s in zip(points, said, strict=True)):
        closing = more.wordings[bool(cautions)]
        points, said = [*points, more], [*_fitted(points, room - _words(closing)), closing]
    chosen = [(point.label, text) for point, text in zip(points, said, strict=True) if text]
    joined = {label: " ".join(text for at, text in chosen if at == label) for label in labels}
    return Answer(title, joined, cautions)


def _fitted(points: list[_Point], room: int) -> list[str]:
    said = [""] * len(points)
    for rank, place in sorted((n, at) for at, point in enumerate(points) for n in point.wordings):
        longer = [*said[:place], points[place].wordings[rank], *said[place + 1 :]]
        if not rank or _words(*longer) <= room:
            said = longer
    return said


def _words(*texts: str) -> int:
    return sum(len(text.split()) for text in texts)
