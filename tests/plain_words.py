"""Word rule 2 and its pooling in plain Python, which the kernels are held to."""

import re
import unicodedata

import numpy as np

from spacy_cape.cape.model.tone import Grammar
from spacy_cape.text.characters import EMOJI, FLAG, IDEOGRAPH, LETTER, MARK, UNSPACED
from spacy_cape.text.characters import character_kinds as kinds
from spacy_cape.text.folding import fold_but_capitals

CODES = {LETTER: "l", MARK: "m", UNSPACED: "u", IDEOGRAPH: "i", EMOJI: "e", FLAG: "f"}
WORD = re.compile(r"a\+\+|a#(?!a)|[al][alm]*|ff?|e(?:j.?|m)*|(?:[ui]m*)+", re.DOTALL)
PART = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=.)(?=[A-Z][a-z])(?![A-Z]s(?![a-z]))")
MASK, GOLDEN = 2**64 - 1, 0x9E3779B97F4A7C15


def code(character):
    if character.isascii() and character.isalpha():
        return "a"
    return {"+": "+", "#": "#", "\u200d": "j"}.get(character) or CODES.get(
        kinds(emoji=True)[ord(character)], " "
    )


def spans(text):
    codes = "".join(map(code, text))
    for match in WORD.finditer(codes):
        if match[0][0] not in "ui":
            yield match.span()
            continue
        units = [unit.span() for unit in re.compile("[ui]m*").finditer(codes, *match.span())]
        for number, (start, end) in enumerate(units):
            if number:
                yield units[number - 1][0], end
            if codes[start] == "i" or len(units) == 1:
                yield start, end


def small(word):
    return word.encode().lower().decode()


def words(text, known):
    """Each word, and whether it is glued to what comes before."""
    text, mended, last, joined = fold_but_capitals(text), [], 0, False
    for start, end in spans(text):
        word, gap = text[start:end], text[last:start]
        glued = not joined if start == last else text[start - 1] in "+/"
        last, joined = end, False
        if mended and re.fullmatch(r"-[ \t]*(\r\n?|\n)[ \t]*", gap):
            first = mended[-1][0]
            letters = {code(first[0]), code(word[0])} <= {"a", "l"} and min(
                first[-1], word[0]
            ) > "9"
            apart = {small(first), small(word)} <= known and small(first + word) not in known
            if letters and not apart and len((first + word).encode()) <= 100:
                mended[-1][0] += word
                joined = True
                continue
        mended.append([word, glued])
    return [
        (small(part), glued or number > 0)
        for word, glued in mended
        for number, part in enumerate(parts(word, known))
    ]


def parts(word, known):
    size, split = len(word.encode()), PART.split(word)
    sizes = [len(part.encode()) for part in split if small(part) in known]
    is_name = size <= 100 and 3 * sum(n for n in sizes if n >= 3) >= size
    return split if is_name and small(word) not in known else [word]


def pieces(word, spellings):
    def bare(letter):
        return unicodedata.normalize("NFD", letter)[0] if letter < "\u3100" else letter

    alphabet, found = {c for piece in spellings for c in piece.removeprefix("##")}, []
    rest = "".join(c if c in alphabet else bare(c) for c in word) * (len(word.encode()) <= 100)
    while rest:
        prefixes = ("##", "") if found else ("", "##")
        tried = ((p + rest[:n], n) for p in prefixes for n in range(len(rest), 0, -1))
        piece, size = next((pair for pair in tried if pair[0] in spellings), (None, 1))
        if piece:
            found.append(piece)
        rest = rest[size:] if piece or bare(rest[0]) == rest[0] else bare(rest[0]) + rest[1:]
    return found


def signs(word, dim):
    data, state = word.encode(), 0
    for at in range(0, len(data), 8):
        state = ((state * GOLDEN ^ int.from_bytes(data[at : at + 8], "little")) * GOLDEN) & MASK
        state ^= state >> 32
    bits = []
    for block in range(-(-dim // 64)):
        x = ((state | 1) + block * GOLDEN) & MASK
        x = ((x ^ x >> 30) * 0xBF58476D1CE4E5B9) & MASK
        x = ((x ^ x >> 27) * 0x94D049BB133111EB) & MASK
        bits += [(x ^ x >> 31) >> bit & 1 for bit in range(64)]
    return 2.0 * np.array(bits[:dim]) - 1


def encode(table, text):
    known = dict(zip(table.vocabulary.words, table.means().astype(float), strict=True))
    own = dict(zip(table.pieces.own, table.piece_means().astype(float), strict=True))
    rows, spellings = known | own, set(table.pieces.spellings)
    found, total, unknown, sound = words(text, set(known)), np.zeros(table.dim), [], 0
    for word, glued in found:
        if word in known and glued and len(unknown) > 3:
            unknown[-1] += known[word]
            continue
        if word in known:
            total += known[word]
            continue
        split = pieces(word, spellings)
        vector = min(1, 6 / max(len(split), 1)) ** 2 * sum(rows[piece] for piece in split)
        unknown.append(vector + table.hashed_size * signs(word, table.dim))
        sound += 0 < 2.25 * len(split) <= sum(1 if c < "\u0800" else len(c.encode()) for c in word)
    if unknown:
        allowed = 0.6 * np.linalg.norm(total) / np.linalg.norm(sum(unknown))
        total += min(1, max(3 / len(unknown), 3 * sound / len(unknown) - 1, allowed)) * sum(unknown)
    return total / max(len(found), 1)


def tones(table, texts):
    found, tone, lexicon = table.read(texts), table.tone, table.lexicon
    rows = np.where(found.rows < len(tone.words), found.rows, -1)
    roles = np.maximum(tone.word_roles[rows], tone.pair_roles[found.pairs])
    grammar = Grammar(*tone.grammar)
    negated, emphasis = grammar.cues(roles, found)
    column = negated.view(np.uint8)
    weights = tone.words[rows, column].astype(np.float32) + tone.pairs[found.pairs, column]
    if lexicon:  # A foreign word's is the mean of those that it is made of.
        mixed, shares = lexicon.mixes(found.entries)
        each = tone.words[mixed, column[found.foreign, None]] * shares
        weights[found.foreign] = each.sum(axis=1) / shares.sum(axis=1).clip(1e-6)
    sums = np.bincount(found.words.owners, weights * emphasis, len(found.offsets) - 1)
    return np.tanh(sums * abs(sums) / (abs(sums) + grammar.faint)).astype(np.float32)
