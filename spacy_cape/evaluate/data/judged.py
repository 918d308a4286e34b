"""The search sets: documents, queries and people's judgements of relevance, and nDCG."""

import csv
import gzip
import io
import json
import re
import tarfile
import zipfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np

from .labelled import files, read_text

TUNING_SETS = ("cranfield", "cisi", "squad")
ENGLISH_SETS = (*TUNING_SETS, "scifact", "cacm")
OTHER_LANGUAGES = ("xquad-de", "xquad-es", "xquad-ru", "xquad-zh")
ACROSS_LANGUAGES = (*OTHER_LANGUAGES, "xquad-tr", "xquad-hi")
RANKS = 10
_QUESTIONS = 400
_QUOTED = re.compile(r"""'((?:[^'\\]|\\.)*)'|"((?:[^"\\]|\\.)*)\"""")

Judgement = tuple[Any, Any, float]  # a query's id, a document's id, and the grade


class Judged(NamedTuple):
    documents: list[str]
    queries: list[str]
    grades: list[dict[int, float]]  # for each query, of the documents that answer it

    @classmethod
    def of(cls, documents: dict, queries: dict, judgements: Iterable[Judgement]) -> "Judged":
        """Only the queries that some document answers."""
        rows = {name: row for row, name in enumerate(documents)}
        grades: dict[Any, dict[int, float]] = defaultdict(dict)
        for query, document, grade in judgements:
            if grade > 0:
                grades[query][rows[document]] = grade
        return cls(list(documents.values()), [queries[q] for q in grades], list(grades.values()))

    def sampled(self, queries: int) -> "Judged":
        step = -(-len(self.queries) // queries)
        return Judged(self.documents, self.queries[::step], self.grades[::step])

    def ndcg(self, rankings: Iterable[Sequence[int] | np.ndarray]) -> float:
        """nDCG@10 × 100, from each query's documents, best first."""
        discounts, scores = 1 / np.log2(np.arange(RANKS) + 2), []
        for ranking, grades in zip(rankings, self.grades, strict=True):
            found = [grades.get(int(row), 0) for row in ranking[:RANKS]]
            best = sorted(grades.values(), reverse=True)[:RANKS]
            scores.append(discounts[: len(found)] @ found / (discounts[: len(best)] @ best))
        return 100 * float(np.mean(scores))


@cache
def judged(name: str) -> Judged:
    return _READERS[name]()


def _smart(text: str) -> dict[int, str]:
    """Each record's title and abstract, in the SMART system's format."""
    records = {}
    for record in re.split(r"(?m)^\.I ", text.replace("\r\n", "\n"))[1:]:
        number, *fields = re.split(r"(?m)^\.([A-Z]) *$", record)
        wanted = (body for tag, body in zip(fields[::2], fields[1::2], strict=True) if tag in "TW")
        records[int(number)] = "\n".join(" ".join(body.split()) for body in wanted)
    return records


def _numbers(text: str) -> list[list[int]]:
    return [
        [int(float(cell)) for cell in line.split()] for line in text.splitlines() if line.strip()
    ]


def _cranfield() -> Judged:
    with tarfile.open(files("cranfield", "**/cran.tar.gz")[0]) as archive:
        members: Any = map(archive.extractfile, ("cran.all.1400", "cran.qry", "cranqrel"))
        documents, queries, codes = (member.read().decode() for member in members)
    by_position = dict(enumerate(_smart(queries).values(), 1))
    grades = [(query, document, 5 - code) for query, document, code in _numbers(codes) if code > 0]
    return Judged.of(_smart(documents), by_position, grades)


def _smart_set(name: str, *file_names: str) -> Judged:
    documents, queries, pairs = (read_text(files(name, f"**/{file}")[0]) for file in file_names)
    return Judged.of(
        _smart(documents), _smart(queries), [(q, d, 1) for q, d, *_ in _numbers(pairs)]
    )


def _questions(data: bytes) -> Judged:
    """SQuAD's layout: each paragraph after its article's title, and a sample of the questions."""
    documents: dict[int, str] = {}
    asked = []
    for article in json.loads(data)["data"]:
        for paragraph in article["paragraphs"]:
            row = len(documents)
            documents[row] = f"{article['title'].replace('_', ' ')}\n{paragraph['context']}"
            asked += [(pair["question"], row) for pair in paragraph["qas"]]
    drawn = np.random.default_rng(0).permutation(len(asked))[:_QUESTIONS].tolist()
    return Judged.of(
        documents, {n: asked[n][0] for n in drawn}, [(n, asked[n][1], 1) for n in drawn]
    )


def _squad() -> Judged:
    with zipfile.ZipFile(files("squad", "**/*.zip")[0]) as archive:
        return _questions(archive.read("dev-v1.1.json"))


def _xquad(lang: str) -> Judged:
    source = "xquad" if f"xquad-{lang}" in OTHER_LANGUAGES else "xquad-more"
    return _questions(files(source, f"**/xquad.{lang}.json")[0].read_bytes())


def _scifact() -> Judged:
    with zipfile.ZipFile(files("scifact-corpus", "**/*.zip")[0]) as archive:
        rows = csv.DictReader(io.StringIO(archive.read("corpus_train.csv").decode()))
    documents = {}
    for row in rows:
        sentences = ("".join(pair) for pair in _QUOTED.findall(row["abstract"]))
        abstract = " ".join(sentences).replace("\\n", " ").replace("\\'", "'")
        documents[int(row["doc_id"])] = f"{row['title']}\n{abstract}"
    topics = gzip.decompress(files("scifact-queries", "topics/*.gz")[0].read_bytes()).decode()
    queries = {int(n): text for n, text in (line.split("\t") for line in topics.splitlines())}
    grades = _numbers(read_text(files("scifact-queries", "qrels/*.txt")[0]))
    return Judged.of(documents, queries, [(q, d, grade) for q, _, d, grade in grades])


_READERS: dict[str, Callable[[], Judged]] = {
    "cranfield": _cranfield,
    "cisi": partial(_smart_set, "cisi", "CISI.ALL", "CISI.QRY", "CISI.REL"),
    "cacm": partial(_smart_set, "cacm", "cacm.all", "query.text", "qrels.text"),
    "squad": _squad,
    "scifact": _scifact,
    **{name: partial(_xquad, name[-2:]) for name in (*ACROSS_LANGUAGES, "xquad-en")},
}
