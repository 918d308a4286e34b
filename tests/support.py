"""Texts and helpers that the tests share."""

import base64
import csv
import json
import random
import re
import subprocess
import sys
import zlib
from contextlib import suppress
from pathlib import Path

import numpy as np
import safetensors.numpy
from typer.testing import CliRunner

from spacy_cape.cli import app

ROOT = Path(__file__).parents[1]
SAMPLE = ROOT / "assets/sample"
TOPICS = 8
# The examples of the manual.
BLOCK = re.compile(r"```(sh|python)\n(.*?)```(?:\n\n```text\n(.*?)```)?", re.DOTALL)
COMMAND = re.compile(r"python -m spacy[ _]cape (.*)")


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


def assert_close(found, expected):
    np.testing.assert_allclose(found, expected, rtol=0, atol=1e-4)


def assert_pinned(vectors, expected):
    """Each row's first numbers, and two sums that any other number would move, by its length."""
    rows = np.asarray(vectors, dtype=np.float64)
    wave = np.cos(np.arange(rows.shape[1]))
    found = np.column_stack([rows[:, :4], np.linalg.norm(rows, axis=1), rows @ wave])
    lengths = np.array(expected)[:, 4:5].clip(1e-12)
    assert_close(found / lengths, expected / lengths)


class Vowels:
    """A second encoder that needs no model."""

    def encode(self, texts):
        return [[text.count(vowel) for vowel in "aeiou"] for text in texts]


def write_jsonl(path, texts):
    path.write_text("".join(json.dumps({"text": text}) + "\n" for text in texts), encoding="utf8")
    return path


def cli(*arguments, code=0, stdin=None, app=app):
    """Run a command in this process. An exception that is not an exit fails the test."""
    result = CliRunner().invoke(app, list(map(str, arguments)), stdin, catch_exceptions=False)
    assert code is None or result.exit_code == code, result.stderr
    return result


def python(*arguments, code=0, **options):
    command = [sys.executable, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300, **options)
    assert done.returncode == code, done.stdout + done.stderr
    return done


def bytes_in(path):
    """Of a file or of a folder's files, with each array that is compressed also unpacked."""
    for file in filter(Path.is_file, [Path(path), *Path(path).rglob("*")]):
        yield (data := file.read_bytes())
        for array in safetensors.numpy.load(data).values() if file.suffix == ".safetensors" else ():
            with suppress(zlib.error):
                yield zlib.decompress(array.tobytes())


def found_in(path, *details):
    blobs = [blob.lower() for blob in bytes_in(path)]
    if str(path).endswith(".html"):
        blobs.append(
            json.dumps(data_of(Path(path).read_text("utf8")), ensure_ascii=False).lower().encode()
        )
    assert blobs, f"{path} was not written"
    return [detail for detail in details if any(detail.lower().encode() in b for b in blobs)]


def write_table(path, rows):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    with Path(path).open("w", encoding="utf8", newline="") as file:
        csv.writer(file).writerows(rows)
    return path


def read_table(path):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def data_of(page):
    """What a page of themes holds, with its distinct texts as `texts`."""
    data, texts = (
        json.loads(zlib.decompress(base64.b64decode(packed)))
        for packed in re.findall('type="text/plain">(.*?)</script>', page)
    )
    return data | {"texts": texts}
