"""The finished pieces of a long run, kept until the whole is done."""

from shutil import rmtree

import pandas as pd

from retention.store.files import path_of, save_frame
from retention.store.home import folder


class Shelf:
    """A piece appears whole or not at all."""

    def __init__(self, run: str) -> None:
        self.folder = folder("work") / run
        self.folder.mkdir(mode=0o700, exist_ok=True)

    def get(self, name: str) -> pd.DataFrame | None:
        return pd.read_parquet(self.folder / name) if (self.folder / name).exists() else None

    def put(self, name: str, frame: pd.DataFrame) -> None:
        path_of(save_frame(frame)).replace(self.folder / name)

    def clear(self) -> None:
        rmtree(self.folder)
