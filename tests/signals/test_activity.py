import gzip
from math import log2, nan, sqrt

import numpy as np
import pandas as pd
import pytest

import retention
from benchmarks.pandas_features import pandas_features
from retention.demo.behaviour import simulate_activity, simulate_ties
from retention.demo.college import simulate_people
from retention.errors import InputError
from retention.signals import log_files
from tests.helpers import real_data

START = "2025-09-01"  # A Monday.
ODD_STYLES = [
    "%Y%m%d%H%M%S",
    "%b %d, %Y at %I:%M:%S %p",
    "%d/%b/%Y:%H:%M:%S +0000",
    "%d-%b-%y %I.%M.%S %p",
    "%d.%m.%Y %H:%M:%S",
]
TINY = pd.DataFrame(
    [
        ("007", "2025-08-30 10:00:00", "view", None),  # Before term.
        ("007", "2025-09-01 09:00:00", "view", None),
        ("007", "2025-09-01 09:00:40", "view", None),  # A repeat.
        ("007", "2025-09-01 09:01:20", "view", None),  # A repeat of that repeat.
        ("007", "2025-09-01 09:00:00", "rate", 5),
        ("007", "2025-09-01 09:30:00", "view", None),  # Starts a session.
        ("007", "2025-09-13 09:30:00", "rate", 2),  # A Saturday.
        ("007", "2025-09-22 00:00:00", "view", None),  # At the cut-off.
        ("7", "2025-09-03 12:00:00", "view", None),
    ],
    columns=["who", "when", "what", "stars"],
)


def features(log, start=START, days=21, **columns):
    table = retention.features(retention.log(log, **columns), start=start, days=days)
    return table.set_index(table.columns[0])


@pytest.fixture(scope="module")
def clicks():
    return simulate_activity(simulate_people(60).assign(Cohort="Fall 2025"), 150, 30)


def test_every_feature_of_a_tiny_log_by_hand():
    table = features(TINY, student="who", time="when", type="what", value="stars")
    # Student 007 keeps 3 events on day 0 and 1 on day 12, in 21 days of which 15 are weekdays.
    gaps = np.array([0, 1 / 48, 12])
    m2, m3, m4 = (((3 - 4 / 21) ** k + (1 - 4 / 21) ** k + 19 * (-4 / 21) ** k) / 21 for k in (2, 3, 4))
    expected = {
        "Total activity": 4,
        "Activity per day": 4 / 21,
        "Daily spread of activity": sqrt(m2 * 21 / 20),
        "Daily skewness of activity": m3 / m2**1.5,
        "Daily kurtosis of activity": m4 / m2**2 - 3,
        "Evenness of activity over the days": -0.75 * log2(0.75) - 0.25 * log2(0.25),
        "Daily trend in activity": (3 * -10 + 1 * 2) / 770,
        "Total activity on weekdays": 3,
        "Activity per day on weekdays": 3 / 15,
        "Daily spread of activity on weekdays": 3 / sqrt(15),
        "Daily skewness of activity on weekdays": 13 / sqrt(14),
        "Daily kurtosis of activity on weekdays": (15**2 - 45 + 3) / 14 - 3,
        "Evenness of activity over the days on weekdays": 0,
        "Daily trend in activity on weekdays": 3 * -9 / 520,
        "Total activity on weekends": 1,
        "Activity per day on weekends": 1 / 6,
        "Daily spread of activity on weekends": 1 / sqrt(6),
        "Daily skewness of activity on weekends": 4 / sqrt(5),
        "Daily kurtosis of activity on weekends": (36 - 18 + 3) / 5 - 3,
        "Evenness of activity over the days on weekends": 0,
        "Daily trend in activity on weekends": -0.5 / 197.5,
        "Days with activity": 2,
        "Activity before term": 1,
        "Days to first activity": -2,
        "Days since last activity": 9,
        "Sessions of activity": 3,
        "Irregularity of activity, in days": gaps.std(ddof=1),
        "Change in daily activity in the last two weeks": 1 / 14 - 3 / 7,
        "Mean stars of activity": 3.5,
        "Share of activity with high stars": 0.5,
        **{f"Activity in week {week}": number for week, number in ((1, 3), (2, 1), (3, 0))},
        "Total activity, percentile in the cohort": 75,
        "Days with activity, percentile in the cohort": 75,
        "Days since last activity, percentile in the cohort": 25,
        "Mean stars of activity, percentile in the cohort": 50,
    }
    assert table.loc["007", [name for name in table if "(" not in name]].to_dict() == pytest.approx(expected, abs=1e-7)
    by_type = [
        "Total activity (rate)",
        "Days to first activity (rate)",
        "Days from first record to first activity (rate)",
        "Mean stars of activity (rate)",
    ]
    np.testing.assert_array_equal(table[by_type], [[2, 0, 2, 3.5], [0, nan, nan, nan]])


def test_every_feature_of_every_type_equals_pandas(clicks):
    ours, theirs = features(clicks, days=28, type="Type"), pandas_features(clicks, START, 28)
    assert set(ours) == set(theirs)
    np.testing.assert_allclose(ours, theirs[ours.columns].astype(float), atol=1e-6)


