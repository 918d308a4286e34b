"""What the classifier, themes and search are worth under any constants."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Annotated, Any, NamedTuple

import numpy as np
from climbing import climb
from console import application
from sklearn.metrics import normalized_mutual_info_score
from typer import Argument, Option

from spacy_cape._util.progress import log
from spacy_cape.api.base import second_encoders
from spacy_cape.api.cape import Cape
from spacy_cape.api.index import Index
from spacy_cape.classify import tuning as classifier_tuning
from spacy_cape.classify.fitting import fit_classifier
from spacy_cape.cli.options import EncoderName, Model
from spacy_cape.corpus.analysed import Analysed
from spacy_cape.corpus.cleaning import Cleaner
from spacy_cape.errors import check_choice
from spacy_cape.evaluate.classifiers import draw_shots, some_test_rows
from spacy_cape.evaluate.context import Context
from spacy_cape.evaluate.data.judged import RANKS, TUNING_SETS, Judged, judged
from spacy_cape.evaluate.data.labelled import Labelled, labelled
from spacy_cape.evaluate.peers import cached_encoder
from spacy_cape.search import tuning as search_tuning
from spacy_cape.search.results import Hit
from spacy_cape.search.searcher import Question
from spacy_cape.text.vectors import TextVectors
from spacy_cape.themes import tuning as theme_tuning
from spacy_cape.themes.describing import Material
from spacy_cape.themes.fitting import fit_themes

Merit = Callable[[Any], float]
Search = Callable[[Sequence[str], Any], list[list[Hit]]]
_CLASSIFIED_SETS = ("agnews", "banking77", "cr", "trec")
_THEMED_SETS = ("agnews", "amazon", "20ng-body")
_TEXTS, _RANDOM_LABELS, _QUERIES = 1000, 300, 100
_SHARES = {"encoder_share", "from_neighbours", "evening_out", "names_centring", "doubt", "b"}
_SHARES |= {"vector_weight", "record_weight", "own_theme", "named_share", "loose", "unlike"}
_LEAST_GAIN = 0.25  # points


def tune(
    job: Annotated[str, Argument(help="classifier, themes, search or match.")],
    only: Annotated[list[str] | None, Option(help="Move only this. May be repeated.")] = None,
    model: Model = "default",
    encoder: EncoderName = None,
) -> None:
    """Look for better constants near today's, on development data, and print them."""
    check_choice("The job", job, _JOBS)
    start, prepare = _JOBS[job]
    for name in only or ():
        check_choice("--only", name, start._fields)
    merit = prepare(Context(model), encoder)
    log.info("Today's constants have a merit of %.2f.", merit(start))
    own = [name for name in start._fields if name.startswith("match_") == (job == "match")]
    print(climb(merit, start, only or own, _SHARES, _LEAST_GAIN))


class _Prepared(NamedTuple):
    data: Labelled
    train: Analysed
    test: Analysed
    encoders: list[TextVectors]

    @classmethod
    def of(cls, data: Labelled, context: Context, encoder: str | None) -> "_Prepared":
        second = second_encoders(cached_encoder(encoder) if encoder else None, data.train)
        encoders = [context.adapted_to(data.train), *second]
        return cls(data, Analysed.of(data.train), Analysed.of(data.test), encoders)


def _classifier(context: Context, encoder: str | None) -> Merit:
    """The mean accuracy from five labels a class, and from random rows."""
    sets = [labelled(name).for_tuning().sampled(_TEXTS, _TEXTS // 2) for name in _CLASSIFIED_SETS]
    prepared = [_Prepared.of(data, context, encoder) for data in sets]

    def accuracy(own: _Prepared, rows: np.ndarray, tuning: Any) -> float:
        data, train, test, encoders = own
        classes, targets = np.unique(data.train_labels[rows], return_inverse=True)
        corpus = train.take(np.append(rows, np.setdiff1d(np.arange(len(train)), rows)))
        fit = fit_classifier(encoders, corpus, targets, classes.tolist(), 0, tuning=tuning)
        found = classes[fit.probabilities(test)[0].argmax(axis=1)]
        return 100 * float((found == data.test_labels).mean())

    def merit(tuning: Any) -> float:
        scores = [
            accuracy(own, rows, tuning)
            for data, own in zip(sets, prepared, strict=True)
            for rows in (
                draw_shots(data.train_labels, 5, 0),
                some_test_rows(data.train_labels, _RANDOM_LABELS),
            )
        ]
        return float(np.mean(scores))

    return merit


def _themes(context: Context, encoder: str | None) -> Merit:
    """The mean NMI, with the number of themes given and without."""
    sets = [labelled(name).sampled(_TEXTS, 0) for name in _THEMED_SETS]
    prepared = [_Prepared.of(data, context, encoder) for data in sets]

    def merit(tuning: Any) -> float:
        scores = [
            normalized_mutual_info_score(
                data.train_labels,
                fit_themes(
                    encoders, Material(train, train, ()), Cleaner(), count, 0, tuning=tuning
                ).assignments,
            )
            for data, train, _, encoders in prepared
            for count in (len(set(data.train_labels)), None)
        ]
        return 100 * float(np.mean(scores))

    return merit


def _searching(context: Context, encoder: str | None, data: Judged) -> Search:
    """The index is built once, so `start_letters` cannot be tuned."""
    second = cached_encoder(encoder) if encoder else None
    index = Index.build(data.documents, model=Cape(context.table), encoder=second, threads=1)
    built = index._searcher

    def search(queries: Sequence[str], tuning: Any) -> list[list[Hit]]:
        kept = tuning._replace(start_letters=built.tuning.start_letters)
        parts = replace(built.parts, analyser=replace(built.parts.analyser, tuning=kept))
        searcher = replace(built, parts=parts)
        return searcher.search(list(map(Question, queries)), RANKS, searcher.allowed(None, {}), 1)

    return search


def _search(context: Context, encoder: str | None) -> Merit:
    """The mean nDCG."""
    sets = [(data, _searching(context, encoder, data)) for data in map(judged, TUNING_SETS)]

    def merit(tuning: Any) -> float:
        scores = [
            data.ndcg([hit.record for hit in hits] for hits in search(data.queries, tuning))
            for data, search in sets
        ]
        return float(np.mean(scores))

    return merit


def _match(context: Context, encoder: str | None) -> Merit:
    """100 times one less the Brier score, at telling a set's own queries from the others'."""
    sets = [(data, _searching(context, encoder, data)) for data in map(judged, TUNING_SETS)]

    def merit(tuning: Any) -> float:
        errors = []
        for data, search in sets:
            others = [q for other, _ in sets if other is not data for q in other.queries[:_QUERIES]]
            for queries, truth in ((data.queries[:_QUERIES], 1), (others, 0)):
                found = [hits[0].match for hits in search(queries, tuning)]
                errors.append(np.square(np.subtract(found, truth)).mean())
        return 100 * (1 - float(np.mean(errors)))

    return merit


_JOBS: dict[str, tuple[Any, Callable[[Context, str | None], Merit]]] = {
    "classifier": (classifier_tuning.TUNING, _classifier),
    "themes": (theme_tuning.TUNING, _themes),
    "search": (search_tuning.TUNING, _search),
    "match": (search_tuning.TUNING, _match),
}


app = application(tune)

if __name__ == "__main__":
    app()
