"""Tables as CSV that a spreadsheet opens safely."""

import codecs
import io

import pandas as pd
import pyarrow as pa
import pyarrow.csv


def to_csv(table: pd.DataFrame) -> bytes:
    """An apostrophe keeps text that looks like a formula from being run as one.

    >>> print(to_csv(pd.DataFrame({"=x": ["=1+1", "007"], "n": [-1, 2]})).decode(), end="")
    "'=x","n"
    "'=1+1",-1
    "007",2
    """

    def inert(text: pd.Series) -> pd.Series:
        return text.mask(text.str.match(r"\s*[=+\-@]|[\t\r]") & ~text.str.fullmatch(r"-\d+"), "'" + text)

    columns = [values if values.dtype.kind in "biuf" else inert(values.astype("str")) for _, values in table.items()]
    header = inert(pd.Series(table.columns, dtype="str")).tolist()
    file = io.BytesIO()
    pyarrow.csv.write_csv(pa.table([pa.array(values) for values in columns], header), file)
    # Excel takes a file for UTF-8 only if it begins with a byte-order mark.
    return file.getvalue() if file.getvalue().isascii() else codecs.BOM_UTF8 + file.getvalue()
