"""Open English Wordnet as a glossary, from which the bundled senses start."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from ...errors import require
from ...senses.seeded.glossary import regular_plural
from ...text.words import can_have_senses
from .labelled import files

_COMMON_SENSES = 3  # Wordnet lists a word's senses with the commonest first.
_OTHER_SENSES = {"v": 4, "a": 2, "s": 2}  # how many of a noun's uses as a verb or an adjective
_LINKS = ("hypernym", "domain_topic", "mero_part", "mero_substance", "similar")
_MOST_LINKED = 20
_PLAIN_KINDS = {"v": "to {}", "n": "{}", "a": "{}", "s": "{}"}


def glossary_rows() -> Iterator[dict[str, Any]]:
    """A row for each sense of each common noun, with its senses as a name or in the plural."""
    entries, synsets = _loaded("entries-*"), _loaded("[anv]*.*")
    linked: dict[str, list[str]] = defaultdict(list)
    for key, synset in synsets.items():
        for link in _LINKS:
            for other in synset.get(link, ()):
                linked[other] += [key] * (link != "domain_topic")
    nouns = {word for word, parts in entries.items() if _is_common_noun(word, parts)}
    plurals = {word: _plurals(word, entries[word]) for word in nouns}
    inflected = {form for forms in plurals.values() for form in forms}
    for word in sorted(nouns - inflected):
        spellings = (word, word.title(), *plurals[word])
        parts = (item for spelt in spellings for item in entries.get(spelt, {}).items())
        ranks = {
            sense["synset"]: rank
            for part, entry in parts
            for rank, sense in enumerate(entry["sense"][: _OTHER_SENSES.get(part[0])])
            if part[0] != "r"
        }
        for key, rank in ranks.items():
            synset = synsets[key]
            above = [synsets[other] for link in _LINKS for other in synset.get(link, ())]
            below = [synsets[other] for other in linked[key][:_MOST_LINKED]]
            noun = synset["partOfSpeech"] == "n"
            yield {
                "word": word,
                "forms": plurals[word],
                "kind": _kind(word, synset, above),
                "gloss": synset["definition"][0],
                "examples": [_text(example) for example in synset.get("example", ())],
                "related": [*synset["members"], *map(_described, above + below)],
                "rare": not noun or rank >= _COMMON_SENSES or word not in synset["members"],
            }


def _loaded(pattern: str) -> dict[str, Any]:
    yaml = require("yaml", "senses")
    loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)  # "no" and "true" are words here.
    pages = (
        yaml.load(path.read_bytes(), loader) for path in files("wordnet", f"**/{pattern}.yaml")
    )
    return {key: value for page in pages for key, value in page.items()}


def _is_common_noun(word: str, parts: dict[str, Any]) -> bool:
    return can_have_senses(word) and word.islower() and any(part[0] == "n" for part in parts)


def _plurals(word: str, parts: dict[str, Any]) -> list[str]:
    listed = (f for part, entry in parts.items() if part[0] == "n" for f in entry.get("form", ()))
    return list(dict.fromkeys([regular_plural(word), *filter(can_have_senses, listed)]))


def _kind(word: str, synset: dict[str, Any], above: list[dict[str, Any]]) -> list[str]:
    """What the sense could be called: its synonyms, and then what it is a kind of."""
    kinds = above[: len(synset.get("hypernym", synset.get("similar", ())))]
    names = [name for near in (synset, *kinds) for name in near["members"] if name.lower() != word]
    return [_PLAIN_KINDS[synset["partOfSpeech"]].format(name) for name in dict.fromkeys(names)]


def _described(synset: dict[str, Any]) -> str:
    return f"{synset['members'][0]}: {synset['definition'][0]}"


def _text(example: str | dict[str, str]) -> str:
    return example if isinstance(example, str) else example["text"]
