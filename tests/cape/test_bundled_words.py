"""Every word gets a fair vector from the bundled model."""

import pytest
from support import cosine


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("The vol-\ncano erup-\nted.", "The volcano erupted."),
        ("a well-\r\n  known fact", "a well-known fact"),
        ("photo\xad\nsynthesis", "photosynthesis"),
        ("sendPasswordResetEmail", "send password reset email"),
        ("iPhone McDonald YouTube JavaScript PhD", "iphone mcdonald youtube javascript phd"),
        ("Windows™", "Windows"),
        ("KIRMIZI KAPI", "kırmızı kapı"),
        ("kubernetes", "Kubernetes"),
        ("E4021", "e4021"),
        ("👍🏽", "👍"),
    ],
)
def test_spellings_of_one_text_get_one_vector(cape, first, second):
    assert cosine(*cape.encode([first, second])) > 0.999


@pytest.mark.parametrize(
    ("first", "second", "most"),
    [
        ("C++ developer", "C# developer", 0.999),
        ("C developer", "C# developer", 0.999),
        ("kubernetes", "E4021", 0.5),
        ("covid", "Ovid", 0.6),
        ("🍕", "🚗", 0.5),
    ],
)
def test_different_words_get_different_vectors(cape, first, second, most):
    vectors = cape.encode([first, second], normalize=True)
    assert vectors.any(axis=1).all()
    assert vectors[0] @ vectors[1] < most


def test_adapting_teaches_an_emoji(cape):
    assert "🍕" in cape.adapt(["Lunch was great 🍕", "Dinner at eight 🍕"] * 5, threads=1).words
