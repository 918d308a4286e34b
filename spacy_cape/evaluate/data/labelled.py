"""The classification sets, each split into training and test texts."""

import csv
import gzip
import html
import io
import json
import re
import zipfile
from collections import Counter
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from sklearn.model_selection import train_test_split

from .sources import fetch

SIX_SETS = ("amazon", "bbcsport", "twitter", "classic", "recipe", "20ng")
TOPICAL_SETS = ("amazon", "bbcsport", "classic", "20ng")
INTENT_SETS = ("banking77", "clinc150")
SIB_SETS = {"sib-de": "deu_Latn", "sib-es": "spa_Latn", "sib-ru": "rus_Cyrl", "sib-zh": "zho_Hans"}
_MORE_SIB = """en:eng bg:bul ca:cat da:dan el:ell fa:pes he:heb hi:hin hr:hrv hu:hun it:ita ja:jpn
    lt:lit lv:lvs mk:mkd ms:zsm nb:nob pl:pol pt:por ro:ron sk:slk sl:slv sv:swe tr:tur ur:urd
    vi:vie bn:ben is:isl sw:swh ta:tam th:tha tl:tgl"""
EVERY_SIB_SET = SIB_SETS | dict(f"sib-{pair}".split(":") for pair in _MORE_SIB.split())
STRAY = "NO_NODES_DETECTED"  # the label of a test text that fits no class
_RAREST_SHARE = 0.005
Rows = list[tuple[str, str]]  # a text and its label


class Labelled(NamedTuple):
    name: str
    train: list[str]
    train_labels: np.ndarray
    test: list[str]
    test_labels: np.ndarray

    @classmethod
    def of(cls, name: str, train: Rows, test: Rows | None = None) -> "Labelled":
        """With no test rows given, 30% are drawn, stratified and seeded."""
        if test is None:
            labels = [label for _, label in train]
            train, test = train_test_split(train, test_size=0.3, stratify=labels, random_state=0)
        texts = [[text for text, _ in rows] for rows in (train, test)]
        classes = [np.array([label for _, label in rows]) for rows in (train, test)]
        return cls(name, texts[0], classes[0], texts[1], classes[1])

    def for_tuning(self) -> "Labelled":
        """A split of the training texts alone."""
        return self.of(self.name, list(zip(self.train, self.train_labels.tolist(), strict=True)))

    def sampled(self, train: int, test: int) -> "Labelled":
        """At most so many random texts of each part."""
        parts: list[Any] = []
        for texts, labels, count in (*self[1:3], train), (*self[3:], test):
            rows = np.random.default_rng(0).permutation(len(texts))[:count]
            parts += [[texts[row] for row in rows], labels[rows]]
        return Labelled(self.name, *parts)

    def labels_of(self, rows: np.ndarray) -> np.ndarray:
        """The labels of these training rows, and None for the others."""
        labels = np.full(len(self.train), None)
        labels[rows] = self.train_labels[rows]
        return labels

    def with_texts(self, change: Callable[[list[str]], list[str]]) -> "Labelled":
        return self._replace(train=change(self.train), test=change(self.test))


@cache
def labelled(name: str) -> Labelled:
    return Labelled.of(name, *_READERS[name]())


def read_text(path: Path) -> str:
    data = path.read_bytes()
    try:
        return data.decode().replace("\r\n", "\n")
    except UnicodeDecodeError:
        return data.decode("latin-1").replace("\r\n", "\n")


def files(name: str, pattern: str) -> list[Path]:
    return sorted(path for path in fetch(name).glob(pattern) if path.is_file())


def _amazon() -> list[Rows]:
    review = re.compile(r"<review_text>(.*?)</review_text>", re.DOTALL)
    paths = files("amazon", "**/*.review")
    return [[(t.strip(), p.parent.name) for p in paths for t in review.findall(read_text(p))]]


def _bbcsport() -> list[Rows]:
    return [[(read_text(path), path.parent.name) for path in files("bbcsport", "**/*.txt")]]


def _twitter() -> list[Rows]:
    lines = read_text(files("twitter", "**/*.txt")[0]).rstrip("\n").split("\n")
    fields = (line.partition("\t") for line in lines)
    return [[(text.strip(), label.strip('"')) for label, _, text in fields]]


def _classic() -> list[Rows]:
    return [[(read_text(path), path.stem) for path in files("classic", "*/classic/classic/*")]]


def _recipe() -> list[Rows]:
    with zipfile.ZipFile(files("recipe", "*.zip")[0]) as archive:
        recipes = json.loads(archive.read("train.json"))
    return [[(", ".join(recipe["ingredients"]), recipe["cuisine"]) for recipe in recipes]]


def _newsgroups() -> list[Rows]:
    paths = files("20ng", "data/20ng/*/*/*")
    return [
        [(read_text(p), p.parent.name) for p in paths if p.parent.parent.name.endswith(part)]
        for part in ("train", "test")
    ]


def _newsgroup_bodies() -> list[Rows]:
    """Without the headers, whose names and addresses give the group away."""
    return [[(text.partition("\n\n")[2], label) for text, label in part] for part in _newsgroups()]


