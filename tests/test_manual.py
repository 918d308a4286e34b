"""The README's and the guide's examples run, and print what the pages say."""

import re
import shlex

import pytest
from support import ROOT, cli

BLOCK = re.compile(r"```(sh|python)\n(.*?)```(?:\n\n```text\n(.*?)```)?", re.DOTALL)
COMMAND = re.compile(r"python -m spacy[ _]cape (.*)")
PAGES = [ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("spacy_cape/models/*/README.md")]


@pytest.mark.parametrize(
    "page",
    [
        "README.md",
        *(f"docs/{name}.md" for name in ("guide", "classify", "integrations", "segmenting")),
    ],
)
def test_examples(page, tiny_encoder, tmp_path, monkeypatch, capsys):
    (tmp_path / "assets").symlink_to(ROOT / "assets")
    monkeypatch.chdir(tmp_path)
    blocks, names = BLOCK.findall((ROOT / page).read_text("utf8")), {}
    assert sum(bool(shown) for _, _, shown in blocks) >= 2
    for language, code, shown in blocks:
        printed = ""
        if language == "python":
            exec(code, names)
            printed = capsys.readouterr().out
        for command in COMMAND.findall(code.replace("\\\n", " ")):
            small = ["--encoder", tiny_encoder] if command.startswith("fit-senses") else []
            printed += cli(*shlex.split(command), *small).stdout
        assert printed == shown or not shown


def test_ci_runs_the_readmes_test_command():
    (command,) = re.findall(r"^python3 .*pytest.*", (ROOT / "README.md").read_text("utf8"), re.M)
    assert command.replace(" && ", "\n") in (ROOT / ".ci/run").read_text()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\(([^):#]*)#?([^):]*)\)", page.read_text("utf8")):
        target = (page.parent / path if path else page).read_text("utf8", errors="replace")
        headings = re.findall(r"^#+ (.*)", target.lower(), re.M)
        assert not anchor or anchor in [heading.replace(" ", "-") for heading in headings]
