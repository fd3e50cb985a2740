import os
from pathlib import Path

import pytest

import retention
from retention.demo.college import CHOICES
from retention.tables.reading import frame_table, read_table
from retention.tables.table import Source
from retention.workflows.importing import stage_history
from retention.workflows.projects import LOCAL_USER

ROOT = Path(__file__).parent.parent
STATUS = "Second-year status"
ME = LOCAL_USER, "default"


def real_data(name):
    path = Path(os.environ.get("RETENTION_DATA", ROOT.parent / "shared" / "data")) / name
    if not path.exists():
        pytest.skip(f"{name} is not here; see docs/benchmarks.md for where the public data comes from")
    return path


def read(content, name="file.csv", sheet=""):
    return read_table(Source(name, content.encode() if isinstance(content, str) else content, sheet))


def stage(frame, **choices):
    """A simulated college, staged with its usual columns."""
    return stage_history(
        [frame_table(frame)], {key: value for key, value in (CHOICES | choices).items() if value is not None}
    )


def train(frame, **options):
    """With the quickest learner, unless another is named."""
    return retention.train(frame, **{"learner": "logistic", **CHOICES, **options})
