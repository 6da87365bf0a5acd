"""What a study found, in a few sentences per target."""

import pandas as pd

from samefold.core.errors import listed
from samefold.report.markup import shown
from samefold.results.comparisons import BETTER, UNDECIDED, WORSE, relation
from samefold.results.finished import Results
from samefold.results.scores import few_groups
from samefold.targets.outcome import clusters


def answer(results: Results, target: str) -> list[str]:
    protocol, name = results.headline, results.metric_label

    def own(table: pd.DataFrame) -> pd.DataFrame:
        return table[table["protocol"] == protocol]

    chosen = own(results.table("selection", target)).iloc[0]
    best = own(results.scores(target)).set_index("model").loc[chosen["best_model"]]
    if pd.isna(best["value"]):
        return [f"Under {protocol}, {name} has no value. {best['note']}"]
    ends = f" ({results.level} interval {shown(best['ci_low'])} to {shown(best['ci_high'])})"
    several = len(results.models) > 1
    sentences = [
        f"Under {protocol}, {results.label(chosen['best_model'])} has "
        f"{'the best' if several else 'a'} {name}"
        f"{',' if several else ' of'} {shown(best['value'])}{ends * pd.notna(best['ci_low'])}."
    ]
    if several:
        sentences.append(
            "That row was picked on test rows, which flatters it; picking the model by validation "
            f"in each fold scores {shown(chosen['selected_value'])}."
        )
        sentences += _against_reference(results, own(results.table("comparisons", target)))
    gap = own(results.table("gaps", target)).query("model != 'majority'")["below_random"].mean()
    if pd.notna(gap):
        way = "better" if gap > 0 else "worse"
        sentences.append(f"On random folds the same models look {abs(gap):.3f} {way}, on average.")
    tested = own(results.table("splits", target)).query("role == 'test' and inner == 0")
    if pd.notna(best["ci_low"]) and (caveat := few_groups(len(set(clusters(tested))))):
        sentences.append(caveat)
    return sentences


def _against_reference(results: Results, rows: pd.DataFrame) -> list[str]:
    reference = results.label(rows["versus"].iloc[0])
    if rows["p_value"].isna().all():
        return [f"No model is claimed to differ from {reference}: {rows['verdict'].iloc[0]}."]
    sentences = []
    found = rows.apply(relation, axis=1, args=(results.config["statistics"]["confidence"],))
    for word in (BETTER, WORSE):
        if models := rows.loc[found == word, "model"].tolist():
            verb = "is" if len(models) == 1 else "are"
            sentences.append(f"{listed(map(results.label, models), 20)} {verb} {word} {reference}.")
    if (found == UNDECIDED).any():
        sentences.append(
            f"No {'other ' * bool(sentences)}model is distinguishable from {reference}, which does "
            "not show that they are equal: a few folds detect only large differences."
        )
    return sentences + rows["note"].dropna().unique().tolist()
