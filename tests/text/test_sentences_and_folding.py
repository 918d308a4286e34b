import unicodedata

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spacy_cape.text.sentences import split_paragraphs, split_sentences
from spacy_cape.text.words import RULE_1, RULE_2, split_words


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Don't stop—EVER, 2nd.", ["don", "t", "stop", "ever", "2nd"]),
        ("Straße ﬁne İstanbul", ["strasse", "fine", "istanbul"]),
        (unicodedata.normalize("NFD", "Café Ελλάδα"), ["café", "ελλάδα"]),
        ("हिन्दी भाषा", ["हिन्दी", "भाषा"]),
        ("co\u00adoperate", ["cooperate"]),
        ("東京都", ["東", "東京", "京", "京都", "都"]),
        ("", []),
    ],
)
def test_the_word_rule(text, words):
    assert split_words(text) == words


def test_senses_are_words_and_prices_are_not():
    text = "bank$1 US$5 CAD$5 cost$1.50 river$12"
    assert " ".join(split_words(text, senses=True)) == "bank$1 us 5 cad 5 cost 1 50 river 12"
    assert split_words("bank$1") == ["bank", "1"]


@pytest.mark.parametrize("tokenizer", [RULE_1, RULE_2], ids=["rule 1", "rule 2"])
def test_the_folding_kernel_agrees_with_python_on_every_character(tokenizer):
    for point in [*range(0xD800), *range(0xE000, 0x10000)]:
        text = f"A{chr(point)}b"
        beyond_the_kernel = text + " \U0001d11e"
        assert tokenizer.split(text) == tokenizer.split(beyond_the_kernel), hex(point)


@given(st.text())
def test_equivalent_spellings_get_one_vector(cape, text):
    forms = [unicodedata.normalize(form, text) for form in ("NFC", "NFD")]
    first, second = cape.encode(forms)
    np.testing.assert_array_equal(first, second)


@settings(max_examples=200)
@given(st.text(alphabet='aB .!?\n。"', max_size=900))
def test_sentences_and_paragraphs_join_to_the_text(text):
    assert "".join(s for p in split_paragraphs(text) for s in split_sentences(p)) == text


def test_sentence_ends():
    assert split_sentences("Dr. Li met J. Smith. It rained! 晴れ。雨。") == [
        *("Dr. Li met J. Smith. ", "It rained! ", "晴れ。", "雨。")
    ]
