"""Loading a Hugging Face model, and making sure that it can give vectors to words."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from .._util.progress import log
from ..errors import CapeError, require

_ADVICE = "Choose a text encoder, such as sentence-transformers/all-MiniLM-L6-v2."


def load_pretrained(name: str, fitted_with: str | None = None) -> tuple[Any, Any]:
    """A tokenizer, and the part of a model that reads text, in float32.

    `fitted_with` is the fingerprint that an inventory expects, if one is being served.
    """
    require("torch", "senses")
    transformers = require("transformers", "senses")
    with quietly():
        try:
            whole, report = transformers.AutoModel.from_pretrained(
                name, output_loading_info=True, trust_remote_code=False
            )
            tokenizer = transformers.AutoTokenizer.from_pretrained(
                name, use_fast=True, trust_remote_code=False
            )
        except Exception as error:  # Each architecture and file format has errors of its own.
            raise CapeError(
                f"The encoder {name!r} could not be loaded ({summary(error)}). Give the name of "
                "a Hugging Face text model, or a folder that holds one."
            ) from error
        # Half precision is slow on a CPU, can overflow, and does not mix with autocast.
        model = whole.float()
        # An inventory that was fitted on a decoder's states needs those same states.
        if _has_encoder_and_decoder(whole) and fingerprint_of(whole) != fitted_with:
            model = whole.get_encoder()
        if problem := _missing_part(tokenizer, whole, model, set(report["missing_keys"])):
            raise CapeError(f"The encoder {name!r} {problem}. {_ADVICE}")
        looks_ahead = _try_out(name, model)
    if not looks_ahead and fitted_with is None:
        log.warning(
            "The encoder %r reads left to right, so a word's sense cannot depend on what follows "
            "it. %s",
            name,
            _ADVICE,
        )
    return tokenizer, model


def fingerprint_of(model: Any) -> str:
    """Tells models apart by a sample of their weights, wherever they were loaded from."""
    digest = hashlib.sha256()
    for name, weights in sorted(model.named_parameters()):
        if not name.startswith("pooler"):  # Unused, and random where a model has none saved.
            flat = weights.detach().flatten()
            digest.update(flat[:: len(flat) // 64 + 1].float().cpu().numpy().tobytes())
    return digest.hexdigest()[:16]


def _has_encoder_and_decoder(model: Any) -> bool:
    # A T5 that was saved without its decoder denies having one, but is loaded with a random one.
    return getattr(model.config, "is_encoder_decoder", False) or (
        hasattr(model, "encoder") and hasattr(model, "decoder")
    )


def _missing_part(tokenizer: Any, whole: Any, model: Any, unsaved: set[str]) -> str | None:
    """Transformers makes up an empty tokenizer, or random weights, for what a folder lacks."""
    if len(tokenizer) <= len(tokenizer.all_special_ids) + 1:
        return "has no tokenizer"
    if tokenizer.vocab_size > getattr(model.config, "vocab_size", tokenizer.vocab_size):
        return "has the tokenizer of another model"
    used = {id(weights) for weights in model.parameters()}
    for name, weights in whole.named_parameters():
        if name in unsaved and id(weights) in used and not name.startswith("pooler"):
            return f"has no saved weights for {name}"
    return None


def _try_out(name: str, model: Any) -> bool:
    """Refuse a model that gives no state to each piece. True if a state depends on later pieces."""
    torch = require("torch", "senses")
    ids = torch.tensor([[5, 6, 7, 8, 9, 10, 11, 12], [5, 6, 7, 8, 13, 14, 15, 16]])
    try:
        with torch.no_grad():
            states = model(input_ids=ids, attention_mask=torch.ones_like(ids)).last_hidden_state
        if states.shape != (*ids.shape, model.config.hidden_size):
            raise ValueError(f"its states have the shape {tuple(states.shape)}")
    except Exception as error:  # A model of images or sound fails in whatever way it likes.
        raise CapeError(
            f"The encoder {name!r} is a {type(model).__name__}, which gives no vector for each "
            f"piece of a text ({summary(error)}). {_ADVICE}"
        ) from error
    return not torch.allclose(states[0, :4], states[1, :4], atol=1e-6)


def summary(error: Exception) -> str:
    return str(error).strip().partition("\n")[0] or type(error).__name__


@contextmanager
def quietly() -> Iterator[None]:
    """Transformers would draw a bar, and list the language-model head that goes unused."""
    logging = require("transformers", "senses").logging
    verbosity, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if bars:
            logging.enable_progress_bar()
