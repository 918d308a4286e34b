"""Sets in which a text has several labels, and sets of texts judged against a code book."""

import html
import json
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

from .labelled import files, named_rows, read_text

CODED_SETS = ("restaurants", "nlupp-banking", "reuters", "goemotions")
CONCEPT_SETS = ("sdg", "argkp")
_OPINION = re.compile(r"'([^']*)', '(\w+)'\]")
CodedRows = list[tuple[str, list[str]]]


class CodeBook(NamedTuple):
    concepts: list[str]
    texts: list[str]
    judgements: list[tuple[int, int, bool]]  # a text, a concept, and whether it has that


@cache
def coded(name: str) -> tuple[CodedRows, CodedRows]:
    """The training rows and the test rows."""
    train, test = _READERS[name]()
    return train, test


def _restaurants() -> list[CodedRows]:
    def rows(part: str) -> CodedRows:
        found = ElementTree.parse(files("restaurants", f"**/*_{part}*.xml")[0]).iter("sentence")
        return [
            (
                s.findtext("text", ""),
                sorted({a.attrib["category"] for a in s.iter("aspectCategory")}),
            )
            for s in found
        ]

    return [rows("Train"), rows("Test")]


def _requests() -> list[CodedRows]:
    """Every third fold is for testing."""
    folds = [json.loads(read_text(path)) for path in files("nlupp-banking", "**/fold*.json")]
    parts = [fold for n, fold in enumerate(folds) if n % 3], folds[::3]
    return [[(r["text"], r.get("intents", [])) for fold in part for r in fold] for part in parts]


def _reuters() -> list[CodedRows]:
    """The ModApte split, with the topics that both halves have."""
    parts: dict[str, CodedRows] = {"TRAIN": [], "TEST": []}
    story = re.compile(r'<REUTERS TOPICS="YES" LEWISSPLIT="(TRAIN|TEST)".*?</REUTERS>', re.DOTALL)
    for found in (m for p in files("reuters", "**/*.sgm") for m in story.finditer(read_text(p))):
        topics, text = (
            re.findall(f"<{t}[^>]*>(.*?)</{t}>", found[0], re.DOTALL)[0] for t in ("TOPICS", "TEXT")
        )
        plain = html.unescape(re.sub("<[^>]*>", " ", text))
        parts[found[1]].append((" ".join(plain.split()), re.findall("<D>(.*?)</D>", topics)))
    both = set.intersection(*({t for _, topics in part for t in topics} for part in parts.values()))
    return [
        [(t, sorted(both & {*own})) for t, own in part if both & {*own}] for part in parts.values()
    ]


def _emotions() -> list[CodedRows]:
    names = read_text(files("goemotions", "**/labels.txt")[0]).split()
    parts = (read_text(files("goemotions", f"**/{p}.tsv")[0]).strip() for p in ("train", "test"))
    cells = ([line.split("\t") for line in part.split("\n")] for part in parts)
    return [[(t, [names[int(n)] for n in own.split(",")]) for t, own, _ in part] for part in cells]


def opinions(domain: str, lang: str, part: str) -> list[tuple[str, list[tuple[str, str]]]]:
    """M-ABSA's texts, with their opinions' categories and polarities. Terms may be misquoted."""
    lines = read_text(files("m-absa", f"data/{domain}/{lang}/{part}.txt")[0]).strip().split("\n")
    return [(text, _OPINION.findall(own)) for text, own in (n.rsplit("####", 1) for n in lines)]


def phone_codes() -> dict[str, dict[str, str]]:
    """Their model-written `descriptions`, and the `code_of_category`."""
    return json.loads(Path(__file__).with_name("phone_codes.json").read_bytes())


def phones() -> CodedRows:
    """All the English reviews of phones, under 13 codes that stand for M-ABSA's categories."""
    rows = (row for part in ("train", "dev", "test") for row in opinions("phone", "en", part))
    code_of = phone_codes()["code_of_category"].get
    found = ((t, {code_of(category.partition("#")[0]) for category, _ in own}) for t, own in rows)
    return [(text, sorted(filter(None, own))) for text, own in found]


_READERS: dict[str, Callable[[], list[CodedRows]]] = dict(
    zip(CODED_SETS, (_restaurants, _requests, _reuters, _emotions), strict=True)
)


@cache
def code_book(name: str, part: str = "test") -> CodeBook:
    """ArgKP also has the parts train and dev, to tune on."""
    if name == "sdg":
        goals = dict(re.findall(r"\| SDG (\d+): ([^|]*?) *\|", read_text(files(name, "*.md")[0])))
        rows, numbers = named_rows(files(name, "*.csv")[0]), list(goals)
        judged = [(n, numbers.index(r["sdg"]), r["label"] == "True") for n, r in enumerate(rows)]
        return CodeBook(list(goals.values()), [row["text"] for row in rows], judged)
    arguments, points, labels = (
        named_rows(files(name, f"*/{kind}_{part}.csv")[0])
        for kind in ("arguments", "key_points", "labels")
    )
    concepts = list(dict.fromkeys(row["key_point"] for row in points))
    texts = {row["arg_id"]: number for number, row in enumerate(arguments)}
    places = {row["key_point_id"]: concepts.index(row["key_point"]) for row in points}
    judged = [(texts[r["arg_id"]], places[r["key_point_id"]], r["label"] == "1") for r in labels]
    return CodeBook(concepts, [row["argument"] for row in arguments], judged)
