"""Every public class and call shows its keywords, explains them, and has an example that runs."""

import doctest
import inspect
import re
from importlib import import_module
from pathlib import Path
from typing import Protocol

import pytest
import spacy
from support import ROOT

import spacy_cape
import spacy_cape.sklearn

CLASSES = {
    name: getattr(module, name)
    for module in (spacy_cape, spacy_cape.sklearn)
    for name in module.__all__
}


def is_ours(value):
    return callable(value) and (getattr(value, "__module__", None) or "").startswith("spacy_cape")


def public_calls():
    seen = set()
    for owner, kind in CLASSES.items():
        yield owner, kind
        for name, member in inspect.getmembers(kind, is_ours):
            if not name.startswith("_") and member.__doc__ not in seen:
                seen.add(member.__doc__ or name)
                yield f"{owner}.{name}", member
    spacy.blank("xx")  # Loads the entry points.
    yield from ((n, f) for n, f in spacy.registry.factories.get_all().items() if is_ours(f))


CALLS = dict(public_calls())


@pytest.mark.parametrize("name", CALLS)
def test_parameters_are_spelled_out_and_explained(name):
    call, text = CALLS[name], inspect.getdoc(CALLS[name])
    if inspect.isclass(call) and issubclass(call, (Exception, Protocol)):  # Neither is called.
        return
    signature = inspect.signature(call)
    for parameter in signature.parameters.values():
        assert parameter.kind != parameter.VAR_KEYWORD
        if not parameter.name.startswith("_") and parameter.name not in ("self", "nlp", "name"):
            assert re.search(rf"^    {parameter.name}: \S", text, re.M), parameter.name
    if not inspect.isclass(call) and signature.return_annotation is not None:
        assert "Returns:" in text


@pytest.mark.parametrize("name", CALLS)
def test_the_example_runs(name, senses_folder, tiny_encoder, tmp_path, monkeypatch):
    (tmp_path / "assets").symlink_to(ROOT / "assets")
    monkeypatch.chdir(tmp_path)
    text = inspect.getdoc(CALLS[name])
    names = {**CLASSES, "Path": Path, "encoder": str(tiny_encoder)}
    names["senses"] = spacy_cape.Senses.load(senses_folder)
    names["nlp"] = spacy.blank("en") if "nlp" in text else None
    example = doctest.DocTestParser().get_doctest(text, names, name, None, None)
    results = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(example)
    assert results.attempted and not results.failed


def test_the_manual_names_every_keyword():
    manual = "".join(page.read_text("utf8") for page in ROOT.glob("docs/*.md")).replace("-", "_")
    for call in CALLS.values():
        if not inspect.isclass(call):
            for name, parameter in inspect.signature(call).parameters.items():
                assert (
                    parameter.default is parameter.empty
                    or name in ("y", "input_features")
                    or name in manual
                )


@pytest.mark.parametrize("name", ["langchain", "llama_index"])
def test_the_adapters_examples_run(name, monkeypatch):
    monkeypatch.chdir(ROOT)
    module = import_module(f"spacy_cape.integrations.{name}")
    results = doctest.testmod(module, extraglobs={"Path": Path})
    assert results.attempted >= len(module.__all__) and not results.failed