def test_shuffled_rows_and_later_events_change_nothing():
    people = simulate_people(80).assign(Cohort="Fall 2025")
    log = simulate_ties(people, 8).astype({"Student ID": "str"})
    log = log.assign(Type=np.resize(["text", "call"], len(log)), Stars=np.resize([1, 4, 5], len(log)))
    later = log.assign(Time=log["Time"] + pd.Timedelta(days=21), Type="new", Stars=90, To="Newcomer")
    columns = {"to": "To", "type": "Type", "value": "Stars"}
    changed = pd.concat([log, later]).sample(frac=1, random_state=0)
    pd.testing.assert_frame_equal(features(changed, **columns), features(log, **columns), check_exact=True)


def test_logs_by_day_and_counted_rows_are_left_whole():
    by_day = pd.DataFrame({"student": "a", "day": [0, 0, 0, 6, 7], "n": [2, 2, 1, 0, 9]})
    assert features(by_day, days=7).loc["a", ["Total activity", "Days since last activity"]].tolist() == [4, 1]
    assert features(by_day, days=7, count="n").loc["a", ["Total activity", "Days since last activity"]].tolist() == [
        5,
        7,
    ]


@pytest.mark.parametrize(
    "write",
    [
        lambda time: time.dt.strftime("%d/%m/%Y %H:%M:%S"),
        lambda time: time.dt.strftime("%m/%d/%y, %I:%M:%S %p"),
        lambda time: time.dt.strftime("%Y-%m-%dT%H:%M:%S+02:00"),
        *(lambda time, style=style: time.dt.strftime(style) for style in ODD_STYLES),
        lambda time: time.astype("datetime64[us]").astype("int64"),
        lambda time: time.astype("datetime64[s]").astype("int64"),
        lambda time: time.astype("datetime64[ms]").astype("int64"),
        lambda time: (time - pd.Timestamp("1899-12-30")) / pd.Timedelta(days=1),
    ],
)
def test_times_in_any_spelling(clicks, tmp_path, write):
    clicks.assign(Time=write(clicks["Time"])).to_csv(tmp_path / "log.csv", index=False)
    pd.testing.assert_frame_equal(features(tmp_path / "log.csv"), features(clicks))


@pytest.mark.parametrize("form", ["large csv", "large gzip", "parquet", "folder"])
def test_a_large_log_gives_what_a_small_one_does(clicks, tmp_path, monkeypatch, form):
    monkeypatch.setattr(log_files, "LARGE", 1000)
    path = (
        tmp_path
        / {"large csv": "log [1].csv", "large gzip": "log.csv.gz", "parquet": "log.parquet", "folder": "parts"}[form]
    )
    text = ("Export of clicks\n\n" + clicks.to_csv(index=False, sep=";")).encode()
    if form == "folder":
        path.mkdir()
        (path / "_SUCCESS").touch()
        clicks.iloc[:0].to_csv(path / "0.csv", index=False)
        clicks.iloc[:0].to_parquet(path / "1.parquet")
        clicks.iloc[:5000].to_parquet(path / "a.parquet")
        clicks.iloc[5000:, ::-1].rename(columns=str.upper).to_csv(path / "b.csv", index=False)
    elif form == "parquet":
        clicks.to_parquet(path)
    else:
        path.write_bytes(gzip.compress(text) if "gzip" in form else text)
    pd.testing.assert_frame_equal(features(path, type="Type"), features(clicks, type="Type"))


@pytest.mark.parametrize(
    ("times", "cause"),
    [
        (["01/02/2025", "03/04/2025"], "day or the month first"),
        (["soon", "late"], "neither dates nor numbers"),
        (["2026-01-01"] * 2, "before the cut-off"),
    ],
)
def test_times_that_cannot_be_used_name_the_cause(times, cause):
    with pytest.raises(InputError, match=cause):
        features(pd.DataFrame({"student": ["a", "b"], "time": times}))


def test_the_moodle_log_as_it_is():
    path = real_data("moodle/course_log.csv")
    raw = pd.read_csv(path, encoding="cp1252")
    raw["user"] = raw["Description"].str.extract(r"^The user with id '(\d+)'")
    raw["time"] = pd.to_datetime(raw["Time"], format="%d/%m/%y, %H:%M")
    kept = raw[raw["time"].between("2019-10-01", "2019-10-28 23:59")].drop_duplicates(["user", "time", "Event name"])
    table = features(path, "2019-10-01", 28)
    assert table["Total activity"][lambda total: total > 0].to_dict() == kept["user"].value_counts().to_dict()


@pytest.mark.parametrize("named", [{}, {"time": "Time"}])
def test_a_date_and_a_time_of_day_apart_and_a_duration_beside_them(clicks, named):
    time = clicks["Time"].dt
    log = pd.DataFrame(
        {
            "student": clicks["Student ID"],
            "time_spent": 3,
            "Time": time.strftime("%H:%M:%S"),
            "Day": time.strftime("%Y-%m-%d"),
        }
    )
    np.testing.assert_array_equal(features(log, **named), features(clicks))
