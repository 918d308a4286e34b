"""The lexicon: each common word of each language as a mix of the English words nearest to it."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, compress
from pathlib import Path
from typing import Annotated, NamedTuple

import numpy as np
import teachers
import word_lists
from console import application
from scipy.special import softmax
from typer import Argument
from word_lists import Listed

from spacy_cape._kernels.reading import ENDINGS_SHAPE, MIX, word_keys
from spacy_cape._util.vectors import unit_rows
from spacy_cape.api.cape import Cape
from spacy_cape.api.teachers import MULTILINGUAL_ENCODER
from spacy_cape.cape.model.lexicon import BUCKETS, COST_STEPS, WEIGHT_STEPS, Lexicon
from spacy_cape.cape.model.table import Table
from spacy_cape.store.tables import load_table
from spacy_cape.text.languages import ANY_LANGUAGE, stop_words

READABLE = """de es ru zh ar bg ca cs da el fa fi fr he hi hr hu id it ja ko lt lv mk ms nb nl pl pt
    ro sk sl sv tr uk ur""".split()  # noqa: SIM905
# These are only recognised. wordfreq has Vietnamese as syllables, which are not its words, and the
# teacher lacks the next four. wordfreq lacks the rest.
_ONLY_LISTED = ("vi", "bn", "is", "ta", "tl")
_ONLY_STOP_WORDS = "af am az et eu ga gu hy kn ml mr ne si sq sr te th".split()  # noqa: SIM905
_ENGLISH_WORDS, _WORDS, _RECOGNISING_WORDS = 30_000, 21_000, 2500
_CANDIDATES, _HUB_SAMPLE, _USUAL_COSINE = 24, 3000, 0.85
_STOP_WORD_FREQUENCY, _FUNCTION_FREQUENCY = 1e-3, 2e-4
Words = dict[str, Listed]


class Recipe(NamedTuple):
    """The costs are minus the logs of probabilities."""

    hubness: float = 0.5  # how far a word that is near to everything is held back
    sharpness: float = 15.0  # of the softmax over the candidates' cosines
    mapped: float = 0.9  # the share of a linear map from the teacher, beside the candidates
    confidence: float = 3.0  # the power of the nearest cosine in an entry's length
    like_english: float = 0.5  # and that of its nearest words' own length
    half: float = 1e-3  # the frequency at which an entry has half of a rare word's length
    function_length: float = 0.4
    foreign_cost: float = 7.0  # of a language, before a word is read
    lacking_cost: float = 16.0
    naming_cost: float = 4.0  # more, for a lacking language to be named
    borrowed: float = 4.0  # what an English word costs more in another language
    unlisted: float = 17.0  # a word's cost in a language that does not list it,
    lacking_word: float = 14.5  # and in one whose words we lack


class Anchors(NamedTuple):
    """The English words that entries are made of."""

    words: list[str]
    rows: np.ndarray
    taught: np.ndarray
    means: np.ndarray

    @classmethod
    def of(cls, table: Table, english: Words, vectors: np.ndarray) -> "Anchors":
        rows = table.vocabulary.rows_of([*english])
        words, known = list(compress(english, rows >= 0)), rows[rows >= 0]
        return cls(words, known, vectors[rows >= 0], table.means(known))


def taught(lists: dict[str, Words]) -> Iterator[np.ndarray]:
    """The teacher's vectors of each language's words, centred on their own mean."""
    written = [[own.written for own in words.values()] for words in lists.values()]
    rows = {word: row for row, word in enumerate(dict.fromkeys(chain(*written)))}
    every = teachers.vectors(MULTILINGUAL_ENCODER, [*rows])
    for lang, words in zip(lists, written, strict=True):
        vectors = unit_rows(every[[rows[word] for word in words]])
        if lang == "de":  # Only its nouns have capitals, and the list does not say which those are.
            vectors += unit_rows(teachers.vectors(MULTILINGUAL_ENCODER, [*map(str.lower, words)]))
        yield unit_rows(vectors - vectors.mean(axis=0))


def candidates(
    anchors: Anchors, vectors: np.ndarray, is_function: np.ndarray, hubness: float
) -> np.ndarray:
    """Each word's nearest anchors. A function word may only become one: "kann" is no "canaan"."""
    import torch

    english, own = torch.from_numpy(anchors.taught), torch.from_numpy(vectors)
    hubs = hubness * (english @ own[:: len(own) // _HUB_SAMPLE + 1].T).topk(5).values.mean(1)
    found = torch.cat([(b @ english.T - hubs).topk(_CANDIDATES).indices for b in own.split(1000)])
    allowed = torch.tensor([n for n, word in enumerate(anchors.words) if word in stop_words("en")])
    cosines = own[is_function] @ english[allowed].T - hubs[allowed]
    found[is_function] = allowed[cosines.topk(_CANDIDATES).indices]
    return found.numpy()


def mixes(
    anchors: Anchors, lang: str, words: Words, vectors: np.ndarray, recipe: Recipe
) -> tuple[np.ndarray, np.ndarray]:
    """Each word's anchors and their weights."""
    frequencies = np.array([own.frequency for own in words.values()])
    is_function = np.isin([*words], [*stop_words(lang)]) & (frequencies > _FUNCTION_FREQUENCY)
    near = candidates(anchors, vectors, is_function, recipe.hubness)
    units, lengths = unit_rows(anchors.means), np.linalg.norm(anchors.means, axis=1)
    cosines = np.einsum("wd,wkd->wk", vectors, anchors.taught[near])
    wanted = np.einsum("wk,wkd->wd", softmax(recipe.sharpness * cosines, axis=1), units[near])
    gram = anchors.taught.T @ anchors.taught + np.eye(vectors.shape[1], dtype=np.float32)
    mapped = vectors @ np.linalg.solve(gram, anchors.taught.T @ units)
    wanted = (1 - recipe.mapped) * unit_rows(wanted) + recipe.mapped * unit_rows(mapped)
    chosen, shares = _pursued(units[near], wanted)
    chosen = np.take_along_axis(near, chosen, axis=1)

    usual = np.median(lengths)
    length = usual * (cosines[:, 0].clip(0) / _USUAL_COSINE) ** recipe.confidence
    length *= (lengths[near[:, :MIX]].mean(axis=1) / usual) ** recipe.like_english
    length *= recipe.half / (recipe.half + frequencies)
    length[is_function] *= recipe.function_length
    weights = shares * length[:, None] / lengths[chosen]
    places = {word: number for number, word in enumerate(words)}
    for word, english in word_lists.grammar_words(lang).items():
        if word in places:
            chosen[places[word]], weights[places[word]] = anchors.words.index(english), 0.1
    return chosen, weights


def _pursued(units: np.ndarray, wanted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Matching pursuit from the nearest: a few candidates, and shares that give unit length."""
    every, chosen = np.arange(len(units))[:, None], np.zeros((len(units), 1), int)
    while True:
        own = units[every, chosen]
        gram = own @ own.swapaxes(1, 2) + 0.05 * np.eye(chosen.shape[1], dtype=np.float32)
        shares = np.linalg.solve(gram, own @ wanted[..., None]).clip(1e-3)
        mixed = (shares * own).sum(axis=1)
        if chosen.shape[1] == MIX:
            return chosen, shares[..., 0] / np.linalg.norm(mixed, axis=1, keepdims=True)
        gains = (units @ (wanted - mixed)[..., None])[..., 0]
        gains[every, chosen] = -np.inf
        chosen = np.column_stack([chosen, gains.argmax(axis=1)])


def _endings(words: Words) -> np.ndarray:
    """None, and then the commonest of one letter and of two."""
    count, size = ENDINGS_SHAPE
    found = [""]
    for letters, most in ((1, count // 2), (2, count)):
        uses = Counter(word[-letters:] for word in words if len(word) > 4)
        found += [ending for ending, _ in uses.most_common(most - len(found))]
    padded = b"".join(e.encode()[: size - 1].ljust(size, b"\0") for e in found)
    return np.frombuffer(padded.ljust(count * size, b"\0"), np.uint8).reshape(count, size)


def _costs(frequencies: list[float]) -> np.ndarray:
    return np.rint(-COST_STEPS * np.log(frequencies)).astype(np.uint8)


def _row_costs(table: Table, lists: list[Words], recipe: Recipe) -> np.ndarray:
    """Each word's cost in English, and the least that it could have in another language."""
    english, floor = word_lists.english_frequencies(), np.exp(-recipe.unlisted)
    own = _costs([max(english.get(word, 0), floor) for word in table.vocabulary.words] + [floor])
    rivals = np.minimum(own + COST_STEPS * recipe.borrowed, COST_STEPS * recipe.lacking_word)
    for words in filter(None, lists):
        costs = _costs([listed.frequency for listed in words.values()])
        np.minimum.at(rivals, table.vocabulary.rows_of([*words]), costs)
    # The bound must also hold for words that count for no language, or against English.
    plain = np.array([word.isascii() and word.isalpha() for word in table.vocabulary.words] + [0])
    rivals = np.where(plain, rivals, np.minimum(rivals, own))
    rivals[np.flatnonzero([word[0] >= "\u0340" for word in table.vocabulary.words])] = 0
    rivals[-1] = 0
    return np.column_stack([own, rivals]).astype(np.uint8)


def lexicon_for(table: Table, languages: list[str], recipe: Recipe) -> Lexicon:
    lists = {"en": word_lists.commonest("en", _ENGLISH_WORDS)}
    lists |= {lang: word_lists.commonest(lang, _WORDS) for lang in languages}
    vectors = taught(lists)
    anchors, lists["en"] = Anchors.of(table, lists["en"], next(vectors)), {}
    mixed = [mixes(anchors, lang, lists[lang], next(vectors), recipe) for lang in languages]
    endings = np.array(list(map(_endings, lists.values())))
    lists |= {lang: word_lists.commonest(lang, _RECOGNISING_WORDS) for lang in _ONLY_LISTED}
    for lang in (ANY_LANGUAGE, *_ONLY_STOP_WORDS):
        lists[lang] = {w: Listed(w, _STOP_WORD_FREQUENCY) for w in sorted(stop_words(lang))}

    keys = np.concatenate([word_keys([*words]) for words in lists.values()]) >> np.uint64(32)
    order = np.argsort(keys, kind="stable")
    chosen, weights = (np.vstack(own) for own in zip(*mixed, strict=True))
    chosen, weights = (np.pad(a, ((0, len(keys) - len(a)), (0, 0))) for a in (chosen, weights))
    kinds = np.repeat([0, 1, 2], [1, len(languages), len(lists) - len(endings)])
    named = (kinds == 2) & (np.array([*lists]) != ANY_LANGUAGE)
    priors = np.array([0, recipe.foreign_cost, recipe.lacking_cost])[kinds]

    def in_steps(*costs: float) -> np.ndarray:
        return (COST_STEPS * np.array(costs)).astype(np.int32)

    return Lexicon(
        spelling=np.frombuffer("".join(f"{lang}\n" for lang in lists).encode(), np.uint8),
        priors=in_steps(*(priors + named * recipe.naming_cost)),
        unlisted=in_steps(recipe.unlisted, recipe.unlisted, recipe.lacking_word)[kinds],
        endings=endings,
        tails=keys[order].astype(np.uint16),
        languages=np.arange(len(lists), dtype=np.uint8).repeat([*map(len, lists.values())])[order],
        costs=_costs([own.frequency for words in lists.values() for own in words.values()])[order],
        anchors=chosen[order].astype(np.uint16),
        weights=np.rint(WEIGHT_STEPS * np.sqrt(weights[order])).clip(0, 255).astype(np.uint8),
        buckets=(keys[order] >> np.uint64(16)).searchsorted(np.arange(BUCKETS + 1)).astype("u4"),
        rows=anchors.rows,
        row_costs=_row_costs(table, [*lists.values()], recipe),
        borrowed=in_steps(recipe.borrowed),
    )


def main(
    model: Annotated[Path, Argument(help="An English model.")],
    out: Annotated[Path, Argument(help="The pipeline folder to write.")],
    languages: str = ",".join(READABLE),
) -> None:
    """Give a model its lexicon of other languages."""
    table = load_table(model)
    Cape(replace(table, lexicon=lexicon_for(table, languages.split(","), Recipe()))).save(out)


app = application(main)

if __name__ == "__main__":
    app()
