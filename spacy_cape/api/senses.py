"""`Senses`: the senses of a corpus's words, and text tagged with them."""

from pathlib import Path
from typing import Unpack

from .._util.resources import Threads
from .._util.settings import changed, part, settled, spelled_out
from ..errors import CapeError, check_choice, warn_ignored
from ..readers.reader import read_documents
from ..readers.records import Corpus, Reading
from ..readers.texts import listed_texts
from ..senses.encoder import TokenEncoder, encoder_threads
from ..senses.int8 import Int8Encoder
from ..senses.inventory import Inventory, SenseEntry
from ..senses.settings import DEFAULT_ENCODER, TAGGERS, SenseSettings
from ..senses.tagger import Tagger
from ..store.components import Archives, Files
from ..store.folders import SavedPipeline
from ..store.inventories import (
    DEFAULT_SENSES,
    SENSES_FILE,
    bundled_inventory,
    inventory_archives,
    read_inventory,
)
from ..store.pipelines import check_language
from ..text.languages import stop_words
from .base import Fitted
from .cape import Model, table_of


class _SenseOptions(SenseSettings, Reading, Threads):
    pass


class Senses(Fitted):
    """Word senses, written `word$k`. Get them from `Senses.fit` or `Senses.load`.

    Example:
        >>> Senses.load().tag(["They fished from the river bank.", "The bank raised its rates."])
        ['They fished from the river... bank$1.', 'The bank$0 raised... its rates....']
    """

    def __init__(self, _inventory: Inventory, _lang: str, _gpu_id: int = -1) -> None:
        self._inventory, self._lang = _inventory, _lang
        self._tagger = Tagger(_inventory, _gpu_id)

    def __repr__(self) -> str:
        return f"<Senses {self.fingerprint}: {len(self.words):,} words with several>"

    @classmethod
    def load(
        cls,
        model: str | Path = "default",
        *,
        tagger: str = "auto",
        min_probability: float | None = None,
        gpu_id: int = -1,
    ) -> "Senses":
        """Open saved senses, or the bundled English ones.

        Args:
            model: The folder or name of a pipeline that has `cape_senses`, the name of
                bundled senses, or default.
            tagger: light, transformer, or auto for the one that they were saved with.
            min_probability: A word is left untagged if its sense is less probable than this.
            gpu_id: The GPU that the transformer runs on; -1 is the CPU.

        Returns:
            The senses.

        Example:
            >>> Senses.load().tagger, Senses.load(tagger="transformer").tagger
            ('light', 'transformer')
        """
        inventory, lang = _saved(model)
        inventory = inventory.tagged_by(tagger).at_least(min_probability)
        if inventory.tagger == "light" and gpu_id != -1:
            warn_ignored(["gpu_id"], "the light tagger runs on the CPU")
        return cls(inventory, lang, gpu_id)

    @classmethod
    @spelled_out
    def fit(
        cls,
        texts: Corpus,
        encoder: str | Path = DEFAULT_ENCODER,
        *,
        seeds: str | Path | None = None,
        model: Model = "en_cape_wiki_2",
        tagger: str = "auto",
        lang: str = "en",
        gpu_id: int = -1,
        **settings: Unpack[_SenseOptions],
    ) -> "Senses":
        """Find senses by clustering a transformer's vectors. It needs the senses extra.

        Args:
            texts: Texts, or the Path of a file or a folder.
            encoder: A Hugging Face model's name or folder.
            seeds: A glossary: a table with a row for each sense, and the columns word, gloss
                and, if you like, name and examples. Only its words get senses.
            model: The CAPE model that the light tagger reads contexts with.
            tagger: Which tags from now on: light or transformer. auto is light with `seeds`, and
                otherwise transformer.
            lang: The texts' language, whose stop words get no senses.
            gpu_id: The GPU that the encoder runs on; -1 is the CPU.
            **settings

        Returns:
            The senses.

        Example:
            >>> texts = Path("assets/sample/texts.csv")
            >>> Senses.fit(texts, encoder=encoder, min_count=5, tau=-1).words
            []
        """
        from ..senses.fitting import fit_senses
        from ..senses.seeded.fitting import fit_seeded
        from ..senses.seeded.glossary import read_glossary

        chosen = settled(_SenseOptions, settings)
        check_choice("tagger", tagger, TAGGERS)
        if chosen["int8"] and gpu_id != -1:
            raise CapeError("int8 runs on the CPU. Leave out either it or gpu_id.")
        check_language(lang)
        table = table_of(model)
        glossary = None if seeds is None else read_glossary(Path(seeds), english=lang == "en")
        if glossary:
            tagger = "light" if tagger == "auto" else tagger
            unused = {"method", "clarity", "sample"} | (
                {"min_count"} if not chosen["words"] else set()
            )
            ignored = [name for name in changed(_SenseOptions, chosen) if name in unused]
            warn_ignored(ignored, "the senses start from seeds")
        documents = read_documents(texts, part(Reading, settings))
        name = str(Path(encoder).resolve() if Path(encoder).is_dir() else encoder)
        if tagger == "light":
            table.language.see_pipeline(lang)
        with encoder_threads(chosen["threads"]):
            kind = Int8Encoder if chosen["int8"] else TokenEncoder
            loaded = kind.load(name, chosen["window"], gpu_id)
            shape = part(SenseSettings, chosen)
            given = loaded, name, table, stop_words(lang), shape
            inventory = (
                fit_seeded(documents, glossary, *given)
                if glossary
                else fit_senses(documents, *given)
            )
        return cls(inventory.tagged_by(tagger), lang, gpu_id)

    @property
    def words(self) -> list[str]:
        """The words that have several senses, and then the plurals that share theirs."""
        return [*self._inventory.ambiguous, *self._inventory.forms]

    @property
    def tagger(self) -> str:
        """Which one `tag` uses: light, or transformer, which needs the senses extra."""
        return self._inventory.tagger

    @property
    def fingerprint(self) -> str:
        """Equal fingerprints give equal tags."""
        return self._inventory.fingerprint

    @property
    def lang(self) -> str:
        """The language code of the pipeline that `save` writes."""
        return self._lang

    def tag(self, texts: Corpus, *, min_probability: float | None = None) -> list[str]:
        """Write `$k` after each word that has several senses, and change nothing else.

        Args:
            texts: Texts, or the Path of a file or a folder.
            min_probability: A word is left untagged if its sense is less probable than this.

        Returns:
            The tagged texts, in order.

        Example:
            >>> Senses.load().tag(["A loan from the bank."])
            ['A loan... from the bank$0.']
        """
        inventory = self._inventory.at_least(min_probability)
        tagger = self._tagger
        if inventory is not self._inventory:
            tagger = Tagger(inventory, tagger.gpu_id)
        return list(tagger.stream(listed_texts(texts)))

    def senses(self, word: str) -> list[SenseEntry]:
        """List a word's senses, with their names.

        Args:
            word: The word or its plural, in any case.

        Returns:
            Its senses by their numbers, the commonest first. Empty if the word has only one.

        Example:
            >>> [sense.name for sense in Senses.load().senses("crane")]
            [...'wading bird...]
        """
        return self._inventory.senses_of(word)

    def examples(self, word: str) -> dict[str, list[str]]:
        """Show a word's senses in use.

        Args:
            word: The word, in any case.

        Returns:
            Sentences for each sense, the commonest sense first. Empty if the word has only one.

        Example:
            >>> list(Senses.load().examples("Bank"))[:2]
            ['bank$0', 'bank$1']
        """
        return {sense.tag: sense.examples for sense in self.senses(word)}

    def _components(self) -> dict[str, Archives]:
        return {"cape_senses": inventory_archives(self._inventory)}


def _saved(model: str | Path) -> tuple[Inventory, str]:
    if model in ("default", DEFAULT_SENSES):
        return bundled_inventory(DEFAULT_SENSES), "en"
    pipeline = SavedPipeline.find(model)
    for component in pipeline.made_by("cape_senses"):
        if SENSES_FILE in (files := Files(component.folder)):
            return read_inventory(files), pipeline.lang
    raise CapeError(f"{model} holds no senses. Find them with: spacy cape fit-senses CORPUS OUT")


def inventory_of(senses: Senses) -> Inventory:
    """What lies behind `Senses`, for the other classes to build on."""
    return senses._inventory
