"""Other languages in the default model, and in every job. All the texts are model-written."""

import re
import warnings
from dataclasses import replace
from itertools import groupby

import numpy as np
import pytest
import spacy
from hypothesis import given
from hypothesis import strategies as st
from support import assert_close, cosine, sample_rows

from spacy_cape import Cape, CapeError, CapeWarning, Classifier, Index, Scdv, Themes
from spacy_cape._kernels.reading import word_keys

TOLD = {
    "en": "The soup was cold and too salty.|The bread and the cheese were fresh.|We ate rice with "
    "chicken and onions.|The cake had too much sugar.|The train left the station late.|Our flight "
    "from the airport was cancelled.|The bus was stuck in traffic.|The taxi took us to the railway",
    "de": "Die Suppe war kalt und zu salzig.|Das Brot und der Käse waren frisch.|Wir aßen Reis mit "
    "Huhn und Zwiebeln.|Der Zug verließ den Bahnhof zu spät.|Unser Flug vom Flughafen fiel aus.|"
    "Der Bus stand im Stau auf der Autobahn.",
    "es": "La sopa estaba fría y muy salada.|El pan y el queso estaban frescos.|Comimos arroz con "
    "pollo y cebolla.|El tren salió tarde de la estación.|Cancelaron el vuelo en el aeropuerto.|"
    "El autobús quedó atrapado en el tráfico.",
}
TEXTS = {lang: told.split("|") for lang, told in TOLD.items()}
EVERY = sum(TEXTS.values(), [])
IS_FOOD = [n < len(own) // 2 for own in TEXTS.values() for n in range(len(own))]
ROOMS = {
    "ar": "الغرفة في الفندق كانت نظيفة",
    "fi": "Hotellin huone oli puhdas",
    "fr": "La chambre de l'hôtel était propre",
    "hi": "होटल का कमरा साफ था",
    "ja": "ホテルの部屋はきれいでした",
    "ko": "호텔의 객실은 깨끗했습니다",
    "pl": "Pokój w hotelu był czysty",
    "ru": "Комната в гостинице была чистой",
    "tr": "Otelin odası çok temizdi",
    "zh": "酒店的房间很干净",
}
THAI = "อาหารอร่อยมากและพนักงานบริการดี"


@pytest.mark.parametrize("lang", ROOMS)
def test_a_translation_is_recognised_and_is_near(cape, lang):
    assert cape.languages([ROOMS[lang]]) == [lang]
    own, same, other = cape.encode([ROOMS[lang], "The hotel room was clean", EVERY[4]])
    assert cosine(own, same) > 0.4 > cosine(own, other)


def test_english_gets_exactly_the_vector_that_it_has_without_a_lexicon(cape):
    texts = [text for text, _ in sample_rows()] + ["Good", "die", "", "kubectl get pods", "👍"]
    texts.append("See " + " ".join(f"ab{n}c" for n in range(40)))
    plain = Cape(replace(cape._table, lexicon=None))
    assert set(cape.languages(texts)) == {"en"}
    np.testing.assert_array_equal(cape.encode(texts), plain.encode(texts))


def entries_of(lexicon, word):
    key = int(word_keys([word])[0])
    bucket = np.arange(*lexicon.buckets[key >> 48 : (key >> 48) + 2])
    return bucket[lexicon.tails[bucket] == key >> 32 & 0xFFFF]


def test_a_word_that_is_repeated_says_no_more_of_the_language(cape):
    assert cape.languages(["Ha, ha, ha, ha, ha, ha!", "sehr sehr gut"]) == ["en", "de"]


def test_a_vector_is_the_mean_of_its_words_mixes(cape):
    table, lexicon = cape._table, cape._table.lexicon
    every = np.concatenate([entries_of(lexicon, word) for word in ("die", "suppe")])
    rows, weights = lexicon.mixes(every[lexicon.languages[every] == lexicon.number("de")])
    total = weights.ravel() @ table.means(rows.ravel()) + cape.encode(["tiramisu"])[0]
    assert_close(cape.encode(["Die Suppe, tiramisu"], lang="de")[0], total / 3)


@given(st.lists(st.sampled_from(re.findall("[a-z]+", " ".join(EVERY).lower())), max_size=6))
def test_the_language_is_that_of_plain_naive_bayes(cape, words):
    lexicon, totals = cape._table.lexicon, cape._table.lexicon.priors.copy()
    only_english, words = 0, [word for word, _ in groupby(words)]
    for word, row in zip(words, cape._table.vocabulary.rows_of(words), strict=True):
        english, entries = int(lexicon.row_costs[row, 0]), entries_of(lexicon, word)
        costs = np.minimum(lexicon.unlisted, english + lexicon.borrowed)
        np.minimum.at(costs, lexicon.languages[entries], lexicon.costs[entries])
        totals += np.append(english, costs[1:])
        only_english += lexicon.row_costs[row, 1] >= english + lexicon.borrowed.item()
    best = 0 if 6 * (only_english - 1) > len(words) else totals.argmin()
    assert cape.languages([" ".join(words)]) == [lexicon.codes[best]]


@given(st.text("aäз 中の한-\n.1😀", max_size=300), st.sampled_from(["de", "ja", "ko", "ru", None]))
def test_any_text_in_any_language_is_read_alone_as_among_others(slim, text, lang):
    alone, among = (slim.encode(texts, lang=lang) for texts in ([text], ["Haus", text, "中文"]))
    assert np.isfinite(alone).all()
    assert_close(alone[0], among[1])


@pytest.mark.parametrize(
    ("lang", "word", "english"),
    [("de", "Suppenküchentisch", "soup"), ("ru", "библиотеками", "library")],
)
def test_compounds_and_inflected_forms(cape, lang, word, english):
    assert cosine(cape.encode([word], lang=lang)[0], cape.encode([english])[0]) > 0.3


def test_an_unlisted_form_is_the_first_that_a_plain_search_finds(cape):
    lexicon = cape._table.lexicon
    german = lexicon.number("de")
    endings = [own.tobytes().rstrip(b"\0").decode() for own in lexicon.endings[german]]
    keys = np.arange(1 << 16).repeat(np.diff(lexicon.buckets)) << 16 | lexicon.tails
    listed = {keys[at]: at for at in np.flatnonzero(lexicon.languages == german)[::-1]}

    def entries(forms):
        return [listed[key] for key in (word_keys(forms) >> 32).tolist() if key in listed]

    stems = "haus käse zwiebel bahnhof flughafen gesellschaft verantwortung wahrscheinlichkeit"
    words = [stem + end for stem in stems.split() for end in ("qx", "ös", "xqö")]
    for word in words:
        forms = [word[: len(word) - cut] + ending for cut in range(4) for ending in endings]
        assert not entries([word])
        expected = entries([form for form in forms if len(form) >= 4])[:1]
        assert cape._table.read([word], "de").entries.tolist() == expected != [], word


def test_a_long_text_keeps_its_language_despite_a_quotation(cape):
    english, german = (" ".join(TEXTS[lang] * 3) for lang in ("en", "de"))
    mixed = f"{english} {TEXTS['de'][0]}", f"{TEXTS['en'][0]} {german}"
    assert cape.languages(mixed) == ["en", "de"]


def test_tone(cape):
    praise = ["Das Essen war ausgezeichnet", "El servicio es muy bueno", "酒店非常好"]
    complaints = ["Das Essen war nicht gut", "El servicio no es bueno", "酒店非常糟糕"]
    assert cape.tone(praise).min() > 0.2 > -0.2 > cape.tone(complaints).max()


def test_a_given_language_holds_and_a_pipelines_is_a_prior(cape):
    nlp = spacy.blank("de")
    nlp.add_pipe("cape_vectors")
    short, english = nlp("Rat"), nlp(EVERY[0])
    assert (short._.cape_lang, english._.cape_lang, *cape.languages(["Rat"])) == ("de", "en", "en")
    assert_close(short.vector, cape.encode(["Rat"], lang="de")[0])
    assert_close(nlp("Er gab mir einen Rat")[-1].vector, short.vector)
    assert cosine(short.vector, cape.encode(["Rat"])[0]) < 0.99
    with pytest.raises(CapeError, match="Give a code"):
        cape.encode(["Rat"], lang="German")


def test_themes_join_languages_and_are_named_in_the_main_one():
    themes = Themes.fit(EVERY, 2)
    assert (themes.assignments == themes.assignments[0]).tolist() == IS_FOOD
    assert all(word in TOLD["en"] for theme in themes for word in theme.keywords)


def test_a_language_that_the_model_lacks_is_named_and_gets_no_theme(slim, tmp_path):
    with pytest.warns(CapeWarning, match=r"1 text in a language .* no theme: (th|xx) \(1\)"):
        themes = Themes.fit([*EVERY, THAI], 2, slim)
    themes.save(tmp_path / "saved")
    assert themes.assignments[-1] == Themes.load(tmp_path / "saved").predict([THAI])[0] == -1


def test_a_mix_of_languages_that_it_reads_gets_no_warning():
    texts = [*ROOMS.values(), *TEXTS["de"], *TEXTS["es"]]
    with warnings.catch_warnings(action="error"):
        (model := Cape.load(dim=8)).encode(texts)
        Index.build(texts, model=model)
    with pytest.warns(CapeWarning, match="--lang th"):
        model.encode([THAI, THAI, EVERY[0]])


def test_english_labels_classify_the_others(tmp_path):
    Classifier.fit(EVERY[:8], IS_FOOD[:8], EVERY[8:]).save(tmp_path / "saved")
    assert Classifier.load(tmp_path / "saved").predict(EVERY) == IS_FOOD


def test_names_of_one_word_are_read_in_the_corpuss_language():
    texts = """Die Suppe war kalt|Das Brot war hart|Das Fleisch war zäh|Der Kuchen war zu süß|Der
        Zug hatte Verspätung|Auf der Autobahn war Stau|Mein Wagen hatte eine Panne|Der Flug wurde
        gestrichen|Ich habe hohes Fieber|Der Arzt gab mir Tabletten|Mein Rücken tut weh|Er hat
        starken Husten""".split("|")  # noqa: SIM905
    found = Classifier.from_names(names := ["Essen", "Verkehr", "Gesundheit"], texts).predict(texts)
    assert sum(label == names[n // 4] for n, label in enumerate(found)) >= 9


def test_search_across_languages(slim, tmp_path):
    texts = [*TEXTS["de"], *TEXTS["es"][3:], "Die Krankenversicherungsbeiträge steigen wieder."]
    Index.build(texts, model=slim).save(tmp_path / "index")
    index = Index.load(tmp_path / "index").add(["Les médecins soignaient les malades."])
    cheese, lost = (index.search(query)[0] for query in ("bread and cheese", "volcano eruption"))
    assert cheese.record == 1 and cheese.match > 0.5 > lost.match
    assert index.search("Beitrag")[0].record == 9
    stemmed = index.search("il faut soigner un malade")[0]
    assert stemmed.record == 10 and len(stemmed.highlights) >= 2


def test_a_foreign_word_is_no_slip_though_a_few_records_are_in_its_language():
    german = "Das Brot und der Käse waren frisch, aber die Suppe war kalt."
    index = Index.build([*["The zwiebelk is sold here."] * 9, german], adapt=False, lang="en")
    assert not index.search("Wo kann ich heute noch Zwiebeln kaufen?")[0].respelt
    assert index.search("Where are the zwiebekk sold?")[0].respelt == {"zwiebekk": "zwiebelk"}


def test_scdv_and_segmenting(cape):
    german, english, other = Scdv.load().topics([TEXTS["de"][1], EVERY[1], EVERY[4]])
    assert cosine(german, english) > 0.7 > cosine(german, other)
    mixed = [*TEXTS["de"][:3], *TEXTS["es"][:2], *TEXTS["es"][3:], *TEXTS["de"][3:]]
    assert cape.segment(" ".join(mixed), n_segments=2)[1].text.startswith("El tren")


def test_a_lexicon_that_points_outside_the_table_is_refused(slim):
    lexicon = slim._table.lexicon
    with pytest.raises(ValueError, match="anchors are out of range"):
        replace(lexicon, rows=lexicon.rows[:10])
