"""Tables as CSV that a spreadsheet opens safely."""

import pandas as pd


def to_csv(table: pd.DataFrame) -> bytes:
    """An apostrophe keeps text that looks like a formula from being run as one.

    >>> to_csv(pd.DataFrame({"=x": ["=1+1", "007"], "n": [-1, 2]}))
    b"'=x,n\\n'=1+1,-1\\n007,2\\n"
    """

    def inert(text: pd.Series) -> pd.Series:
        return text.mask(text.str.match(r"\s*[=+\-@]|[\t\r]") & ~text.str.fullmatch(r"-\d+"), "'" + text)

    columns = [values if values.dtype.kind in "biuf" else inert(values.astype("str")) for _, values in table.items()]
    header = inert(pd.Series(table.columns, dtype="str")).tolist()
    text = pd.concat(columns, axis=1).to_csv(index=False, header=header, lineterminator="\n")
    # Excel takes a file for UTF-8 only if it begins with a byte-order mark.
    return text.encode("ascii" if text.isascii() else "utf-8-sig")
