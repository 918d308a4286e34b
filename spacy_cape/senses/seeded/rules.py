"""The light tagger's rule for a seeded word, from its uses and from the glossary."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from sklearn.linear_model import Ridge

from ..contexts import Contexts, Words
from ..light import USUAL_SHARPNESS
from .evidence import SenseEvidence
from .glossary import Headword
from .grouping import NAME, Group
from .tuning import SeededTuning

_FOLDS, _GUESSED_A_SENSE = 4, 100
_USUAL_CAPITALS, _SUREST_CASE = 0.2, 0.95


class Rule(NamedTuple):
    weights: np.ndarray  # a row for each sense, which ends in its bias
    capitals: np.ndarray  # the log odds that a capital adds to each, and that its lack takes away
    unseen: np.ndarray  # the scores of the random uses, from fits that left them out
    senses: np.ndarray  # of those uses


class _Lesson(NamedTuple):
    sense: int
    contexts: np.ndarray
    weight: float  # of each


def seeded_rule(
    word: Headword,
    groups: Sequence[Group],
    evidence: SenseEvidence,
    contexts: Contexts,
    tuning: SeededTuning,
) -> Rule:
    """A first fit tags uses that the transformer has not read, and the sure ones teach a second."""
    unread = contexts_of(word, evidence.unread, contexts)
    used = contexts_of(word, evidence.uses.sentences, contexts)
    # Each use teaches again as a short phrase, since everyday sentences are short.
    phrases = [word.excerpt(text, tuning.phrase_reach)[0] for text in evidence.uses.sentences]
    phrased = contexts_of(word, phrases, contexts)
    shown = [
        contexts_of(word, [e for seed in group.seeds for e in word.seeds[seed].examples], contexts)
        for group in groups
    ]
    shares = np.array([group.share(evidence) for group in groups]) + tuning.unseen_share
    shares += tuning.common_share * np.array([group.is_common(word.seeds) for group in groups])
    glossed = np.array([g.gloss_topic(evidence) if g.seeds else g.topic(evidence) for g in groups])

    def fitted(groups: Sequence[Group], guesses: np.ndarray) -> np.ndarray:
        lessons = []
        for sense, (group, examples) in enumerate(zip(groups, shown, strict=True)):
            gloss = np.zeros((1, contexts.width), np.float32)
            gloss[0, : contexts.topic_width] = group.gloss_topic(evidence)
            lessons += [
                _Lesson(sense, gloss, tuning.gloss_weight if group.seeds else 1e-3),
                _Lesson(sense, np.vstack([used[group.uses], examples]), 1),
                _Lesson(sense, phrased[group.uses], tuning.phrase_weight),
                _Lesson(sense, unread[guesses == sense][:_GUESSED_A_SENSE], 1),
            ]
        rule = _regression(lessons, tuning.ridge)
        topics = np.array([group.topic(evidence) for group in groups])
        rule[:, : contexts.topic_width] += tuning.centre_weight * topics
        rule[:, : contexts.topic_width] += tuning.gloss_topic_weight * glossed
        rule[:, contexts.topic_width : -1] *= tuning.neighbour_weight
        rule[:, -1] += tuning.prior_weight * np.log(shares)
        return rule - rule.mean(axis=0)  # Only differences count, and 8 bits hold those better.

    # A surname has no topic, and would take every use that shows none. It waits for a capital.
    vague = [(group.lead == NAME) * _vagueness(group, evidence, tuning) for group in groups]
    handicaps = np.zeros((len(groups), contexts.width + 1), np.float32)
    handicaps[:, -1] = tuning.name_handicap * np.array(vague)
    first = fitted(groups, np.full(len(unread), -1)) - handicaps
    scores = unread @ first[:, :-1].T + first[:, -1]
    sure = np.diff(np.sort(scores)[:, -2:])[:, 0] > tuning.sure_lead
    guesses, unseen, senses = np.where(sure, scores.argmax(axis=1), -1), [], []
    for fold in range(_FOLDS):
        held = evidence.at_random & (np.arange(len(used)) % _FOLDS == fold)
        rule = fitted(
            [g._replace(uses=[use for use in g.uses if not held[use]]) for g in groups], guesses
        )
        for sense, group in enumerate(groups):
            own = [use for use in group.uses if held[use]]
            unseen.append(used[own] @ rule[:, :-1].T + rule[:, -1])
            senses += [sense] * len(own)
    capitals = evidence.uses.capitals
    rates = [(capitals[g.uses].sum() + 2 * _USUAL_CAPITALS) / (len(g.uses) + 2) for g in groups]
    rate = np.clip(rates, _USUAL_CAPITALS, _SUREST_CASE)
    odds = (np.log(rate / (1 - rate)) / 2 + USUAL_SHARPNESS * handicaps[:, -1]).astype("f4")
    rule = fitted(groups, guesses) - handicaps
    return Rule(rule, odds, np.vstack(unseen), np.array(senses, dtype=int))


def _regression(lessons: Sequence[_Lesson], ridge: float) -> np.ndarray:
    """Each sense weighs the same in all, however many its contexts."""
    senses, contexts, weights = zip(*lessons, strict=True)
    sizes = list(map(len, contexts))
    taught, weight = np.repeat(senses, sizes), np.repeat(weights, sizes)
    weight /= np.bincount(taught, weight)[taught]
    targets = np.eye(max(senses) + 1, dtype=np.float32)[taught]
    fit = Ridge(ridge).fit(np.vstack(contexts), targets, weight / weight.mean())
    return np.column_stack([fit.coef_, fit.intercept_])


def _vagueness(group: Group, evidence: SenseEvidence, tuning: SeededTuning) -> float:
    """1 if its uses have no topic in common, falling to 0 as they have a clear one."""
    return float(np.clip(1 - group.coherence(evidence) / tuning.clear_topic, 0, 1))


def contexts_of(word: Headword, texts: Sequence[str], contexts: Contexts) -> np.ndarray:
    """Of the word's first use in each text that has one."""
    matches = list(filter(None, map(word.pattern.search, texts)))
    words = Words.of([match.string for match in matches])
    starts = np.array([match.start() for match in matches], dtype=np.int64)
    return contexts.at(words, words.places(range(len(matches)), starts))
