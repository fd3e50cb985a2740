"""Takes files from the user and previews them."""

import streamlit as st

from retention.errors import InputError
from retention.tables.formats import sheet_names
from retention.tables.reading import read_table
from retention.tables.table import Source, Table
from retention.ui.display import notice, say
from retention.wording import count

_FORMATS = (
    "CSV, TSV, Excel, ods, Parquet, SPSS or Stata, with one row for each student. Several files are joined on the ID."
)


def upload_tables(label: str, key: str) -> tuple[list[Table], str]:
    """The tables, and a mark that changes whenever they do."""
    files = st.file_uploader(label, accept_multiple_files=True, key=key)
    st.caption(_FORMATS)
    before, read = st.session_state.get("read uploads", {}), {}
    tables, marks = [], []
    try:
        for file in files:
            if file.file_id not in before:
                before[file.file_id] = sheet_names(Source(file.name, file.getvalue()))
            sheets = read[file.file_id] = before[file.file_id]
            chosen = [""]
            if len(sheets) > 1:
                say(f'"{file.name}" has several sheets.', "aside")
                chosen = st.multiselect("Sheets to read", sheets, key=f"sheets {file.file_id}") or chosen
            for sheet in chosen:
                mark = f"{file.file_id} {sheet}"
                with st.spinner("Reading"):
                    read[mark] = before.get(mark) or read_table(Source(file.name, file.getvalue(), sheet))
                tables.append(read[mark])
                marks.append(mark)
    except InputError as error:
        notice(str(error), "error")
        tables = []
    st.session_state["read uploads"] = read
    if len(tables) > 1:
        first = st.selectbox(
            "The table that lists every student",
            range(len(tables)),
            format_func=lambda place: f"{place + 1}. {tables[place].name}",
        )
        tables, marks = [tables[first], *tables[:first], *tables[first + 1 :]], [str(first), *marks]
    for table in tables:
        say(
            f'"{table.name}": {count(len(table.cells), "row")} and {count(table.cells.shape[1], "column")}. It begins:',
            "aside",
        )
        st.dataframe(table.cells.iloc[:4, :200], hide_index=True)
    return tables, " ".join(marks)
