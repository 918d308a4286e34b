"""Texts and helpers that the tests share."""

import csv
import json
import random
import subprocess
import sys
from pathlib import Path

import numpy as np
from typer.testing import CliRunner

from spacy_cape.cli import app

ROOT = Path(__file__).parents[1]
SAMPLE = ROOT / "assets/sample"
TOPICS = 8


def sample_rows():
    with (SAMPLE / "texts.csv").open(encoding="utf8") as file:
        return [(row["text"], row["label"]) for row in csv.DictReader(file)]


def about(label):
    return [text for text, topic in sample_rows() if topic == label]


def topic_word(topic, number):
    return f"zq{'abcdefgh'[topic]}x{number}"


def made_up_corpus(documents=400, seed=0):
    """Document n is about topic n % TOPICS, in words that no other model knows."""
    draw = random.Random(seed)

    def sentence(topic):
        own = [topic_word(topic, draw.randrange(30)) for _ in range(4)]
        common = draw.choices(["the", "of", "and", "with", "some", "very"], k=4)
        return " ".join(draw.sample(own + common, 8)).capitalize() + "."

    return [
        "\n\n".join(" ".join(sentence(n % TOPICS) for _ in range(4)) for _ in range(2))
        for n in range(documents)
    ]


def topic_accuracy(model):
    """How often a made-up word's nearest neighbour among them is of its own topic."""
    words = [topic_word(topic, number) for topic in range(TOPICS) for number in range(30)]
    vectors = model.encode(words, normalize=True)
    nearest = (vectors @ vectors.T - 2 * np.eye(len(words))).argmax(axis=1)
    return (nearest // 30 == np.arange(len(words)) // 30).mean()


def cosine(first, second):
    return float(first @ second / np.linalg.norm(first) / np.linalg.norm(second))


def write_jsonl(path, texts):
    path.write_text("".join(json.dumps({"text": text}) + "\n" for text in texts), encoding="utf8")
    return path


def cli(*arguments, code=0, stdin=None):
    """Run a command in this process. An exception that is not an exit fails the test."""
    result = CliRunner().invoke(app, list(map(str, arguments)), stdin, catch_exceptions=False)
    assert code is None or result.exit_code == code, result.stderr
    return result


def python(*arguments, code=0, **options):
    command = [sys.executable, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300, **options)
    assert done.returncode == code, done.stdout + done.stderr
    return done
