"""Fitting the senses of a glossary's words to a corpus."""

import re
from collections.abc import Collection, Iterable, Sequence

import numpy as np
from threadpoolctl import threadpool_limits

from ..._util.progress import counted, log, progress
from ...errors import CapeError
from ...text.vectors import WordVectors
from ..choosing import counted_sentences
from ..clustering import calibrated_tau
from ..contexts import Contexts
from ..encoder import TokenEncoder
from ..found import WordSenses, examples_among, inventory_from
from ..inventory import Inventory
from ..naming import keywords, plainest, usual_name
from ..sample import snippet
from ..settings import SenseSettings
from .evidence import SenseEvidence, gather_evidence
from .glossary import Headword
from .grouping import NAME, Group, sense_groups
from .rules import seeded_rule
from .seeking import Concordance, ambiguity, seed_topics
from .tuning import TUNING, SeededTuning

_SENTENCES, _WORDS_A_SENTENCE = 4_000_000, range(4, 61)
_SEARCHED, _GLANCED = 10_000, 600  # sentences of a word: for its senses, and for choosing it
_COMMON_COUNT, _FAVOUR_FOR_COMMON = 5000, 0.1
_CALIBRATION_WORDS = 200
_BEYOND_A_REPEAT = 0.25
_SHOWN_WORDS = 5
_LONG_KIND = 24  # characters, beyond which a name has one keyword and not two
_NAME_COHERENCE = 0.08  # With less, a name is many people's, and no keyword describes it.


def fit_seeded(
    texts: Iterable[str],
    glossary: Sequence[Headword],
    encoder: TokenEncoder,
    name: str,
    vectors: WordVectors,
    stop_words: Collection[str],
    settings: SenseSettings,
) -> Inventory:
    """`name` is how to load the encoder again."""
    every, sentences = counted_sentences(texts, settings["seed"], _SENTENCES, _WORDS_A_SENTENCE)
    if not sentences:
        raise CapeError("The corpus has no sentence of 4 to 60 words to find uses in. Give more.")
    counts = {word.word: sum(every[form] for form in word.forms) for word in glossary}
    if settings["words"] is not None:
        common = (word for word in glossary if counts[word.word] >= settings["min_count"])
        glossary = [word for word in common if word.word not in stop_words]
    if not glossary:
        raise CapeError(
            f"No word of the glossary occurs {settings['min_count']} times. Lower --min-count."
        )
    concordance = Concordance(sentences, glossary, vectors, settings["seed"])
    if settings["words"] is not None:
        glossary = _most_ambiguous(glossary, counts, concordance, vectors)[: settings["words"]]

    def evidence_of(word: Headword) -> SenseEvidence:
        uses = concordance.usage(word, _SEARCHED)
        return gather_evidence(word, uses, seed_topics(word, vectors), encoder)

    tau = settings["tau"]
    if tau is None:
        tau = _calibrated(map(evidence_of, glossary[:_CALIBRATION_WORDS]))
    forms = {form: word.word for word in glossary for form in word.forms[1:]}
    contexts, found = Contexts(vectors, forms, _BEYOND_A_REPEAT), {}
    with progress("Finding senses", "words", len(glossary)) as advance:
        for word in glossary:
            evidence = evidence_of(word)
            # Each word's problem is too small for threads to pay.
            with threadpool_limits(1, "blas"):
                found[word.word] = seeded_senses(word, evidence, contexts, stop_words, tau, TUNING)
            advance(1)
    if settings["words"] is None:
        _report_losses(glossary, found, counts)
    ignored = sorted(set(stop_words) - found.keys() - forms.keys())
    return inventory_from(found, counts, contexts, ignored, name, encoder, tau, slim=True)


