"""Each kind of Hugging Face model as a sense encoder: it works, or it is refused clearly."""

import json
import shutil

import numpy as np
import pytest
from support import cli, write_jsonl

from spacy_cape import CapeError
from spacy_cape.senses import encoder as encoder_module
from spacy_cape.senses.encoder import TokenEncoder

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")

TEXT = "the planet and the club need butter"
LAYERS = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
T5 = {"d_model": 16, "d_kv": 8, "d_ff": 16, "num_layers": 1, "num_heads": 2}
SEQ2SEQ = {"d_model": 16, "encoder_layers": 1, "decoder_layers": 1, "pad_token_id": 0}
HEADS = {"encoder_attention_heads": 2, "decoder_attention_heads": 2}
VISION = {**LAYERS, "image_size": 8, "patch_size": 4}


@pytest.fixture
def saved(tiny_encoder, tmp_path):
    """Saves a model of random weights beside the tiny encoder's tokenizer."""
    folder = tmp_path / "encoder"
    size = json.loads((tiny_encoder / "config.json").read_text())["vocab_size"]

    def save(kind, dtype=torch.float32, **config):
        torch.manual_seed(0)
        kind = getattr(transformers, kind)
        model = kind(kind.config_class(**{"vocab_size": size, **config})).to(dtype).eval()
        model.save_pretrained(folder)
        for file in tiny_encoder.glob("tokenizer*"):
            shutil.copy(file, folder)
        return str(folder), model

    return save


def assert_states_of(model, encoder):
    with torch.no_grad():
        ids = encoder.tokenizer(TEXT, return_tensors="pt")["input_ids"]
        first = model(input_ids=ids).last_hidden_state[0, 1].float().numpy()
    found = encoder.encode([TEXT, TEXT * 2]).vectors[0]
    np.testing.assert_allclose(found, first / np.linalg.norm(first), atol=0.03)


@pytest.mark.parametrize("has_bfloat16", [False, True])
@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
def test_half_precision_weights(saved, monkeypatch, dtype, has_bfloat16):
    monkeypatch.setattr(encoder_module, "_has_bfloat16", lambda device: has_bfloat16)
    name, model = saved("BertModel", getattr(torch, dtype), **LAYERS)
    loaded = TokenEncoder.load(name)
    shared = TokenEncoder(loaded.tokenizer, model)
    assert_states_of(model, loaded)
    assert_states_of(model, shared)
    assert loaded.fingerprint == shared.fingerprint
    assert model.dtype == getattr(torch, dtype)


@pytest.mark.parametrize(
    ("kind", "config"), [("T5Model", T5), ("T5EncoderModel", T5), ("BartModel", SEQ2SEQ | HEADS)]
)
def test_an_encoder_decoder_lends_its_encoder(saved, tmp_path, kind, config):
    name, model = saved(kind, **config)
    assert_states_of(model.encoder, TokenEncoder.load(name))
    corpus = write_jsonl(tmp_path / "texts.jsonl", [TEXT] * 12)
    cli("fit-senses", corpus, tmp_path / "out", "--encoder", name)
    assert "planet" in cli("tag", corpus, "--model", tmp_path / "out").stdout


def test_senses_fitted_on_a_decoders_states_keep_them(saved):
    name, model = saved("BartModel", **SEQ2SEQ, **HEADS)
    whole = TokenEncoder(TokenEncoder.load(name).tokenizer, model).fingerprint
    encoder = TokenEncoder.load(name, fitted_with=whole)
    assert encoder.fingerprint == whole
    assert_states_of(model, encoder)


@pytest.mark.parametrize(
    ("kind", "config", "warned"),
    [
        ("GPT2Model", LAYERS, True),
        ("BertModel", LAYERS, False),
        ("XLNetModel", {"d_model": 16, "n_layer": 1, "n_head": 2, "d_inner": 16}, False),
    ],
)
def test_only_a_model_that_reads_one_way_is_warned_of(saved, tmp_path, kind, config, warned):
    name, model = saved(kind, **config)
    corpus = write_jsonl(tmp_path / "texts.jsonl", [TEXT] * 12)
    done = cli("fit-senses", corpus, tmp_path / "out", "--encoder", name)
    assert ("reads left to right" in " ".join(done.stderr.split())) == warned
    assert_states_of(model, TokenEncoder.load(name))


@pytest.mark.parametrize(
    ("kind", "config", "problem"),
    [
        ("ViTModel", VISION, "gives no vector"),
        ("CLIPModel", {"text_config": LAYERS, "vision_config": VISION}, "gives no vector"),
        ("WhisperModel", SEQ2SEQ | HEADS, "gives no vector"),
        ("BertModel", {**LAYERS, "vocab_size": 20}, "tokenizer of another model"),
    ],
)
def test_a_model_that_cannot_read_text_is_refused(saved, kind, config, problem):
    with pytest.raises(CapeError, match=f"{problem}.*Choose a text encoder"):
        TokenEncoder.load(saved(kind, **config)[0])


def test_an_incomplete_folder_is_refused(tiny_encoder, tmp_path):
    folder = shutil.copytree(tiny_encoder, tmp_path / "encoder")
    config = json.loads((folder / "config.json").read_text())
    (folder / "config.json").write_text(json.dumps({**config, "num_hidden_layers": 9}))
    with pytest.raises(CapeError, match="no saved weights for encoder.layer"):
        TokenEncoder.load(str(folder))
    for file in folder.glob("tokenizer*"):
        file.unlink()
    with pytest.raises(CapeError, match="tokenizer"):
        TokenEncoder.load(str(folder))
    (folder / "model.safetensors").write_bytes(b"cut short")
    with pytest.raises(CapeError, match="could not be loaded"):
        TokenEncoder.load(str(folder))
