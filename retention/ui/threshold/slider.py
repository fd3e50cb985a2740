"""The threshold explorer, which redraws in the browser while its slider is dragged."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from retention.charts.theme import BLUE, GREEN, ORANGE, PINK
from retention.decisions.policy import Policy
from retention.decisions.threshold import MEASURES, Evidence, Line
from retention.memo import remember
from retention.ui.display import component
from retention.wording import percent

_STYLES = ((ORANGE, "none"), (BLUE, "9 4"), (GREEN, "2 3"), (PINK, "12 3 2 3"))


def threshold_explorer(
    evidence: Evidence, name: str, policy: Policy, release_id: str | None, on_release: Callable[[Policy, str], None]
) -> None:
    """`name` changes whenever the evidence does. `release_id` names the release that set the policy, if one did."""
    (lines, equilibrium), chosen = _sweep(evidence, name), evidence.line(policy)

    def released() -> None:
        release = st.session_state["explorer"]["release"]
        on_release(Policy("risk", release["risk"]), release["id"])

    data = {
        "evidence": name,
        "echo": release_id,
        "fields": list(_texts(chosen, 0)),
        "lines": lines,
        "chosen": _packed(chosen, len(evidence.current)),
        "measures": [
            {"key": key, "name": title, "meaning": meaning, "colour": colour, "dash": dash}
            for (key, (title, meaning)), (colour, dash) in zip(MEASURES.items(), _STYLES, strict=True)
        ],
        "equilibrium": {
            "threshold": equilibrium.threshold,
            "value": equilibrium.global_precision,
            "label": f"Equilibrium, at {equilibrium.threshold:.1%}",
        },
        "baseline": {"value": chosen.base_rate, "label": f"Flagging at random: {chosen.base_rate:.1%}"},
    }
    component("slider")(key="explorer", data=data, on_release_change=released)


@remember(lambda evidence, name: name)
def _sweep(evidence: Evidence, name: str) -> tuple[list[dict[str, Any]], Line]:
    return [_packed(line, len(evidence.current)) for line in evidence.sweep()], evidence.equilibrium()


def _packed(line: Line, current: int) -> dict[str, Any]:
    values = [getattr(line, key) for key in MEASURES]
    return {"threshold": line.threshold, "values": values, "texts": list(_texts(line, current).values())}


def _texts(line: Line, current: int) -> dict[str, str]:
    return {
        "sentence": line.sentence,
        "risk": percent(line.threshold, 1),
        "staying": percent(max(0, 1 - line.threshold), 1),
        "current": f"{line.current_flagged:,} of {current:,} current students flagged"
        if current
        else "No current students yet",
        **{cell: f"{getattr(line, cell):,}" for cell in ("tp", "fn", "fp", "tn")},
        **{key: percent(getattr(line, key), 1) for key in (*MEASURES, "unflagged_rate", "base_rate")},
    }
