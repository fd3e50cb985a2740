"""Many people at once. Each speaks Streamlit's own protocol, since twenty browsers would crowd out the server."""

import asyncio
import time

from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.asyncio.client import ClientConnection, connect

PAGES = [
    "students",
    "overview",
    "students",
    "threshold",
    "students",
    "outcomes",
    "train",
    "drivers",
    "data",
    "clusters",
]


async def _open(socket: ClientConnection, page: str) -> float:
    start, request = time.perf_counter(), BackMsg()
    request.rerun_script.page_name = page
    await socket.send(request.SerializeToString())
    while True:
        reply = ForwardMsg.FromString(bytes(await socket.recv(decode=False)))
        if reply.delta.new_element.HasField("exception"):
            raise RuntimeError(f"The page {page} failed.")
        if reply.HasField("script_finished"):
            return time.perf_counter() - start


async def _visit(port: int, first: int, pause: float) -> list[float]:
    async with connect(f"ws://127.0.0.1:{port}/_stcore/stream", max_size=None, compression=None, proxy=None) as socket:
        times = []
        for step in range(len(PAGES)):
            times.append(await _open(socket, PAGES[(first + step) % len(PAGES)]))
            await asyncio.sleep(pause)
        return times


def crowd(port: int, people: int, pause: float) -> list[float]:
    """Seconds for every response. All begin at once, and each opens another page `pause` seconds after the last."""

    async def everyone() -> list[list[float]]:
        return await asyncio.gather(*(_visit(port, person, pause) for person in range(people)))

    return [seconds for times in asyncio.run(everyone()) for seconds in times]
