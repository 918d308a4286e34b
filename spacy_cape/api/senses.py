"""`Senses`: the senses of a corpus's words, and text tagged with them."""

from pathlib import Path
from typing import Unpack

from .._util.settings import part, settled, spelled_out
from ..corpus.reader import read_documents
from ..corpus.records import Corpus, Reading
from ..corpus.texts import listed_texts
from ..errors import CapeError
from ..senses.encoder import Encoder
from ..senses.inventory import Inventory
from ..senses.settings import DEFAULT_ENCODER, SenseSettings
from ..senses.tagger import Tagger
from ..store.components import Archives, Files
from ..store.folders import SavedPipeline
from ..store.pipelines import blank_pipeline
from .base import Fitted

SENSES_FILE = "senses.safetensors"


class _FitOptions(SenseSettings, Reading):
    pass


class Senses(Fitted):
    """Word senses, written `word$k`. Get them from `Senses.fit` or `Senses.load`.

    Example:
        >>> senses = Senses.fit(Path("assets/sample/texts.csv"), encoder=encoder, min_count=5)
        >>> senses.save("senses")
        >>> Senses.load("senses").fingerprint == senses.fingerprint
        True
    """

    def __init__(self, _inventory: Inventory, _lang: str, _gpu_id: int = -1) -> None:
        self._inventory, self._lang = _inventory, _lang
        self._tagger = Tagger(_inventory, _gpu_id)

    def __repr__(self) -> str:
        return f"<Senses {self.fingerprint}: {len(self.words):,} words with several>"

    @classmethod
    def load(cls, model: str | Path = "default", *, gpu_id: int = -1) -> "Senses":
        """Open saved senses.

        Args:
            model: The folder or name of a pipeline that has `cape_senses`.
            gpu_id: The GPU that the encoder runs on; -1 is the CPU.

        Returns:
            The senses.

        Example:
            >>> senses.save("senses")
            >>> Senses.load("senses").words == senses.words
            True
        """
        pipeline = SavedPipeline.find(model)
        for component in pipeline.made_by("cape_senses"):
            if SENSES_FILE in (files := Files(component.folder)):
                return cls(Inventory.load(files[SENSES_FILE]), pipeline.lang, gpu_id)
        raise CapeError(
            f"{model} holds no senses. Find them with: spacy cape fit-senses CORPUS OUT"
        )

    @classmethod
    @spelled_out
    def fit(
        cls,
        texts: Corpus,
        encoder: str | Path = DEFAULT_ENCODER,
        *,
        lang: str = "en",
        gpu_id: int = -1,
        **settings: Unpack[_FitOptions],
    ) -> "Senses":
        """Find senses by clustering a transformer's vectors. It needs the senses extra.

        Args:
            texts: Texts, or the Path of a file or a folder.
            encoder: A Hugging Face model's name or folder.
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

        chosen = settled(SenseSettings, part(SenseSettings, settings))
        stop_words = blank_pipeline(lang).Defaults.stop_words
        documents = read_documents(texts, part(Reading, settings))
        name = str(Path(encoder).resolve() if Path(encoder).is_dir() else encoder)
        loaded = Encoder.load(name, chosen["window"], gpu_id)
        return cls(fit_senses(documents, loaded, name, stop_words, chosen), lang, gpu_id)

    @property
    def words(self) -> list[str]:
        """The words that have several senses."""
        return list(self._inventory.ambiguous)

    @property
    def fingerprint(self) -> str:
        """Equal fingerprints give equal tags."""
        return self._inventory.fingerprint

    @property
    def lang(self) -> str:
        """The language code of the pipeline that `save` writes."""
        return self._lang

    def tag(self, texts: Corpus) -> list[str]:
        """Write `$k` after each word that has several senses, and change nothing else.

        Args:
            texts: Texts, or the Path of a file or a folder.

        Returns:
            The tagged texts, in order.

        Example:
            >>> senses.tag(["A planet."])
            ['A planet$....']
        """
        return list(self._tagger.stream(listed_texts(texts)))

    def examples(self, word: str) -> dict[str, list[str]]:
        """Show a word's senses in use.

        Args:
            word: The word, in any case.

        Returns:
            Sentences for each sense, the commonest sense first. Empty if the word has only one.

        Example:
            >>> list(senses.examples("Planet"))[:2]
            ['planet$0', 'planet$1']
        """
        return {sense: list(uses) for sense, uses in self._inventory.senses_of(word).items()}

    def _components(self) -> dict[str, Archives]:
        return {"cape_senses": {SENSES_FILE: self._inventory.to_archive()}}


def inventory_of(senses: Senses) -> Inventory:
    """What lies behind `Senses`, for the other classes to build on."""
    return senses._inventory
