"""The `cape_senses` component."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any

from spacy.language import Language
from spacy.matcher import matcher
from spacy.tokens import Doc, Span, Token

from .._util.workers import shards
from ..api.senses import Senses, inventory_of
from ..cape.model.table import Table
from ..errors import check_choice, warn_ignored
from ..senses.cache import SHARD_CHARS
from ..senses.encoder import TokenEncoder
from ..senses.inventory import Inventory
from ..senses.light import Tag
from ..senses.settings import TAGGERS
from ..store.components import Archives, Files
from ..store.inventories import SENSES_FILE, inventory_archives, read_inventory
from ..text.folding import fold
from ..text.senses import Sense
from .component import Component, set_extension
from .hooks import wrap
from .memo import forget

# On tagged tokens, `bank$1`. With the text in it, a merged token can tell that it is not its own.
_TAGGED = "cape_tagged"
_DETAILS = "cape_sense_details"  # on the same tokens: the sense's name and its probability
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


def _key(token: Token, name: str = _TAGGED) -> Any:
    """Where spaCy keeps a token's extension. Going through `token._` is much slower."""
    return "._.", name, token.idx, None


def _sense(token: Token) -> Sense | None:
    tagged = token.doc.user_data.get(_key(token))
    sense = Sense.parse(tagged) if tagged else None
    return sense if sense and sense.word == token.text else None


def _sense_number(token: Token) -> int | None:
    return sense.number if (sense := _sense(token)) else None


def _detail(at: int, token: Token) -> Any:
    details = token.doc.user_data.get(_key(token, _DETAILS))
    return details[at] if details and _sense(token) else None


set_extension(_DETAILS, Token, default=None)
set_extension(_TAGGED, Token, default=None)
set_extension(_TAGGED_BY, Token, default=None)
set_extension("cape_sense", Token, getter=_sense_number)
set_extension("cape_sense_name", Token, getter=partial(_detail, 0))
set_extension("cape_sense_probability", Token, getter=partial(_detail, 1))
set_extension("cape_sense_text", Doc, Span, Token, getter=sense_text)


def _matching_untagged(preprocess: Callable[..., Any]) -> Callable[..., Any]:
    """A Matcher cannot compare a value with the None of an untagged token, but can look for it."""

    def mended(token: Any) -> Any:
        own: Any = token.get("_") if isinstance(token, dict) else None
        plain = [n for n in _MATCHED if isinstance(own, dict) and isinstance(own.get(n), int | str)]
        return token | {"_": own | {n: {"IN": [own[n]]} for n in plain}} if plain else token

    return lambda pattern, *rest: preprocess([mended(token) for token in pattern], *rest)


_MATCHED = ("cape_sense", "cape_sense_name")
wrap(matcher, "_preprocess_pattern", _matching_untagged, 'a pattern needs {"IN": [0]} for sense 0')


class CapeSenses(Component):
    """Tags a Doc's words with the senses of a `Senses`, which is its `fitted`."""

    def __init__(
        self,
        nlp: Language,
        name: str,
        model: str | None,
        tagger: str,
        set_norm: bool,
        gpu_id: int,
        min_probability: float | None = None,
    ) -> None:
        super().__init__(nlp, name, model)
        check_choice("tagger", tagger, TAGGERS)
        self.set_norm, self._tagger, self._gpu_id = set_norm, tagger, gpu_id
        self._min_probability = min_probability
        self._inventory: Inventory | None = None
        self._encoder: TokenEncoder | None = None

    def __getstate__(self) -> dict[str, Any]:
        return {**super().__getstate__(), "_encoder": None}

    @property
    def inventory(self) -> Inventory:
        if self._inventory is None:
            self._use(inventory_of(Senses.load(self._source or "default")))
        assert self._inventory is not None
        return self._inventory

    @property
    def fitted(self) -> Senses:
        return Senses(self.inventory, self.lang, self._gpu_id)

    @property
    def encoder(self) -> TokenEncoder:
        """The pipeline's own transformer, if it has the same weights."""
        if self._encoder is None:
            inventory = self.inventory
            models = (getattr(neighbour, "model", None) for neighbour in self.neighbours(object))
            own = (
                TokenEncoder(model.tokenizer, model.transformer, inventory.window)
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
        smallest = SHARD_CHARS // batch_size
        for docs in shards(stream, lambda doc: max(5 * len(doc), smallest), SHARD_CHARS):
            for doc, tags in zip(docs, self._tags([doc.text for doc in docs]), strict=True):
                self._annotate(doc, {tag[0]: tag for tag in tags})
                yield doc

    def _tags(self, texts: list[str]) -> list[list[Tag]]:
        inventory = self.inventory
        if inventory.light and inventory.tagger == "light":
            return inventory.light_tags(texts)
        return inventory.nearest(texts, self.encoder.encode(texts, frozenset(inventory.ignored)))

    def _annotate(self, doc: Doc, tags: dict[int, Tag]) -> None:
        """`tags` are by their starts."""
        forget(doc)
        retagged, name_of = bool(doc.user_data), self.inventory.name_of
        for token in doc:
            tag = tags.get(token.idx)
            if tag is None or tag[1] - tag[0] != len(token):
                for name in (_TAGGED, _DETAILS) if retagged else ():
                    doc.user_data.pop(_key(token, name), None)
                continue
            sense, probability = tag[2:]
            doc.user_data[_key(token)] = str(Sense(token.text, sense))
            doc.user_data[_key(token, _DETAILS)] = name_of(token.text, sense), probability
            if self.set_norm:
                token.norm_ = str(Sense(fold(token.text), sense))
        if len(doc):
            doc[0]._.set(_TAGGED_BY, self.inventory.fingerprint)

    def _archives(self) -> Archives:
        return inventory_archives(self.inventory)

    def _restore(self, files: Files) -> None:
        if SENSES_FILE in files:
            self._use(read_inventory(files))

    def _use(self, inventory: Inventory) -> None:
        inventory = inventory.tagged_by(self._tagger).at_least(self._min_probability)
        self._inventory, self._encoder = inventory, None
        if self._inventory.tagger == "light" and inventory.light:
            warn_ignored(["gpu_id"] * (self._gpu_id != -1), "the light tagger runs on the CPU")
            if isinstance(table := inventory.light.vectors, Table):
                table.language.see_pipeline(self.lang)
