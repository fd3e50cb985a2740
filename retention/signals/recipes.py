"""How each source is read and turned into predictors. A recipe is saved, so that next week's file is treated alike."""

from dataclasses import asdict, dataclass, field
from typing import Any

CLOCKS = ("date", "day", "seconds", "epoch", "epoch-ms", "epoch-us", "epoch-ns", "serial")
ROLES = ("time", "type", "count", "value", "to")


@dataclass(frozen=True)
class LogRecipe:
    name: str
    student: str  # The log's columns, or "" for those that it lacks.
    time: str = ""
    type: str = ""
    count: str = ""
    value: str = ""
    to: str = ""
    match: str = ""  # The students' column that `student` is matched with.
    keys: dict[str, str] = field(default_factory=dict)  # Further columns of their ID, each with the log's name for it.
    time_of_day: str = ""  # Where it has a column apart from the date.
    clock: str = ""
    date_order: str = ""
    known_by_day: int = 0  # For a list with no times.
    # The rest is learned from the first log's events before the cut-off.
    by_day: bool = False
    types: list[str] = field(default_factory=list)
    valued_types: list[str] = field(default_factory=list)
    tie_types: list[str] = field(default_factory=list)
    positive_above: float = 0

    @property
    def dated(self) -> bool:
        """Otherwise its times count from the start of term."""
        return self.clock not in ("", "day", "seconds")


@dataclass(frozen=True)
class SurveyRecipe:
    name: str
    student: str
    items: list[str]
    match: str = ""
    keys: dict[str, str] = field(default_factory=dict)
    known_by_day: int = 0
    time: str = ""  # A column of dates. Answers given after `known_by_day` are not used.
    date_order: str = ""
    codes: dict[str, dict[str, float]] = field(default_factory=dict)  # For each item, the number of each worded answer.
    # The rest is learned from the first file's answers.
    means: list[float] = field(default_factory=list)
    spreads: list[float] = field(default_factory=list)
    correlations: list[list[float]] = field(default_factory=list)
    loadings: list[list[float]] = field(default_factory=list)
    score_weights: list[list[float]] = field(default_factory=list)
    factor_names: list[str] = field(default_factory=list, compare=False)


SourceRecipe = LogRecipe | SurveyRecipe


def to_document(recipe: SourceRecipe) -> dict[str, Any]:
    return {"kind": "log" if isinstance(recipe, LogRecipe) else "survey", **asdict(recipe)}


def from_document(document: dict[str, Any]) -> SourceRecipe:
    settings = dict(document)
    return LogRecipe(**settings) if settings.pop("kind") == "log" else SurveyRecipe(**settings)
