"""All that is needed, beside the data, to train the same model again."""

from dataclasses import dataclass, field
from typing import Any

from retention.errors import InputError
from retention.models.selection import SELECTORS
from retention.wording import quoted

IMBALANCE = {
    "none": "Leave the classes as they are, and move the threshold instead.",
    "class-weights": "Count each leaver for more.",
    "smote": "Add synthetic leavers between real ones.",
    "undersample": "Drop stayers at random until the classes are even.",
}
PENALTY_RULES = {
    "best": "The penalty with the best held-out score.",
    "one-se": "The largest penalty within a standard error of the best, which keeps fewer predictors.",
}


@dataclass(frozen=True)
class Recipe:
    learner: str = "blend"
    imbalance: str = "none"
    smote_multiple: int = 3
    smote_neighbours: int = 5
    seed: int = 0
    settings: dict[str, Any] = field(default_factory=dict)  # Of the estimator, where they differ from the registry's.
    search: int = 0  # How many random settings to try, on inner folds.
    selector: str = ""
    keep: int = 0  # How many of the selector's best predictors.
    gaps: str = "flag"  # Or "median" or "twice the maximum", with the commonest level for a category.
    discretise: bool = False

    def __post_init__(self) -> None:
        if self.imbalance not in IMBALANCE:
            raise InputError(f'There is no imbalance option "{self.imbalance}". Choose from {quoted(IMBALANCE)}.')
        if self.selector and self.selector not in SELECTORS:
            raise InputError(f'There is no selector "{self.selector}". Choose from {quoted(SELECTORS)}.')
        for name, value, low, high in (
            ("SMOTE multiple", self.smote_multiple, 2, 15),
            ("number of SMOTE neighbours", self.smote_neighbours, 1, 10),
            ("seed", self.seed, 0, 2**31 - 1),
            ("number of settings to search", self.search, 0, 500),
        ):
            if not low <= value <= high:
                raise InputError(f"The {name} is {value}. It must be from {low} to {high:,}.")

    def __str__(self) -> str:
        chosen = self.selector and f"the top {self.keep} predictors by {SELECTORS[self.selector]}"
        extras = [chosen, self.imbalance != "none" and self.imbalance, self.search and "tuned"]
        return ", ".join(str(part) for part in [self.learner, *extras] if part)


def penalty_settings(learner: str, rule: str) -> dict[str, Any]:
    """The elastic net's rule for picking a penalty, which no other learner has."""
    if rule not in PENALTY_RULES:
        raise InputError(f'There is no penalty rule "{rule}". Choose from {quoted(PENALTY_RULES)}.')
    return {"rule": rule} if learner == "elastic-net" and rule != "best" else {}
