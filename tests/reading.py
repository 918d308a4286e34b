"""Reading a file, and hearing what the reader says."""

import logging

from spacy_cape import CapeError
from spacy_cape.readers.reader import read_records


class Heard(logging.Handler):
    def __init__(self, level):
        super().__init__(level)
        self.said = []

    def emit(self, record):
        self.said.append(record.getMessage())


def records(path, level=logging.WARNING, **options):
    """The records, and the warnings."""
    log, heard = logging.getLogger("spacy_cape"), Heard(level)
    log.addHandler(heard)
    log.setLevel(level)
    try:
        found = list(read_records(path, options))
    except CapeError as error:
        error.earlier = heard.said
        raise
    finally:
        log.removeHandler(heard)
        log.setLevel(logging.NOTSET)
    return found, "\n".join(heard.said)


def texts(path, **options):
    found, said = records(path, **options)
    return [record.text for record in found], said
