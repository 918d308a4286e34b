"""Tone, by regression on comments that people and a transformer have judged."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, NamedTuple

import everyday_texts
import numpy as np
import scipy.sparse
import teachers
from console import application
from scipy.optimize import minimize
from typer import Argument

from spacy_cape._util.vectors import rarity, unit_rows
from spacy_cape.api.cape import Cape
from spacy_cape.cape.model.table import Table
from spacy_cape.cape.model.tone import CONTRAST, NEGATOR, Grammar, Tone
from spacy_cape.store.tables import load_table

_ROLES = {
    NEGATOR: """not no never cannot without hardly barely nothing nobody none neither nor dont
        doesnt didnt isnt wasnt arent werent cant couldnt wont wouldnt shouldnt hasnt havent hadnt
        aint doesn didn isn wasn aren weren couldn wouldn shouldn hasn hadn ain don't can't won't
        haven't""",
    CONTRAST: "but however",
}
_PLEASED = (
    "admiration amusement approval caring excitement gratitude joy love optimism pride relief"
)
_DISPLEASED = "anger annoyance disappointment disapproval disgust embarrassment fear grief sadness"
# Model-written, since the teacher cannot read emoji and the comments have few.
_EMOJI = {
    1: "😀😃😄😁😊🙂😍🥰😘🤩🤗😎😋😇☺👍👌👏🙌💯❤♥💕💖💗💙💚💛💜🧡⭐🌟✨🎉🥳🔥✅💪🏆🙏",
    -1: "😠😡🤬😤😞😔😟😕🙁☹😣😖😫😩😢😭😒🙄😑🤮🤢👎💔💩🖕❌🤦😰😨🚫",
}


class Recipe(NamedTuple):
    grammar: Grammar = Grammar(reach=4, conceded=0.5, stressed=1.3, prior_words=2, faint=1.5)
    teacher_share: float = 0.55  # of a comment's target. The rest is its people's labels.
    teacher_odds: float = 6.0  # the log odds that count as a tone of tanh(1)
    facts: int = 20_000  # texts with no opinion
    fact_weight: float = 0.3
    words: int = 12_000  # that the teacher also judges alone
    word_weight: float = 0.3
    penalty: float = 2.0
    pair_size: float = 0.7  # of a pair's weights, against a word's, before the evidence
    vector_size: float = 2.0  # and of the part that follows from a word's vector
    gain: float = 3.0


class Examples(NamedTuple):
    texts: list[str]
    targets: np.ndarray
    weights: np.ndarray

    @classmethod
    def of(cls, recipe: Recipe) -> "Examples":
        def judged(texts: list[str]) -> np.ndarray:
            odds = teachers.sentiment(list(map(everyday_texts.spoken, texts)))
            return np.tanh(odds / recipe.teacher_odds)

        comments = everyday_texts.comments()
        people = np.sign([_pleasure(emotions) for emotions in comments.values()])
        both = recipe.teacher_share * judged([*comments]) + (1 - recipe.teacher_share) * people
        words = [word for word in everyday_texts.typed_words() if word.isascii()][: recipe.words]
        parts = [
            ([*comments], both, 1),
            (words, judged(words), recipe.word_weight),
            (everyday_texts.facts(recipe.facts), 0, recipe.fact_weight),
            (everyday_texts.questions(), 0, recipe.fact_weight),
            *(([*emoji], sign, 5) for sign, emoji in _EMOJI.items()),
        ]
        targets, weights = (
            np.concatenate([np.broadcast_to(part[n], len(part[0])) for part in parts])
            for n in (1, 2)
        )
        return cls([text for part in parts for text in part[0]], targets, weights)


def _pleasure(emotions: list[str]) -> int:
    return sum((name in _PLEASED.split()) - (name in _DISPLEASED.split()) for name in emotions)


def learnt_tone(table: Table, examples: Examples, recipe: Recipe) -> Tone:
    """A weight is its own part plus a function of the word's vector, which rare words rely on."""
    words, pairs = len(table.codes) + 1, len(table.own_pairs) + 1
    roles = _roles(table)
    uses = _uses(table, examples, roles, recipe.grammar)
    vectors = unit_rows(table.means()) * rarity(table.vocabulary.counts)[:, None]
    vectors = np.pad(recipe.vector_size * vectors, ((0, 1 + pairs), (0, 0)))
    sizes = np.repeat([1, 0, recipe.pair_size, 0], [words - 1, 1, pairs - 1, 1])[:, None]

    def weights_of(parameters: np.ndarray) -> np.ndarray:
        own, shared = np.split(parameters.reshape(-1, 2), [words + pairs])
        return sizes * own + vectors @ shared.astype(np.float32)

    def backwards(errors: np.ndarray) -> np.ndarray:
        each = (uses.T @ errors).reshape(-1, 2)
        return np.vstack([sizes * each, vectors.T @ each.astype(np.float32)]).ravel()

    def loss(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        tones = np.tanh(uses @ weights_of(parameters).ravel())
        errors = examples.weights * (tones - examples.targets)
        value = errors @ (tones - examples.targets) + recipe.penalty * parameters @ parameters
        return value / 2, backwards(errors * (1 - tones**2)) + recipe.penalty * parameters

    start = np.zeros(2 * (words + pairs + table.dim))
    found = minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": 60}).x
    of_words, of_pairs = np.split((recipe.gain * weights_of(found)).astype(np.float16), [words])
    return Tone(of_words, of_pairs, *roles, np.array(recipe.grammar, float))


def _roles(table: Table) -> tuple[np.ndarray, np.ndarray]:
    of_words, of_pairs = (
        np.zeros(len(own) + 1, np.uint8) for own in (table.codes, table.own_pairs)
    )
    for role, listed in _ROLES.items():
        found = table.read(listed.split())
        last, is_pair = found.offsets[1:] - 1, found.words.lengths > 1
        of_words[found.rows[last[~is_pair]]] = of_pairs[found.pairs[last[is_pair]]] = role
    of_words[-1] = of_pairs[-1] = 0
    return of_words, of_pairs


def _uses(
    table: Table, examples: Examples, roles: tuple[np.ndarray, np.ndarray], grammar: Grammar
) -> scipy.sparse.csr_array:
    """A row for each text, and for each word and pair a column when plain and one when negated."""
    found, (words, pairs) = table.read(examples.texts), map(len, roles)
    own = np.maximum(roles[0][found.rows], roles[1][found.pairs])
    negated, emphasis = grammar.cues(own, found)
    texts = found.words.owners
    rows = np.append(found.rows % words, words + found.pairs % pairs)
    values = np.tile(emphasis, 2)
    places = np.tile(texts, 2), 2 * rows + np.tile(negated, 2)
    return scipy.sparse.csr_array((values, places), (len(examples.texts), 2 * (words + pairs)))


def main(
    model: Annotated[Path, Argument(help="A pipeline from train_everyday.py.")],
    out: Annotated[Path, Argument(help="The pipeline folder to write.")],
) -> None:
    """Give a model its tone."""
    table, recipe = load_table(model), Recipe()
    Cape(replace(table, tone=learnt_tone(table, Examples.of(recipe), recipe))).save(out)


app = application(main)

if __name__ == "__main__":
    app()
