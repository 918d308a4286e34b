"""The further header rows of the exports of Qualtrics and SurveyMonkey."""

from collections.abc import Sequence

from .cells import is_filled, plain_name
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
    # SurveyMonkey's second row is blank under all of its own columns.
    own = second.keys() & {"respondentid", "collectorid", "startdate"}
    if len(own) > 1 and "respondentid" in own:
        return int(not any(is_filled(second[name]) for name in own))
    return int(not is_filled(rows[1][0]) and "open_ended_response" in map(plain_name, rows[1]))
