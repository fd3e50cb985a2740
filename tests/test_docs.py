import re
import shlex
import sys
import tomllib

import pytest

from retention.cli import main
from retention.ui.frame.server import _SETTINGS
from tests.helpers import ROOT, real_data

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"(?ms)^ *```{language}\n(.*?)^ *```", (ROOT / page).read_text(encoding="utf-8"))


def test_the_readmes_commands_run_on_the_uci_file(tmp_path, monkeypatch):
    (tmp_path / "data.csv").write_bytes(real_data("uci697/data.csv").read_bytes())
    monkeypatch.chdir(tmp_path)
    for line in re.findall(r"(?m)^retention .*", "".join(blocks("README.md", "sh"))):
        monkeypatch.setattr(sys, "argv", shlex.split(line, comments=True))
        with pytest.raises(SystemExit, match="0"):
            main()
    assert (tmp_path / "students.csv").read_text(encoding="utf-8-sig").count(",true,") == 300


def test_the_example_of_sign_in_has_every_setting():
    (example,) = blocks("docs/deployment.md", "toml")
    assert set(tomllib.loads(example)["auth"]) == set(_SETTINGS)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for target, section in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        linked = page.parent / target if target else page
        assert linked.exists()
        headings = re.findall(r"(?m)^#+ (.*)", linked.read_text(encoding="utf-8")) if section else [""]
        assert section in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]
