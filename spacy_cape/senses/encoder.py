"""A frozen transformer that gives a vector to each occurrence of a word."""

import os
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from functools import cache, cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from .._util.devices import torch_device
from ..errors import CapeError, check_count, require
from ..text.folding import fold
from ..text.vocabulary import running_total
from .pretrained import fingerprint_of, load_pretrained
from .settings import DEFAULT_WINDOW
from .spans import word_spans

_FIRST_PROCESS = os.getpid()
_BATCH_PIECES = {"cpu": 512, "cuda": 32768}  # A larger batch leaves a processor's cache.


class Occurrences(NamedTuple):
    """The words of some texts. Those of text i are rows offsets[i]:offsets[i + 1]."""

    spans: np.ndarray  # character offsets within the text
    vectors: np.ndarray  # unit length, float16
    offsets: np.ndarray
    means: np.ndarray  # of all of each text's pieces

    @property
    def owners(self) -> list[int]:
        """The text that each word is in."""
        return np.repeat(np.arange(len(self.offsets) - 1), np.diff(self.offsets)).tolist()

    def words(self, texts: Sequence[str]) -> list[str]:
        places = zip(self.owners, self.spans.tolist(), strict=True)
        return [fold(texts[owner][start:end]) for owner, (start, end) in places]


class _Window(NamedTuple):
    text: int
    pieces: list[int]
    first_word: int
    pooling: np.ndarray  # for each of its words, the range of pieces