def _news_test_rows() -> list[list[str]]:
    lines = read_text(files("agnews-test", "**/test.csv")[0]).splitlines()
    return [[_news_text(cell) for cell in row] for row in csv.reader(lines)]


def _news_text(text: str) -> str:
    return html.unescape(text.replace("\\", " "))


def _news() -> list[Rows]:
    rows = map(json.loads, read_text(files("agnews-train", "**/dev.json")[0]).splitlines())
    train = [(_news_text(row["text"]), str(row["_id"] + 1)) for row in rows]
    return [train, [(f"{title} {body}", label) for label, title, body in _news_test_rows()]]


def _news_titles() -> list[Rows]:
    return [[(title, label) for label, title, _ in _news_test_rows()]]


def _table_rows(path: Path, **dialect: Any) -> list[list[str]]:
    return list(csv.reader(io.StringIO(read_text(path)), **dialect))


def _banking() -> list[Rows]:
    paths = (files("banking77", f"**/{part}.csv")[0] for part in ("train", "test"))
    return [[(text, label) for text, label in _table_rows(path)[1:]] for path in paths]


def _clinc() -> list[Rows]:
    """Without the out-of-scope rows, which it keeps apart."""
    parts = json.loads(read_text(files("clinc150", "**/data_full.json")[0]))
    return [[(text, label) for text, label in parts[part]] for part in ("train", "test")]


def _sib(language: str) -> list[Rows]:
    source = "sib200" if language in SIB_SETS.values() else "sib200-more"
    paths = (files(source, f"**/{language}*/{part}.tsv")[0] for part in ("train", "test"))
    return [[(text, label) for _, label, text in _table_rows(p, delimiter="\t")[1:]] for p in paths]


def _german_news() -> list[Rows]:
    rows = _table_rows(files("10kgnad", "**/test.csv")[0], delimiter=";", quotechar="'")
    return [[(text, label) for label, text in rows]]


def named_rows(path: Path, **dialect: Any) -> list[dict[str, str]]:
    csv.field_size_limit(2**31 - 1)
    return list(csv.DictReader(io.StringIO(read_text(path)), **dialect))


def _reviews() -> list[Rows]:
    lines = (line.partition(" ") for line in read_text(files("cr-trec", "**/*.all")[0]).split("\n"))
    return [[(text, digit) for digit, _, text in lines if text.strip()]]


def _questions() -> list[Rows]:
    paths = (files("cr-trec", f"**/TREC.{part}")[0] for part in ("train", "test"))
    parts = ([line.partition(" ") for line in read_text(p).strip().split("\n")] for p in paths)
    return [[(text, label.partition(":")[0]) for label, _, text in part] for part in parts]


def _airline(column: str) -> list[Rows]:
    """Only negative tweets have a reason."""
    rows = named_rows(files("airline", "*.csv")[0])
    return [_common([(row["text"], row[column]) for row in rows if row[column]])]


def _headlines() -> list[Rows]:
    text = gzip.decompress(files("nyt", "**/*.gz")[0].read_bytes()).decode("latin-1")
    rows = csv.DictReader(io.StringIO(text), delimiter=";")
    return [_common([(row["Title"], row["Topic.Code"]) for row in rows if row["Title"].strip()])]


def _categories() -> list[Rows]:
    rows = named_rows(files("amazon-categories", "**/*.csv")[0])
    return [[(row["Text"], row["Cat1"]) for row in rows if row["Text"].strip()]]


def _curekart() -> list[Rows]:
    paths = (files("curekart", f"**/*_{part}.csv")[0] for part in ("train", "test"))
    return [[(row["sentence"], row["label"]) for row in named_rows(path)] for path in paths]


def _clinc_with_strays() -> list[Rows]:
    strays = json.loads(read_text(files("clinc150", "**/data_full.json")[0]))["oos_test"]
    train, test = _clinc()
    return [train, test + [(text, STRAY) for text, _ in strays]]


def _common(rows: Rows) -> Rows:
    """Without classes so rare that a sample would lack three examples of them."""
    counts = Counter(label for _, label in rows)
    return [row for row in rows if counts[row[1]] >= _RAREST_SHARE * len(rows)]


_READERS: dict[str, Callable[[], list[Rows]]] = {
    "amazon": _amazon,
    "bbcsport": _bbcsport,
    "twitter": _twitter,
    "classic": _classic,
    "recipe": _recipe,
    "20ng": _newsgroups,
    "20ng-body": _newsgroup_bodies,
    "agnews": _news,
    "agnews-titles": _news_titles,
    "banking77": _banking,
    "clinc150": _clinc,
    "cr": _reviews,
    "trec": _questions,
    "airline-sentiment": partial(_airline, "airline_sentiment"),
    "airline-complaints": partial(_airline, "negativereason"),
    "nyt": _headlines,
    "amazon-categories": _categories,
    "curekart": _curekart,
    "clinc150-strays": _clinc_with_strays,
    "10kgnad": _german_news,
    **{name: partial(_sib, language) for name, language in EVERY_SIB_SET.items()},
}
