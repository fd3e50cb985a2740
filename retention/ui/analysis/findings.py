"""Shows a finding: its verdict, its charts, how it was tested, and its tables."""

from collections.abc import Callable

from retention.findings import Finding
from retention.ui.analysis import comparison_report, driver_report
from retention.ui.analysis.finding_tables import show_tables
from retention.ui.display import points, say

_REPORTS = comparison_report.REPORTS | driver_report.REPORTS


def show_finding(
    finding: Finding, key: str, label: Callable[[str], str], beside: Callable[[], None] = lambda: None
) -> None:
    """`beside` adds what the page offers to do about the verdict."""
    say(finding.verdict, "lead")
    beside()
    points(finding.notes)
    if finding.tables:
        _REPORTS[finding.kind](finding, key, label)
    say(f"{finding.method} {finding.facts.get('screen', '')}", "aside")
    show_tables(finding, label)
