import os
import subprocess
import time
from contextlib import contextmanager
from urllib.request import urlopen

from playwright.sync_api import expect


@contextmanager
def serving(command, ready, log):
    with log.open("w") as output:
        environment = os.environ | {"STREAMLIT_SERVER_HEADLESS": "true"}
        process = subprocess.Popen([*map(str, command)], cwd=log.parent, env=environment, stdout=output, stderr=output)
    try:
        for _ in range(300):
            try:
                urlopen(ready).close()
                break
            except OSError:
                time.sleep(0.2)
        yield
    finally:
        process.terminate()
        process.wait()
    assert "Traceback" not in log.read_text()


def settle(page):
    page.wait_for_timeout(400)
    expect(page.get_by_test_id("stApp")).to_have_attribute("data-test-script-state", "notRunning")


def visit(page, name):
    page.get_by_test_id("stSidebarNav").get_by_role("link", name=name).click()
    expect(page.get_by_role("heading", name=name, exact=True)).to_be_visible()
    settle(page)


def button(page, name):
    return page.get_by_test_id("stMain").get_by_role("button", name=name)
