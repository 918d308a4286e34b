"""Each language's commonest words, from wordfreq, spelled as our word rule reads them."""

import re
from functools import cache
from typing import NamedTuple

from spacy_cape.text.characters import UNSPACED, character_kinds
from spacy_cape.text.folding import fold_but_capitals
from spacy_cape.text.words import split_words

_WORDFREQ_CODES = {"hr": "sh", "tl": "fil"}
_BORROWED = 0.1  # A word with so small a part of its English frequency is only quoted English.
# Model-written: each language's negators, and after the bar its words for "but".
_GRAMMAR = {
    "ar": "لا ليس لم لن غير بدون ليست ولا ولم | لكن ولكن",
    "bg": "не няма никога без нито | но обаче",
    "ca": "no mai sense ni | però",
    "cs": "ne není nebyl nebyla nebylo nejsou nikdy bez ani | ale",
    "da": "ikke aldrig ingen intet uden | men",
    "de": "nicht kein keine keinen keiner nie niemals ohne nichts | aber jedoch",
    "el": "δεν όχι μην ποτέ χωρίς ούτε | αλλά όμως",
    "es": "no nunca sin ni nada tampoco | pero",
    "fa": "نه نیست نبود هرگز بدون نمی | اما ولی",
    "fi": "ei en emme eivät eikä ilman | mutta",
    "fr": "pas jamais sans aucun aucune rien ni | mais cependant",
    "he": "לא אין ללא בלי ולא אינו | אבל אך",
    "hi": "नहीं न बिना | लेकिन मगर परंतु",
    "hr": "ne nije nisu nisam nema nikad nikada bez | ali",
    "hu": "nem nincs sem soha | de",
    "id": "tidak bukan tak tanpa kurang nggak gak | tapi tetapi namun",
    "it": "non mai senza nessun nessuna niente | ma però",
    "ja": "ない なかっ ませ | しかし けど",
    "ko": "안 못 않 없 | 하지만 그러나",
    "lt": "ne nėra nebuvo niekada be | bet tačiau",
    "lv": "ne nav nebija nekad bez | bet taču",
    "mk": "не нема никогаш без | но",
    "ms": "tidak bukan tak tanpa kurang tiada | tapi tetapi namun",
    "nb": "ikke aldri ingen uten | men",
    "nl": "niet geen nooit zonder | maar",
    "pl": "nie nigdy bez ani | ale jednak",
    "pt": "não nao nunca sem nem nada | mas porém",
    "ro": "nu niciodată fără nici | dar însă",
    "ru": "не нет никогда без ни | но однако",
    "sk": "nie nebol nebola nebolo nikdy bez ani | ale",
    "sl": "ne ni niso nisem nikoli brez | ampak vendar toda",
    "sv": "inte aldrig ingen inget inga utan | men",
    "tr": "değil değildi yok yoktu asla | ama fakat ancak",
    "uk": "не немає ніколи без ні | але проте",
    "ur": "نہیں نہ بغیر | لیکن مگر",
    "vi": "không chưa chẳng | nhưng",
    "zh": "不 没 没有 不是 不会 不能 无法 从未 并不 | 但 但是 不过 可是",
}


class Listed(NamedTuple):
    written: str  # as the teacher should see it
    frequency: float


@cache
def english_frequencies() -> dict[str, float]:
    return {word: listed.frequency for word, listed in commonest("en", 150_000).items()}


def commonest(lang: str, count: int) -> dict[str, Listed]:
    import wordfreq

    english = {} if lang == "en" else english_frequencies()
    found: dict[str, Listed] = {}
    for written, frequency in wordfreq.get_frequency_dict(_WORDFREQ_CODES.get(lang, lang)).items():
        if len(found) == count:
            break
        words = [] if re.search(r"[\d.]", written) else _words(written)
        for word in words:  # A contraction adds to each of its parts.
            if word in found:
                found[word] = found[word]._replace(frequency=found[word].frequency + frequency)
            elif frequency > _BORROWED * english.get(word, 0):
                found[word] = Listed(_cased(written if len(words) == 1 else word, lang), frequency)
    return found


def grammar_words(lang: str) -> dict[str, str]:
    """The words that tone turns on, each with its English word."""
    lists = zip(_GRAMMAR[lang].split("|"), ("not", "but"), strict=True)
    return {fold_but_capitals(word): english for words, english in lists for word in words.split()}


def _words(written: str) -> list[str]:
    words = [word for word in split_words(written) if word[0].isalpha()]
    if words and character_kinds()[ord(words[0][0])] >= UNSPACED:
        return [fold_but_capitals(written)]
    return words


def _cased(word: str, lang: str) -> str:
    """wordfreq folds case, and the teacher knows German nouns and Greek endings as written."""
    return word.capitalize() if lang == "de" else re.sub("σ$", "ς", word)
