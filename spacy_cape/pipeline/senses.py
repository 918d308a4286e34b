"""The `cape_senses` component."""

from collections.abc import Iterable, Iterator
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc, Span, Token

from .._util.workers import shards
from ..api.senses import SENSES_FILE, Senses
from ..errors import CapeError
from ..senses.cache import SHARD_CHARS
from ..senses.encoder import Encoder
from ..senses.inventory import Inventory
from ..store.components import Archives, Files
from ..text.folding import fold
from ..text.senses import Sense
from .component import Component, set_extension
from .memo import forget

# On tagged tokens, `bank$1`. With the text in it, a merged token can tell that it is not its own.
_TAGGED = "cape_tagged"
# On each Doc's first token, the inventory's fingerprint. Token data outlives `Doc.from_docs`.
_TAGGED_BY = "cape_tagged_by"


def sense_text(item: Any) -> str:
    if isinstance(item, Token):
        return str(_sense(item) or item.text)
    if not isinstance(item, Doc | Span):
        return item.text
    text = "".join(sense_text(token) + token.whitespace_ for token in item)
    return text.removesuffix(item[-1].whitespace_) if isinstance(item, Span) and text else text


def tagged_by(doc: Doc) -> str | None:
    return doc[0]._.get(_TAGGED_BY) if len(doc) else None


def _key(token: Token) -> Any:
    """Where spaCy keeps a token's extension. Going through `token._` is much slower."""
    return "._.", _TAGGED, token.idx, None


def _sense(token: Token) -> Sense | None:
    tagged = token.doc.user_data.get(_key(token))
    sense = Sense.parse(tagged) if tagged else None
    return sense if sense and sense.word == token.text else None


def _sense_number(token: Token) -> int | None:
    return sense.number if (sense := _sense(token)) else None


set_extension(_TAGGED, Token, default=None)
set_extension(_TAGGED_BY, Token, default=None)
set_extension("cape_sense", Token, getter=_sense_number)
set_extension("cape_sense_text", Doc, Span, Token, getter=sense_text)


class CapeSenses(Component):
    """Tags a Doc's words with the senses of a `Senses`, which is its `fitted`."""

    def __init__(self, nlp: Language, name: str, set_norm: bool, gpu_id: int) -> None:
        super().__init__(nlp, name)
        self.set_norm, self._gpu_id = set_norm, gpu_id
        self._inventory: Inventory | None = None
        self._encoder: Encoder | None = None

    def __getstate__(self) -> dict[str, Any]:
        return {**super().__getstate__(), "_encoder": None}

    @property
    def inventory(self) -> Inventory:
        if self._inventory is None:
            raise CapeError(
                f"{self.name} has no senses yet. Find them with: python -m spacy cape fit-senses "
                'CORPUS OUT, and then use spacy.load("OUT").'
            )
        return self._inventory

    @property
    def fitted(self) -> Senses:
        return Senses(self.inventory, self.lang, self._gpu_id)

    @property
    def encoder(self) -> Encoder:
        """The pipeline's own transformer, if it has the same weights."""
        if self._encoder is None:
            inventory = self.inventory
            models = (getattr(neighbour, "model", None) for neighbour in self.neighbours(object))
            own = (
                Encoder(model.tokenizer, model.transformer, inventory.window)
                for model in models
                if model is not None and getattr(model, "transformer", None) is not None
            )
            same = (e for e in own if e.fingerprint == inventory.encoder_fingerprint)
            self._encoder = next(same, None) or inventory.load_encoder(self._gpu_id)
        return self._encoder

    def senses(self, word: str) -> dict[str, list[str]]:
        """Example sentences for each of a word's senses. Empty if it has only one."""
        return self.fitted.examples(word)

    def __call__(self, doc: Doc) -> Doc:
        return next(self.pipe([doc]))

    def pipe(self, stream: Iterable[Doc], *, batch_size: int = 128) -> Iterator[Doc]:
        inventory = self.inventory
        ignored = frozenset(inventory.ignored)
        smallest = SHARD_CHARS // batch_size
        for docs in shards(stream, lambda doc: max(5 * len(doc), smallest), SHARD_CHARS):
            texts = [doc.text for doc in docs]
            found = inventory.tags(texts, self.encoder.encode(texts, ignored))
            for doc, tags in zip(docs, found, strict=True):
                self._annotate(doc, {(start, end): sense for start, end, sense in tags})
                yield doc

    def _annotate(self, doc: Doc, senses: dict[tuple[int, int], int]) -> None:
        forget(doc)
        for token in doc:
            sense = senses.get((token.idx, token.idx + len(token)))
            if sense is None:
                doc.user_data.pop(_key(token), None)
                continue
            token._.set(_TAGGED, str(Sense(token.text, sense)))
            if self.set_norm:
                token.norm_ = str(Sense(fold(token.text), sense))
        if len(doc):
            doc[0]._.set(_TAGGED_BY, self.inventory.fingerprint)

    def _archives(self) -> Archives:
        return {SENSES_FILE: self._inventory.to_archive()} if self._inventory else {}

    def _restore(self, files: Files) -> None:
        if SENSES_FILE in files:
            self._inventory, self._encoder = Inventory.load(files[SENSES_FILE]), None