class TokenEncoder:
    """Wraps a Hugging Face tokenizer and model, and changes neither."""

    def __init__(self, tokenizer: Any, model: Any, window: int = DEFAULT_WINDOW) -> None:
        check_count("window", window, 8)
        if not tokenizer.is_fast:
            raise CapeError("This encoder's tokenizer gives no offsets. Choose another encoder.")
        self.tokenizer, self.model = tokenizer, model
        self.width: int = model.config.hidden_size
        wrapped = tokenizer("a", return_special_tokens_mask=True)
        inner = np.flatnonzero(np.array(wrapped["special_tokens_mask"]) == 0)
        self._opening = wrapped["input_ids"][: inner[0]]
        self._closing = wrapped["input_ids"][inner[-1] + 1 :]
        # A model with relative positions gives no limit, or -1.
        positions = getattr(model.config, "max_position_embeddings", None) or -1
        longest = min(window, positions - 2) if positions > 0 else window
        self.window = window
        self.room = longest - len(self._opening) - len(self._closing)

    @classmethod
    def load(
        cls,
        name: str,
        window: int = DEFAULT_WINDOW,
        gpu_id: int = -1,
        fitted_with: str | None = None,
    ) -> Self:
        """`fitted_with` is the fingerprint that an inventory expects, if one is being served."""
        _one_thread_if_forked()
        tokenizer, model = load_pretrained(name, fitted_with)
        return cls(tokenizer, model.to(torch_device(gpu_id)), window)

    @cached_property
    def fingerprint(self) -> str:
        return fingerprint_of(self.model)

    @property
    def cache_name(self) -> str:
        """Encoders of one name give the same vectors."""
        return self.fingerprint

    def encode(self, texts: Sequence[str], ignored: Collection[str] = ()) -> Occurrences:
        """Every word of every text but the ignored ones. Long texts are read window by window."""
        spans, windows = self._plan(texts, ignored)
        offsets = running_total([len(found) for found in spans])
        vectors = np.zeros((offsets[-1], self.width), dtype=np.float16)
        means = np.zeros((len(texts), self.width), dtype=np.float32)
        pieces = np.zeros((len(texts), 1), dtype=np.float32)
        for batch in self._batches(windows):
            for window, states in zip(batch, self.forward([w.pieces for w in batch]), strict=True):
                first = offsets[window.text] + window.first_word
                vectors[first : first + len(window.pooling)] = _pooled(states, window.pooling)
                means[window.text] += states[: len(window.pieces)].sum(axis=0)
                pieces[window.text] += len(window.pieces)
        all_spans = np.concatenate([np.zeros((0, 2), dtype=np.int32), *spans])
        return Occurrences(all_spans, vectors, offsets, means / np.maximum(pieces, 1))

    def batches(self, texts: Sequence[str]) -> list[list[list[int]]]:
        """What `encode` would pass to `forward`."""
        return [[w.pieces for w in batch] for batch in self._batches(self._plan(texts, ())[1])]

    def forward(self, batch: list[list[int]]) -> np.ndarray:
        torch = require("torch", "senses")
        _one_thread_if_forked()
        device = self.model.device
        ids = torch.full((len(batch), max(map(len, batch))), self.tokenizer.pad_token_id or 0)
        mask = torch.zeros_like(ids)
        for row, pieces in enumerate(batch):
            ids[row, : len(pieces)] = torch.tensor(pieces)
            mask[row, : len(pieces)] = 1
        # A pipeline's own transformer may be in half precision, which autocast cannot mix.
        autocast = self.model.dtype == torch.float32 and _has_bfloat16(device.type)
        training = self.model.training
        self.model.eval()
        try:
            with (
                torch.inference_mode(),
                torch.autocast(device.type, torch.bfloat16, enabled=autocast),
            ):
                output = self.model(input_ids=ids.to(device), attention_mask=mask.to(device))
        finally:
            self.model.train(training)
        return output.last_hidden_state.float().cpu().numpy()

    def _plan(
        self, texts: Sequence[str], ignored: Collection[str]
    ) -> tuple[list[np.ndarray], list[_Window]]:
        spans, windows = [], []
        for number, text in enumerate(texts):
            encodable = text.encode(errors="replace").decode()  # Lone surrogates become "?".
            split = self.tokenizer(
                encodable, add_special_tokens=False, return_offsets_mapping=True, verbose=False
            )
            ids = split["input_ids"]
            places = np.array(split["offset_mapping"], dtype=np.int64).reshape(-1, 2)
            found = word_spans(text, ignored)
            first = np.searchsorted(places[:, 1], found[:, 0], side="right")
            last = np.searchsorted(places[:, 0], found[:, 1], side="left")
            kept = first < last  # The tokenizer drops some characters altogether.
            first, last = first[kept], last[kept]
            spans.append(found[kept])
            for start, end in self._cuts(len(ids), first, last):
                low, high = np.searchsorted(first, [start, end])
                pooling = np.stack([first[low:high], np.minimum(last[low:high], end)], axis=1)
                pieces = [*self._opening, *ids[start:end], *self._closing]
                windows.append(_Window(number, pieces, low, pooling - start + len(self._opening)))
        return spans, windows

    def _cuts(self, length: int, first: np.ndarray, last: np.ndarray) -> Iterator[tuple[int, int]]:
        """Windows of about equal length that keep each word's pieces together."""
        start = 0
        while start < length:
            remaining = -(-(length - start) // self.room)
            end = start - (-(length - start) // remaining)
            word = np.searchsorted(first, end) - 1
            if word >= 0 and start < first[word] and last[word] > end:
                end = int(first[word])
            yield start, end
            start = end

    def _batches(self, windows: list[_Window]) -> Iterator[list[_Window]]:
        budget = _BATCH_PIECES.get(self.model.device.type, _BATCH_PIECES["cpu"])
        windows = sorted(windows, key=lambda window: -len(window.pieces))
        at = 0
        while at < len(windows):
            size = max(1, budget // len(windows[at].pieces))
            yield windows[at : at + size]
            at += size


@contextmanager
def encoder_threads(threads: int | None) -> Iterator[None]:
    torch = require("torch", "senses")
    before = torch.get_num_threads()
    torch.set_num_threads(threads or before)
    try:
        yield
    finally:
        torch.set_num_threads(before)


def _one_thread_if_forked() -> None:
    """After a fork, OpenMP waits for threads that are gone."""
    if os.getpid() != _FIRST_PROCESS:
        require("torch", "senses").set_num_threads(1)


@cache
def _has_bfloat16(device: str) -> bool:
    """Only where the hardware has it. Emulated, it is slower than float32."""
    torch = require("torch", "senses")
    if device == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return bool(getattr(torch.cpu, "_is_avx512_bf16_supported", lambda: False)())


def _pooled(states: np.ndarray, ranges: np.ndarray) -> np.ndarray:
    """The sum of each range of rows, at unit length."""
    columns = np.arange(len(states))
    member = (columns >= ranges[:, :1]) & (columns < ranges[:, 1:])
    sums = member.astype(np.float32) @ states
    return sums / np.maximum(np.linalg.norm(sums, axis=1, keepdims=True), 1e-9)
