"""Starts the dashboard, and keeps it to this machine."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import streamlit as st
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware

from retention.resources import DASHBOARD, LOOPBACK

# Streamlit's own list of hosts guards its WebSocket alone, and not its download links.
MIDDLEWARE = [Middleware(TrustedHostMiddleware, allowed_hosts=LOOPBACK)]


def serve(host: str, port: int) -> None:
    from streamlit.web.cli import main

    main(["run", str(DASHBOARD / "app.py"), f"--server.address={host}", f"--server.port={port}"])


@asynccontextmanager
async def lifespan(_: st.App) -> AsyncIterator[None]:
    if st.get_option("server.address") not in LOOPBACK:
        raise RuntimeError("Retention has no sign-in, so it serves student data on 127.0.0.1 only.")
    yield
