"""The further header rows of the exports of Qualtrics and SurveyMonkey."""

from collections.abc import Sequence

from .cells import is_filled, is_value, plain_name
from .headers import Cells

_IMPORT_ID = '{"ImportId":'


def further_headers(rows: Sequence[Cells]) -> int:
    """How many rows after the first are no responses."""
    if len(rows) < 2:
        return 0
    for count, row in enumerate(rows[1:3], 1):
        if any(str(cell).replace(" ", "").startswith(_IMPORT_ID) for cell in row):
            return count
    names = [plain_name(cell).replace("_", "") for cell in rows[0]]
    second = dict(zip(names, rows[1], strict=False))
    # Qualtrics gives a workbook only the row of questions.
    if {"startdate", "responseid"} <= second.keys() and is_filled(second["startdate"]):
        return int(not any(map(str.isdigit, str(second["startdate"]))))
    if "respondentid" in second:
        return int(
            not is_filled(second["respondentid"]) and not is_value(second.get("startdate") or None)
        )
    return int(not is_filled(rows[1][0]) and "open_ended_response" in map(plain_name, rows[1]))
