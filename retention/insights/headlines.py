"""The five main findings, as sentences."""

from typing import NamedTuple

from retention.findings import Finding


class Headline(NamedTuple):
    part: str  # The one whose chart shows it.
    sentence: str


def headlines(shap: Finding, rules: Finding, ranges: Finding) -> list[Headline]:
    """Fewer than five, or none, where the data does not bear more."""
    found = []
    if leader := shap.facts["leader"]:
        found.append(Headline("shap", shap.verdict))
        if len(groups := shap.tables["groups"]) > 1 and leader == shap.tables["importance"]["predictor"].iloc[0]:
            first, second = groups.iloc[:2].itertuples()
            sentence = (
                f'Of the groups, "{first.group}" has most influence ({first.share:.0%}), then "{second.group}" '
                f"({second.share:.0%})."
            )
            found.append(Headline("shap", sentence))
    rows = [(each.kind, row) for each in (rules, ranges) for row in each.tables[each.kind].itertuples()]
    firsts = [next((pair for pair in rows if pair[1].towards == side), None) for side in ("left", "stayed")]
    chosen = list(filter(None, firsts))
    # After the best rule each way come those that bring in a predictor not yet named.
    for kind, row in rows:
        if len(found) + len(chosen) < 5 and not set(row.predictors) <= {n for _, own in chosen for n in own.predictors}:
            chosen.append((kind, row))
    return found + [Headline(kind, row.sentence) for kind, row in chosen]