def seeded_senses(
    word: Headword,
    evidence: SenseEvidence,
    contexts: Contexts,
    stop_words: Collection[str],
    tau: float,
    tuning: SeededTuning,
) -> WordSenses:
    groups = sense_groups(word.seeds, evidence, tau, tuning)
    if len(groups) < 2:
        return WordSenses(evidence.glosses[:1])
    centres = np.array([group.centre(evidence) for group in groups])
    rule = seeded_rule(word, groups, evidence, contexts, tuning)
    names: list[str] = []
    for group in groups:
        taken = {*stop_words, *word.forms, *re.findall(r"\w+", " ".join(names).lower())}
        names.append(_name(word, group, evidence, contexts.vectors, taken))
    shares = [group.share(evidence) for group in groups]
    examples = [_examples(word, group, evidence) for group in groups]
    return WordSenses(centres, shares, examples, names, *rule)


def _most_ambiguous(
    words: Sequence[Headword], counts: dict[str, int], uses: Concordance, vectors: WordVectors
) -> list[Headword]:
    worth = []
    with progress("Choosing", "words", len(words)) as advance:
        for word in words:
            apart = ambiguity(word, uses.usage(word, _GLANCED), seed_topics(word, vectors))
            worth.append(apart * min(counts[word.word], _COMMON_COUNT) ** _FAVOUR_FOR_COMMON)
            advance(1)
    return [words[at] for at in np.argsort(-np.array(worth), kind="stable")]


def _calibrated(words: Iterable[SenseEvidence]) -> float:
    """Such words vary more than most, so each is taken by the half of its uses that are alike."""
    alike = []
    for vectors in (np.vstack([evidence.vectors, evidence.glosses]) for evidence in words):
        nearest = np.argsort(-(vectors @ vectors.mean(axis=0)))
        alike.append(vectors[nearest[: max(len(vectors) * 3 // 4, 2)]])
    tau = calibrated_tau(alike)
    log.info("τ is %.3f for this encoder.", tau)
    return tau


def _name(
    word: Headword, group: Group, evidence: SenseEvidence, vectors: WordVectors, taken: set[str]
) -> str:
    seed = word.seeds[group.lead] if group.lead >= 0 else None
    if seed and seed.name:
        return seed.name
    topic, texts = group.topic(evidence), [evidence.uses.sentences[use] for use in group.uses]
    if group.lead == NAME and (usual := usual_name(word.pattern, texts)):
        return f"name ({usual})"
    if group.lead == NAME and group.coherence(evidence) < _NAME_COHERENCE:
        return "proper name"
    kind = "name" if group.lead == NAME else plainest(seed.kinds, topic, vectors) if seed else ""
    # One word says what the glossary means, and the other what the uses are about.
    gloss = [seed.gloss] if seed else []
    said = keywords(gloss, topic, vectors, taken, 1, f"{word.word} {kind}")
    beside, more = " ".join([word.word, kind, *said]), 2 - len(said) - (len(kind) > _LONG_KIND)
    shown = ", ".join(said + keywords(texts or gloss, topic, vectors, taken, more, beside))
    return f"{kind} ({shown})" if kind and shown else kind or shown or word.word


def _examples(word: Headword, group: Group, evidence: SenseEvidence) -> list[str]:
    uses, centre = evidence.uses.take(group.uses), group.centre(evidence)
    typical = evidence.vectors[group.uses] @ centre + uses.topics @ group.topic(evidence)
    places = zip(uses.sentences, uses.starts.tolist(), strict=True)
    snippets = [snippet(text, start, start + len(word.word)) for text, start in places]
    return examples_among(np.array(snippets), typical)


def _report_losses(
    glossary: Sequence[Headword], found: dict[str, WordSenses], counts: dict[str, int]
) -> None:
    if absent := [word for word, count in counts.items() if not count]:
        log.warning("The corpus lacks %s. Glosses and examples stand in.", _some(absent))
    fewer = [
        word.word
        for word in glossary
        if len(found[word.word].centres) < sum(not seed.rare for seed in word.seeds)
    ]
    if fewer:
        log.warning(
            "Some senses could not be told apart, and were merged or left out, in %s. "
            "Fuller glosses, examples or more text would help.",
            _some(fewer),
        )


def _some(words: list[str]) -> str:
    shown = words[:_SHOWN_WORDS] + ["..."] * (len(words) > _SHOWN_WORDS)
    return f"{counted(len(words), 'words')}: {', '.join(shown)}"
