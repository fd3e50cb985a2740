import asyncio

import pytest
from starlette.responses import Response

from retention.errors import InputError
from retention.ui.frame.server import Gate

AUTH = """[auth]
redirect_uri = "https://retention.example.edu/oauth2callback"
cookie_secret = "0123456789abcdef0123456789abcdef"
client_id = "a"
client_secret = "b"
server_metadata_url = "https://login.example.edu/"
"""


def answer(kind="http", server="127.0.0.1", client="127.0.0.1", **headers):
    """Calls the gate as a server would. Nothing is sent anywhere."""
    fields = [
        (name.replace("_", "-").encode(), text.encode()) for name, text in ({"host": "localhost:1"} | headers).items()
    ]
    scope, sent = {"type": kind, "path": "/", "headers": fields, "server": (server, 1), "client": (client, 2)}, []

    async def send(message):
        sent.append(message)

    asyncio.run(Gate(Response())(scope, None, send))
    return sent[0].get("status") or sent[0]["code"]


def test_without_sign_in_only_this_machine_is_answered_however_the_server_was_started():
    assert answer() == 200
    assert answer(server="192.0.2.1", client="192.0.2.7") == answer(x_forwarded_for="192.0.2.7") == 400
    assert answer(host="rebound.example") == answer(host="[") == 400
    assert answer("websocket", origin="https://elsewhere.example") == 1008


def test_with_sign_in_only_its_own_name_is_answered(home):
    home.mkdir()
    (home / "secrets.toml").write_text(AUTH)
    assert (
        answer(server="192.0.2.1", client="192.0.2.7", host="retention.example.edu", x_forwarded_for="192.0.2.9") == 200
    )
    assert answer(host="retention.example.edu.elsewhere.example") == 400


@pytest.mark.parametrize(
    "fault", [("client_id", "#"), ("[auth]", "[oidc]"), ("0123456789abcdef", "short"), ("[auth]", "[")]
)
def test_broken_settings_never_pass_for_no_sign_in(home, fault):
    home.mkdir()
    (home / "secrets.toml").write_text(AUTH.replace(*fault))
    with pytest.raises(InputError):
        answer()
