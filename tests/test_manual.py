"""The README's and the guide's examples run, and print what the pages say."""

import json
import re
import shlex

import pytest
from publish import FIGURES, app, filled_in
from support import BLOCK, COMMAND, ROOT, cli

PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("spacy_cape/models/*/README.md")]


@pytest.mark.parametrize(
    "page",
    [
        "README.md",
        *(
            f"docs/{name}.md"
            for name in (
                "guide",
                "classify",
                "integrations",
                "segmenting",
                "themes",
                "trends",
                "monthly",
                "vectors",
                "tone",
                "languages",
                "encoders",
                "senses",
            )
        ),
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


@pytest.mark.parametrize("page", ["results.md", "papers.md"])
def test_the_tables_of_figures_are_those_of_the_suites(page):
    text, figures = ((ROOT / "docs" / name).read_text("utf8") for name in (page, FIGURES))
    assert text.count("\n| ---") == text.count("<!-- figures: ") > 10
    assert filled_in(text, json.loads(figures)) == text


def test_publishing_replaces_a_table_and_keeps_the_prose(tmp_path):
    table = {"title": "Speed", "note": "", "columns": ["a", "b"], "digits": 1}
    results = {"about": "", "tables": [{**table, "rows": {"ours": [1.25, 2]}}]}
    (tmp_path / "results.json").write_text(json.dumps(results))
    (tmp_path / FIGURES).write_text("{}")
    (page := tmp_path / "page.md").write_text(
        "Intro.\n\n<!-- figures: Speed; b -->\n\n| old |\n\nEnd.\n"
    )
    assert "No report has the table 'Speed'" in cli("--docs", tmp_path, code=1, app=app).stderr
    cli(tmp_path, "--docs", tmp_path, app=app)
    assert page.read_text().endswith("b -->\n\n|  | b |\n| --- | ---: |\n| ours | 2.0 |\n\nEnd.\n")
    results["tables"][0] |= {"columns": ["b", "c"], "rows": {"theirs": [4, 5]}}
    (tmp_path / "results.json").write_text(json.dumps(results))
    cli(tmp_path, "--docs", tmp_path, "--keep-rows", app=app)
    assert "| ours | 2.0 |\n| theirs | 4.0 |" in page.read_text()
