"""Ranking: vectors and keywords together, a round of feedback, and exact matches first."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial, reduce
from itertools import islice, pairwise
from typing import NamedTuple, cast

import numpy as np

from .._kernels.selecting import best_places
from .._util.vectors import unit_rows
from ..errors import check_between, check_count
from ..text.conventions import Conventions
from ..text.markdown import without_marks
from ..text.vectors import AdaptedVectors, TextVectors, WordVectors, polyglot
from ..text.vocabulary import Vocabulary
from ..text.words import has_words, split_words
from .filters import MetadataFields
from .highlights import Highlighter
from .matching import matches, with_counts
from .metadata import Filter
from .parts import Part, Parts
from .passages import Passages
from .postings import AllPostings
from .query import Query, parsed
from .records import Chunk
from .results import Hit, Passage, Span, snippet_focus
from .scoring import Ranking, Rounds, Scorer
from .senses import WantedSense
from .terms import Term
from .tuning import SearchTuning

_LIKE_WORDS = 300  # of a record, that stand for it as a query
_MOST_TAGGED = 1000  # of the best passages that have a word whose sense is asked for
_SURENESS = 0.5  # the weight of that sense's probability
_MOST = {"vector_weight": 1, "encoder_share": 1, "words_learnt": np.inf, "usual_count": np.inf}


class Question(NamedTuple):
    text: str
    senses: Sequence[WantedSense] = ()


@dataclass(frozen=True, eq=False)
class Searcher:
    encoders: Sequence[TextVectors]
    parts: Parts
    most_scored_whole: int = 20_000  # passages, so that a small index or a narrow filter is exact

    def __post_init__(self) -> None:
        for name, value in self.tuning._asdict().items():
            check_between(name, value, 0, _MOST.get(name, 1000))
        check_count("feedback_passages", self.tuning.feedback_passages)
        for part in self.parts:
            if [v.codes.shape[1] for v in part.vectors] != [e.dim for e in self.encoders]:
                raise ValueError("its vectors do not fit its model")

    def __reduce__(self) -> tuple:
        return Searcher, (self.encoders, self.parts, self.most_scored_whole)

    @property
    def tuning(self) -> SearchTuning:
        return self.parts.analyser.tuning

    @cached_property
    def postings(self) -> AllPostings:
        return AllPostings(self.parts)

    @cached_property
    def _scorer(self) -> Scorer:
        return Scorer(self.parts, self.postings)

    def allowed(self, where: Filter | None, conventions: Conventions) -> np.ndarray:
        """Whether each passage's record meets the conditions."""
        if where is None or where == {}:
            return self._all
        return self.fields.meeting(where, conventions)[self.postings.records]

    @cached_property
    def _all(self) -> np.ndarray:
        return np.ones(self.postings.size, dtype=bool)

    @cached_property
    def fields(self) -> MetadataFields:
        return MetadataFields([own for part in self.parts for own in part.passages.parsed_metadata])

    def changed(self, removed: np.ndarray, added: Iterable[Part]) -> "Searcher":
        """The model forgets the words that only the removed records used."""
        gone = (chunk.text for entry in self.parts.entries(removed) for chunk in entry.chunks)
        words = {word for text in gone for word in self._vocabulary.split(text)}
        return Searcher(self.encoders, self.parts.changed(removed, added)).forgetting(words)

    def forgetting(self, words: Collection[str] | None = None) -> "Searcher":
        """Those of these, or of all, that the model learnt from the records and none still has."""
        model = cast(AdaptedVectors, self.encoders[0])
        own = model.own_words if words is None else [w for w in words if w in model.own_words]
        unused = [
            word
            for word in own
            if not all(self.postings.find(Term("word", w) for w in split_words(word)))
        ]
        if not unused:
            return self
        tuning, model = with_counts(self.tuning, model.vocabulary), model.without(unused)
        analyser = replace(self.parts.analyser, tuning=tuning, model=polyglot(model))
        return Searcher([model, *self.encoders[1:]], Parts(self.parts.parts, analyser))

    def search(
        self, questions: Sequence[Question], count: int, allowed: np.ndarray, per_record: int
    ) -> list[list[Hit]]:
        """Several at once share their scans."""
        is_open = allowed.any()
        begun = {
            at: self._begun(own)
            for at, own in enumerate(questions)
            if is_open and has_words(own.text)
        }
        rankings = [ranking for _, ranking in begun.values()]
        typed = [ranking.vectors[0] for ranking in rankings]
        rounds = Rounds(self._scorer, self.postings, allowed, count, self.most_scored_whole)
        rounds.first(rankings)
        meant = {}
        for at, (query, ranking) in begun.items():
            if senses := questions[at].senses:  # Feedback then comes from the meaning asked for.
                meant[at] = np.sum([self._sense_chances(own, query, ranking) for own in senses], 0)
                ranking.scores += meant[at]
            ranking.vectors = self._scorer.fed_back(ranking)
        rounds.again(rankings)
        hits: list[list[Hit]] = [[] for _ in questions]
        for (at, (query, ranking)), vector in zip(begun.items(), typed, strict=True):
            if at in meant:
                # Within the range that scores have, so that the tiers stay apart.
                ranking.scores += _SURENESS * (meant[at].clip(-1, 1) - ranking.scores.clip(-1, 1))
                ranking.scores += self.tuning.identifier_bonus * np.sign(meant[at])
            self._put_in_tiers(ranking, query, count, per_record)
            hits[at] = self._hits(_best_places(ranking, count, per_record), ranking, query, vector)
        return hits

    def _begun(self, question: Question) -> tuple[Query, Ranking]:
        query = self._parsed(question.text, self._unknown)
        # A sentence encoder reads capitals and punctuation, so it gets the query as it was typed.
        typed = query.text if query.respelt or query.unwanted else question.text
        return query, Ranking(
            self.postings.weighed(query.terms, query.weights),
            list(map(_query_vector, self.encoders, (query.text, typed))),
            [*query.identifiers, *map(self._with_all, query.phrases)],
            is_exact=bool(query.unwanted or question.senses),  # Any candidate may be put last.
        )

    def similar(self, key: int, count: int, allowed: np.ndarray) -> list[Hit]:
        marks = self.parts.keys[self.postings.records] == key
        rows, allowed = np.flatnonzero(marks), allowed & ~marks
        if not len(rows) or not allowed.any():
            return []
        words = [word for row in rows.tolist() for word in split_words(self.passage(row).text)]
        spread = " ".join(words[:: len(words) // _LIKE_WORDS + 1])
        query = self._parsed(spread, lambda *_: [])
        asked = [unit_rows(self.vectors(rows, n).sum(axis=0)) for n in range(len(self.encoders))]
        ranking = Ranking(self.postings.weighed(query.terms, query.weights), asked)
        Rounds(self._scorer, self.postings, allowed, count, self.most_scored_whole).first([ranking])
        return self._hits(_best_places(ranking, count, 1), ranking, query, asked[0])

    def passage(self, row: int) -> Passage:
        return self._passage(row, *self._place(row))

    def vectors(self, rows: np.ndarray, encoder: int = 0) -> np.ndarray:
        return self._scorer.vectors[encoder].rows(rows.astype(np.int32, copy=False))

    def _parsed(self, text: str, unknown: Callable[[str, list[str]], list[str]]) -> Query:
        analyser = self.parts.analyser.for_text(text)
        is_abroad = bool(self._languages - {analyser.lang})
        return parsed(text, analyser, self.postings, partial(unknown, analyser.lang), is_abroad)

    @cached_property
    def _languages(self) -> set[str]:
        """Those that some passage is in."""
        codes = model.readable if (model := self.parts.analyser.model) else []
        found = self.postings.find(Term("language", code) for code in codes)
        return {code for code, lists in zip(codes, found, strict=True) if lists}

    def _put_in_tiers(self, ranking: Ranking, query: Query, count: int, per_record: int) -> None:
        """What is unwanted comes last. Phrases come first, and within those, identifiers."""
        scores, among, step = ranking.scores, ranking.among, self.tuning.identifier_bonus
        for rows in query.identifiers:
            scores[among.places(rows)] += step
        step *= len(query.identifiers) + 1
        for words in query.unwanted:
            if len(words) == 1:
                places = among.places(self.postings.holders(next(query.analyser.terms(words))[0]))
            else:
                places = np.fromiter(self._with_phrase(words, ranking), np.intp)
            scores[places] -= step * (len(query.phrases) + 1)
        for words in query.phrases:
            found = self._with_phrase(words, ranking)
            if len(query.phrases) == 1:  # The best passages that have it are enough.
                found = islice(self._limited(found, ranking, per_record), count)
            scores[np.fromiter(found, np.intp)] += step

    def _limited(self, places: Iterable[int], ranking: Ranking, per_record: int) -> Iterator[int]:
        taken: Counter[int] = Counter()
        for place in places:
            taken[record := self.postings.records.item(ranking.among.rows[place])] += 1
            if taken[record] <= per_record:
                yield place

    def _sense_chances(self, wanted: WantedSense, query: Query, ranking: Ranking) -> np.ndarray:
        """For each passage, how surely it has the sense; or -1 if it has only the word's others."""
        stems = (own[0] for own in query.analyser.terms(wanted.forms))
        places = ranking.among.places(self.postings.holders(*stems))
        places = places[best_places(ranking.scores[places], _MOST_TAGGED)]
        chances, rows = np.zeros_like(ranking.scores), ranking.among.rows[places].tolist()
        chances[places] = wanted.chances([self.passage(row).text for row in rows])
        return chances

    def _with_all(self, words: list[str]) -> np.ndarray:
        holders = (self.postings.holders(Term("word", word)) for word in set(words))
        return reduce(partial(np.intersect1d, assume_unique=True), sorted(holders, key=len))

    def _with_phrase(self, words: list[str], ranking: Ranking) -> Iterator[int]:
        """The places of the passages that have these words in a row, the best first."""
        places, wanted = ranking.among.places(self._with_all(words)), f" {' '.join(words)} "
        for place in places[np.argsort(-ranking.scores[places], kind="stable")].tolist():
            passages, own = self._place(ranking.among.rows.item(place))
            if wanted in f" {' '.join(split_words(passages.texts.text(own)))} ":
                yield place

    def _hits(
        self, places: np.ndarray, ranking: Ranking, query: Query, vector: np.ndarray
    ) -> list[Hit]:
        rows, scores = ranking.among.rows[places], ranking.scores[places].tolist()
        cosines, terms = self.vectors(rows) @ vector, ranking.terms
        found = matches(rows, cosines, query, terms, self.postings, self._vocabulary, self.tuning)
        hits, find = [], Highlighter(query.analyser, query.marked).spans
        for row, score, match in zip(rows.tolist(), scores, found.tolist(), strict=True):
            passages, own = self._place(row)
            record, name, start, end, text = self._passage(row, passages, own)
            chunk = Chunk(start, text, *passages.places.value(own) or ())
            hit = Hit(
                *(record, name, score, start, end, text, match),
                metadata=passages.metadata.value(passages.records.item(own)) or {},
                headings=tuple(map(without_marks, chunk.headings)),
                seconds=chunk.seconds,
                respelt=query.respelt,
                highlights=partial(find, text),
                page=partial(_page, chunk, find) if chunk.pages else None,
            )
            hits.append(hit)
        return hits

    def _place(self, row: int) -> tuple[Passages, int]:
        """The passages of the part that has this row, and its place among them."""
        number = bisect_right(self.postings.first_rows, row) - 1
        return self.parts.parts[number].passages, row - self.postings.first_rows[number]

    def _passage(self, row: int, passages: Passages, own: int) -> Passage:
        record = self.postings.records.item(row)
        name = passages.ids.value(passages.records.item(own))
        start, text = passages.starts.item(own), passages.texts.text(own)
        return Passage(record, name, start, start + len(text), text)

    def _unknown(self, lang: str, words: list[str]) -> list[str]:
        """A word of another language than the index's main one is not taken for a slip."""
        if self._languages and lang not in self._languages:
            return []
        rows, offsets = (values.tolist() for values in self._vocabulary.bags(words))
        spans = zip(words, pairwise(offsets), strict=True)
        unknown = [word for word, (start, end) in spans if -1 in rows[start:end]]
        if (model := self.parts.analyser.model) and lang != self.parts.analyser.lang:
            glosses = zip(unknown, model.glosses(unknown, lang), strict=True)
            return [word for word, english in glosses if not english]
        return unknown

    @property
    def _vocabulary(self) -> Vocabulary:
        return cast(WordVectors, self.encoders[0]).vocabulary


def _best_places(ranking: Ranking, count: int, per_record: int) -> np.ndarray:
    scores, record_rows = ranking.scores, ranking.among.record_rows
    places: list[int] = []
    for own in map(record_rows.rows, best_places(record_rows.maxima(scores), count).tolist()):
        if own.stop - own.start == 1:
            places.append(own.start)
        else:
            places += (own.start + best_places(scores[own], per_record)).tolist()
    return np.array(places)[np.argsort(-scores[places], kind="stable")[:count]]


def _page(chunk: Chunk, find: Callable[[str], list[Span]]) -> int:
    first, *later = chunk.pages
    return first + bisect_right(later, snippet_focus(find(chunk.text), chunk.text))


def _query_vector(encoder: TextVectors, query: str) -> np.ndarray:
    """Some encoders have a prompt of their own for queries."""
    return unit_rows(getattr(encoder, "encode_query", encoder.encode)([query]))[0]
