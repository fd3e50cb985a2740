"""Predictors made from a source, each with a readable name and a theme."""

from dataclasses import dataclass, field

import numpy as np

from retention.tables.columns.schema import Column
from retention.wording import capitalised

DAY = 86_400_000  # Times are in milliseconds.


@dataclass
class Features:
    values: dict[str, np.ndarray] = field(default_factory=dict)
    columns: dict[str, Column] = field(default_factory=dict)

    def add(
        self,
        name: str,
        values: np.ndarray,
        group: str,
        theme: str = "",
        label: str = "",
        headline: bool = True,
        minor: bool = True,
    ) -> None:
        name = capitalised(name)
        # Rounding hides the order in which sums were taken, so that shuffled rows give the same features.
        values = np.require(values, float, "W")
        self.values[name] = values.round(8, out=values)
        self.columns[name] = Column(
            label=capitalised(label),
            group=group,
            theme=capitalised(theme),
            headline=headline,
            derived=True,
            minor=minor,
        )

    def extend(self, other: "Features") -> None:
        self.values |= other.values
        self.columns |= other.columns


def weekly_name(source: str, week: int) -> str:
    return capitalised(f"{source} in week {week}")


def ratio(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    """Missing where there is nothing to divide by."""
    return np.divide(top, bottom, out=np.full(np.broadcast(top, bottom).shape, np.nan), where=bottom > 0)


def entropy(total: np.ndarray, weighted_logs: np.ndarray) -> np.ndarray:
    """In bits, from the sums of c and of c·log2(c) over counts c; 0 where there are none."""
    return np.nan_to_num(np.log2(np.where(total > 0, total, 1)) - ratio(weighted_logs, total))
