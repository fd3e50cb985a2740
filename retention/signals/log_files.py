"""A log's cells, in batches. DuckDB streams those that are too large to read whole."""

import glob
import gzip
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from retention.errors import EmptyFileError, InputError
from retention.tables.files.formats import as_text, read_grid
from retention.tables.files.reading import frame_table, open_file, read_table
from retention.tables.files.table import Source, Table
from retention.tables.values.text import match_names, tidy
from retention.wording import quoted

LARGE = 30_000_000  # Bytes.
_BATCH = 2**19
_ISO = r"\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d(?:\.\d+)?"


@dataclass(frozen=True)
class Log:
    head: Table  # The whole of a small log; the beginning of a large one.
    batches: Callable[[list[str]], Iterator[pd.DataFrame]]  # The given columns, as text or as Parquet typed them.


def table_log(table: Table) -> Log:
    return Log(table, lambda names: iter([named_columns(table, names)]))


def frame_log(frame: pd.DataFrame) -> Log:
    """Its columns keep their types, and only its beginning is turned into text."""
    head = frame_table(frame.iloc[:50_000])

    def batches(names: list[str]) -> Iterator[pd.DataFrame]:
        named_columns(head, names)
        found = match_names(names, [tidy(str(name)) for name in frame])
        yield frame.rename(columns=lambda name: tidy(str(name)))[[found[name] for name in names]].set_axis(
            names, axis=1
        )

    return Log(head, batches)


def open_log(path: str | Path) -> Log:
    """A file of any format, or a folder of parts."""
    path = Path(path)
    if not path.is_dir():
        return _part(path)
    # Tools that write parts leave markers such as _SUCCESS beside them.
    paths = sorted(part for part in path.rglob("[!._]*") if part.is_file())
    first = next(_parts_with_rows(paths), None)
    if first is None:
        raise InputError(f'The folder "{path}" holds no rows. Give a log, or a folder of its parts.')

    def batches(names: list[str]) -> Iterator[pd.DataFrame]:
        for part in _parts_with_rows(paths):
            yield from part.batches(names)

    return Log(first.head, batches)


def _parts_with_rows(paths: list[Path]) -> Iterator[Log]:
    for path in paths:
        with suppress(EmptyFileError):
            yield _part(path)


def _part(path: Path) -> Log:
    if path.is_file():
        if path.suffix.lower() in (".parquet", ".pq"):
            return _parquet(path)
        delimited = path.name.lower().removesuffix(".gz").endswith((".csv", ".tsv", ".txt", ".log"))
        if delimited and path.stat().st_size > LARGE / (10 if path.suffix == ".gz" else 1):
            return _large_csv(path)
    return table_log(read_table(open_file(path)))


def named_columns(table: Table, names: list[str]) -> pd.DataFrame:
    found = match_names(names, table.cells)
    if lacking := [name for name in names if name not in found]:
        raise InputError(f'"{table.name}" has no column {quoted(lacking)}. Export it with the same columns as before.')
    return table.cells[[found[name] for name in names]].set_axis(names, axis=1)


def _parquet(path: Path) -> Log:
    def read(columns: str, limit: str = "") -> Iterator[pd.DataFrame]:
        return _stream(path, f"SELECT {columns} FROM read_parquet($path) {limit}")

    head = Table(path.name, as_text(pd.concat([pd.DataFrame(), *read("*", "LIMIT 50000")])))

    if head.cells.empty:
        raise EmptyFileError(f'"{path.name}" has no rows. Export it again.')

    def batches(names: list[str]) -> Iterator[pd.DataFrame]:
        named_columns(head, names)
        found = match_names(names, head.cells)
        places = ", ".join(f"#{head.cells.columns.get_loc(found[name]) + 1}" for name in names)
        return (batch.set_axis(names, axis=1) for batch in read(places))

    return Log(head, batches)


def _large_csv(path: Path) -> Log:
    """Its beginning goes through the ordinary reader, which finds the separator, encoding and header."""
    with (gzip.open if path.suffix == ".gz" else open)(path, "rb") as file:
        start = file.read(2**19)
    source = Source(path.name, start[: start.rfind(b"\n") + 1])
    grid, head = read_grid(source), read_table(source)
    header = grid.cells.index[grid.cells.index < head.cells.index[0]][-1]
    written = grid.cells.loc[header].str.strip().tolist()
    columns = {f"c{place}": "VARCHAR" for place in range(len(written))}
    options = {"sep": grid.separator, "skip": int(header), "columns": columns}
    options["encoding"] = "utf-8" if start.isascii() or grid.encoding.startswith("utf-8") else "latin-1"

    def select(place: int) -> str:
        """DuckDB reads plain ISO times several times faster than it hands them over as text."""
        iso = grid.cells.loc[head.cells.index].iloc[:, place].str.fullmatch(_ISO).all()
        return f"try_cast(c{place} AS TIMESTAMP)" if iso else f"coalesce(c{place}, '')"

    def batches(names: list[str]) -> Iterator[pd.DataFrame]:
        named_columns(Table(path.name, grid.cells.set_axis(written, axis=1)), names)
        found = match_names(names, written)
        places = ", ".join(select(written.index(found[name])) for name in names)
        settings = "sep=$sep, skip=$skip, columns=$columns, encoding=$encoding, header=false, auto_detect=false"
        query = f"""SELECT {places} FROM read_csv($path, {settings}, quote='"', escape='"')"""
        return (batch.set_axis(names, axis=1) for batch in _stream(path, query, **options))

    return Log(head, batches)


def _stream(path: Path, query: str, **parameters: object) -> Iterator[pd.DataFrame]:
    import duckdb

    settings: dict[str, Any] = {"autoinstall_known_extensions": False, "memory_limit": "600MB"}
    try:
        with duckdb.connect(config={**settings, "arrow_large_buffer_size": True, "temp_directory": ""}) as database:
            result = database.sql(query, params={"path": glob.escape(str(path.absolute())), **parameters})
            for batch in result.to_arrow_reader(_BATCH):
                yield batch.to_pandas(integer_object_nulls=True)
    except (duckdb.Error, pa.ArrowException, OSError) as error:
        cause = " ".join(str(error).split("Possible")[0].split())[:300]
        raise InputError(
            f'"{path.name}" cannot be read: {cause}. A large log must be even rows of UTF-8 text.'
        ) from error
