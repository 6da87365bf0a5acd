"""Table 1 as it is printed: a column for each class or split, and a few lines for each variable."""

from collections.abc import Callable, Iterator

import pandas as pd

from samefold.analysis.characteristics import NUMBER, SPARSE
from samefold.analysis.record import TargetRecord
from samefold.analysis.results import Results
from samefold.core.phrases import places_for
from samefold.core.printing import typeset, written
from samefold.folds.protocols import protocol_kind
from samefold.report.exhibits import Printed
from samefold.report.markup import INDENT
from samefold.report.templating import plain
from samefold.report.voice import Voice

MOST_PRINTED = 30


def table_1(results: Results, voice: Voice, target: TargetRecord) -> Iterator[Printed]:
    """By class, and then by split under each protocol."""
    rows, say = results.table("table_1", target.name), voice.macros("tables")
    called = voice.called
    band = called.class_heading if target.classes else called.band

    def label(column: str) -> str:
        return called.measured() if column == target.column else called.column(column)

    for protocol, part in rows.groupby(rows["protocol"].fillna(""), sort=False):
        names = part["subset"].map(str if protocol else band, na_action="ignore")
        table = part.assign(subset=names.where(part["subset"].notna(), "All"))
        classes = table["level"].replace({name: called.of_class(name) for name in target.classes})
        table["level"] = classes.where(table["column"] == target.column, table["level"])
        printed = table[table["rank"] <= MOST_PRINTED]
        columns = max(len(target.feature_columns), table["rank"].max())
        groups = part.dropna(subset="subset").drop_duplicates("subset")["groups"].sum()
        external = protocol and protocol_kind(results.protocols[protocol]).is_external
        note = say.table_1_note(
            variables=columns if columns > MOST_PRINTED else None,
            printed=MOST_PRINTED if len(printed) else 0,
            has_gaps=printed["missing"].any(),
            groups_overlap=not external and groups > (target.groups or groups),
        )
        yield Printed(
            kind="table_1_by_split" if protocol else "table_1",
            target=target.name,
            protocol=protocol,
            caption=plain(say.table_1(protocol)),
            table=pd.DataFrame(
                printed_lines(table, label),
                columns=["Characteristic", *table["subset"].unique()],
            ),
            note=plain(note),
            source="table_1",
        )


def printed_lines(rows: pd.DataFrame, label: Callable[[str], str] = str) -> Iterator[list[str]]:
    sizes = rows.drop_duplicates("subset")
    yield ["Rows", *(f"{n:,}" for n in sizes["rows"])]
    if sizes["groups"].notna().any():
        yield ["Groups", *("–" if pd.isna(n) else f"{n:,.0f}" for n in sizes["groups"])]
    for header, lines in rows[rows["rank"] <= MOST_PRINTED].groupby("column", sort=False):
        column = label(header)
        known, summary = lines["rows"] - lines["missing"], lines["summary"].iloc[0]
        shares = pd.Series([*map(_share, lines["count"], known)], lines.index)
        medians = [*_quartiles(lines)]
        if summary == NUMBER:
            yield [column, *medians]
        elif summary == SPARSE:
            yield [f"{column}: not 0", *shares]
            yield [f"{INDENT}Where not 0", *medians]
        elif len(lines) == len(sizes):
            yield [f"{column}: {lines['level'].iloc[0]}", *shares]
        else:
            yield [column, *[""] * len(sizes)]
            for level, cells in shares.groupby(lines["level"], sort=False, dropna=False):
                yield [INDENT + ("All others" if pd.isna(level) else level), *cells]
        if (gaps := lines.drop_duplicates("subset"))["missing"].any():
            yield [f"{INDENT}Missing", *map(_share, gaps["missing"], gaps["rows"])]


def _share(count: float, of: float) -> str:
    """A share that is not none or all never looks so."""
    if not of:
        return "–"
    share = f"{count / of:.0%}"
    if 0 < count < of:
        share = {"0%": "<1%", "100%": ">99%"}.get(share, share)
    return f"{count:,.0f} ({share})"


def _quartiles(rows: pd.DataFrame) -> Iterator[str]:
    """One variable's cells, with the digits that show its spread. A percentage is read as a share,
    and printed as it was typed."""
    percent = bool(rows["unit"].eq("%").any())
    numbers = rows[["median", "q1", "q3"]].astype(float) * (100 if percent else 1)
    extent = numbers["q3"].max() - numbers["q1"].min()
    for cell in numbers.itertuples(index=False):
        median, low, high = (_number(value, cell.q3 - cell.q1 or extent, percent) for value in cell)
        yield "–" if pd.isna(cell.median) else f"{median} ({low} to {high})"


def _number(value: float, spread: float, percent: bool) -> str:
    """Without zeros at the end. A year stays whole."""
    places = places_for(value, spread, digits=2 if percent else 3)
    if 1000 <= value < 10_000 and spread >= 1:
        places = min(0, places)
    return typeset(written(value, places, trim=True)) + ("%" if percent else "")
