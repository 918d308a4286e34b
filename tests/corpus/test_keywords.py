"""Keywords: what they leave out, and that they read well. The texts are model-written."""

import pytest

from spacy_cape import Themes

pytestmark = pytest.mark.filterwarnings("ignore:This model's language")


def keywords_of(*texts):
    (theme,) = Themes.fit(texts, n_themes=1, adapt=False)
    return theme.keywords


def test_stop_words_numbers_addresses_and_markup_are_left_out():
    noise = (
        "The 2024 3rd x200 https://www.example.org/news/today?page=two ann.lee@mail.example.net "
        "jürgen@example.de https://example.org/wiki/Köln "
        "www.shop.example/cart example.com <br/> &nbsp; doesn't they've"
    )
    assert set(keywords_of(f"{noise} mp3", f"{noise} guitar")) == {"mp3", "guitar"}


def test_a_phrase_stands_for_its_pieces_and_a_word_for_its_forms():
    found = keywords_of(
        "A game in New York.", "The games of New York.", "Game on, New York!", "No game, no games."
    )
    assert found == ("New York", "game")


def test_punctuation_ends_a_phrase():
    assert keywords_of("salt, pepper", "salt. pepper now") == ("salt", "pepper")


def test_a_word_that_every_theme_uses_is_no_keyword():
    bread = ["Ticket: bake the bread.", "Ticket: slice the bread.", "Ticket: toast the bread."]
    moons = ["Ticket: Jupiter's moons.", "Ticket: Saturn's moons.", "Ticket: moons of Mars."]
    themes = Themes.fit(bread + moons, n_themes=2)
    assert {theme.keywords[0] for theme in themes} == {"bread", "moons"}
    assert not any("Ticket" in theme.keywords for theme in themes)


def test_german_keeps_its_spelling_and_loses_its_own_stop_words():
    found = keywords_of(
        "Die Straße ist für den Verkehr gesperrt, und das bleibt auch so.",
        "Auf der Straße steht der Verkehr, weil die Straßen nicht frei sind.",
    )
    assert found[:2] == ("Straße", "Verkehr")
    assert set(found[2:]) <= {"gesperrt", "bleibt", "steht", "frei"}


def test_russian_names_a_word_in_one_case_only():
    found = keywords_of(
        "Это была команда, и она не проиграла в финале.",
        "Но у команды нет тренера, а команда уже на поле.",
    )
    assert found[0] == "команда"
    assert set(found[1:]) <= {"проиграла", "финале", "тренера", "поле"}


def test_chinese_gives_whole_words():
    found = keywords_of(
        "人工智能改变了医院。",
        "医院使用人工智能。",
        "我们研究人工智能的风险。",
        "风险很大，医院担心。",
    )
    assert set(found[:3]) == {"人工智能", "医院", "风险"}


def test_chinese_stop_words_and_addresses_go_and_the_words_beside_them_stay():
    assert keywords_of(
        "如果你，邮箱ann@example.org医院", "因为，所以，但是，医院，如果你，邮箱"
    ) == ("邮箱", "医院")


def test_marks_and_hyphens_stay_in_their_words():
    assert set(keywords_of("किताब, top-up", "top-up; किताब")) == {"किताब", "top-up"}


def test_themes_without_keywords_still_have_distinct_names():
    themes = Themes.fit(["1 2 3", "1999 2000", "the and of"], n_themes=3)
    assert [theme.name for theme in themes] == ["theme 1", "theme 2", "theme 3"]
