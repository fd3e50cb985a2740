"""The product's activity features for one cohort, in vectorised pandas: the baseline, and an independent answer."""

import numpy as np
import pandas as pd

LABELS = {
    "sum": "Total activity",
    "mean": "Activity per day",
    "sd": "Daily spread of activity",
    "skewness": "Daily skewness of activity",
    "kurtosis": "Daily kurtosis of activity",
    "entropy": "Evenness of activity over the days",
    "slope": "Daily trend in activity",
}


def pandas_features(events: pd.DataFrame, start: str, days: int) -> pd.DataFrame:
    """`events` has the columns Student ID, Time and Type."""
    origin = pd.Timestamp(start)
    events = events.astype({"Student ID": "category", "Type": "category"})
    events["seconds"] = (events.pop("Time") - origin).dt.total_seconds()
    events = events[events["seconds"] < days * 86_400].sort_values("seconds")
    events = events[~(events.groupby(["Student ID", "Type"])["seconds"].diff() < 60)]
    events["day"] = (events["seconds"] // 86_400).astype("int16")
    weekend = (origin.weekday() + np.arange(days)) % 7 >= 5

    overall, daily = _measures(events, ["Student ID"], weekend)
    for week in range(-(-days // 7)):
        overall[f"Activity in week {week + 1}"] = daily.iloc[:, 7 * week : 7 * week + 7].sum(axis=1)
    for name in ("Total activity", "Days with activity", "Days since last activity"):
        overall[f"{name}, percentile in the cohort"] = 100 * (overall[name].rank() - 0.5) / overall[name].count()
    typed, _ = _measures(events, ["Student ID", "Type"], weekend)
    first = "Days to first activity"
    typed["Days from first record to first activity"] = typed[first].sub(overall[first], level="Student ID")
    wide = typed.unstack("Type")
    return overall.join(wide.set_axis([f"{name} ({kind})" for name, kind in wide.columns], axis=1))


def _measures(events: pd.DataFrame, by: list[str], weekend: np.ndarray) -> tuple[pd.DataFrame, pd.DataFrame]:
    days = len(weekend)
    span = events.groupby(by, observed=False)["day"].agg(["min", "max"])
    counts = events.groupby([*by, events["day"].clip(lower=-1)]).size().unstack("day", fill_value=0)
    counts = counts.reindex(index=span.index, columns=range(-1, days), fill_value=0)
    daily = counts.drop(columns=-1)
    found = {
        "Days to first activity": span["min"],
        "Days since last activity": days - span["max"],
        "Activity before term": counts[-1],
        "Days with activity": (daily > 0).sum(axis=1),
        "Change in daily activity in the last two weeks": daily.iloc[:, -14:].mean(axis=1)
        - daily.iloc[:, :-14].mean(axis=1),
    }
    for suffix, chosen in (("", weekend | ~weekend), (" on weekdays", ~weekend), (" on weekends", weekend)):
        moments = _moments(daily.to_numpy(float)[:, chosen], np.flatnonzero(chosen))
        found |= {LABELS[key] + suffix: values for key, values in moments.items()}
    term = events[events["day"] >= 0]
    gap = term.groupby(by)["seconds"].diff()
    groups = term[by].assign(gap=gap / 86_400, starts=~(gap < 1800)).groupby(by, observed=False)
    found |= {"Sessions of activity": groups["starts"].sum(), "Irregularity of activity, in days": groups["gap"].std()}
    return pd.DataFrame(found, index=span.index), daily


@np.errstate(invalid="ignore", divide="ignore")
def _moments(counts: np.ndarray, day: np.ndarray) -> dict[str, np.ndarray]:
    total, centred = counts.sum(axis=1), day - day.mean()
    apart = counts - (total / len(day))[:, None]
    square, share = apart * apart, counts / total[:, None]
    variance = square.mean(axis=1)
    return {
        "sum": total,
        "mean": total / len(day),
        "sd": np.sqrt(variance * len(day) / (len(day) - 1)),
        "skewness": (square * apart).mean(axis=1) / variance**1.5,
        "kurtosis": (square * square).mean(axis=1) / variance**2 - 3,
        "entropy": -np.nansum(share * np.log2(share), axis=1),
        "slope": counts @ centred / (centred @ centred),
    }
