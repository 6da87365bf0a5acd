"""Table 1 as it is printed: a column for each class or split, and a few lines for each variable."""

from collections.abc import Iterator

import pandas as pd

from samefold.analysis.characteristics import NUMBER, SPARSE
from samefold.analysis.finished import Results
from samefold.core.phrases import places_for, typeset, written
from samefold.report.exhibits import Printed
from samefold.report.markup import INDENT

MOST_PRINTED = 30


def table_1(results: Results, target: str) -> Iterator[Printed]:
    """By class, and then by split under each protocol."""
    if not results.has("table_1"):
        return
    rows, band = results.table("table_1", target), results.kind(target).band
    for protocol in ["", *results.protocols]:
        own, how = rows[rows["protocol"].fillna("") == protocol], f"by {band} of {target}"
        names = own["subset"].map(lambda name: f"Class {name}" if band == "class" else name)
        if protocol:
            first = " in its first repeat" * (results.protocols[protocol].repeats > 1)
            how, names = f"for {target} by split, under {protocol}{first}", own["subset"]
        own = own.assign(subset=names.where(own["subset"].notna(), "All"))
        simulated = " The data are simulated." * results.provenance["simulated"]
        yield Printed(
            kind="table_1_by_split" if protocol else "table_1",
            target=target,
            protocol=protocol,
            caption=f"The rows used, {how}.{simulated}",
            table=pd.DataFrame(
                printed_lines(own), columns=["Characteristic", *own["subset"].unique()]
            ),
            note=_note(results, target, own),
            source="table_1",
        )


def _note(results: Results, target: str, rows: pd.DataFrame) -> str:
    printed, record = rows[rows["rank"] <= MOST_PRINTED], results.provenance["targets"][target]
    columns = max(len(record["feature_columns"]), rows["rank"].max())
    parts = rows[rows["subset"] != "All"].drop_duplicates("subset")
    external = any(results.protocols[name].kind == "external" for name in rows["protocol"].dropna())
    groups = 0 if external else parts["groups"].sum()
    cells = "Cells are n (%) of the rows with a value, or the median (first to third quartile)."
    group = results.config["selection"]["group"]
    notes = {
        cells: len(printed),
        f"Groups are by {group and group['column']}.": group,
        "Missing is n (%) of all rows.": printed["missing"].any(),
        "A group can have rows in several columns.": groups > (record["groups"] or groups),
        f"Of {columns:,.0f} variables, these are the {MOST_PRINTED} that most often hold a value "
        "other than 0.": columns > MOST_PRINTED,
    }
    return " ".join(words for words, applies in notes.items() if applies)


def printed_lines(rows: pd.DataFrame) -> Iterator[list[str]]:
    sizes = rows.drop_duplicates("subset")
    yield ["Rows", *(f"{n:,}" for n in sizes["rows"])]
    if sizes["groups"].notna().any():
        yield ["Groups", *("–" if pd.isna(n) else f"{n:,.0f}" for n in sizes["groups"])]
    for column, own in rows[rows["rank"] <= MOST_PRINTED].groupby("column", sort=False):
        known, summary = own["rows"] - own["missing"], own["summary"].iloc[0]
        shares = pd.Series([*map(_share, own["count"], known)], own.index)
        medians = [*_quartiles(own)]
        if summary == NUMBER:
            yield [column, *medians]
        elif summary == SPARSE:
            yield [f"{column}: not 0", *shares]
            yield [f"{INDENT}Where not 0", *medians]
        elif len(own) == len(sizes):
            yield [f"{column}: {own['level'].iloc[0]}", *shares]
        else:
            yield [column, *[""] * len(sizes)]
            for level, cells in shares.groupby(own["level"], sort=False, dropna=False):
                yield [INDENT + ("All others" if pd.isna(level) else level), *cells]
        if (own := own.drop_duplicates("subset"))["missing"].any():
            yield [f"{INDENT}Missing", *map(_share, own["missing"], own["rows"])]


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
    percent = bool(rows.reindex(columns=["unit"])["unit"].eq("%").any())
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
    return typeset(written(value, places, trim=True)) + "%" * percent
