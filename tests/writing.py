"""Tables on disk, and a column added to one."""

import csv

from spacy_cape._util.workers import Workers
from spacy_cape.cli.tables import stream_table


def lengths(texts):
    return [(len(text),) for text in texts]


def add_lengths(source, out, **writing):
    stream_table(source, out, lengths, ["size"], {}, writing, Workers(1))
    return out


def write_csv(path, rows):
    with path.open("w", encoding="utf8", newline="") as file:
        csv.writer(file).writerows(rows)
    return path


def read_csv(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))
