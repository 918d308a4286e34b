"""E-mail, subtitles and Slack exports. All are model-written."""

import json
import mailbox
import zipfile
from email.message import EmailMessage

import pytest
from reading import texts
from support import about, cli, read_table

from spacy_cape import Index

OWN = "The café’s soup was cold.\n\nFrom now on I shall eat at home."
QUOTES = {
    "Gmail": "\n\nOn Fri, 3 May 2024 at 10:00, Bo <bo@mail.example>\nwrote:\n\n> Well?\n>\n> Bo",
    "German": "\n\nAm 03.05.2024 um 10:00 schrieb Bo:\n> How was it?",
    "Outlook": f"\n\n{'_' * 32}\nFrom: Bo\nSent: 3 May 2024 10:00\n\nHow was it?",
    "older": "\n\n-----Original Message-----\nHow was it?",
}


def message(body, subtype="plain", **options):
    made = EmailMessage()
    made["From"], made["Subject"] = "Zoë Example <zoe@mail.example>", "Re: AW: Déjeuner"
    made["Date"] = "Fri, 03 May 2024 23:30:00 -0700"
    made.set_content(body, subtype, **options)
    return made


@pytest.mark.parametrize("quote", QUOTES)
@pytest.mark.parametrize(
    "options", [{"cte": "base64"}, {"cte": "quoted-printable", "charset": "cp1252"}], ids=str
)
def test_a_message_gives_its_subject_and_own_text(tmp_path, quote, options):
    (made := message(OWN + QUOTES[quote], **options)).add_attachment(b"\0\1", "image", "png")
    (path := tmp_path / "one.eml").write_bytes(bytes(made).replace(b"\n", b"\r\n"))
    assert texts(path)[0] == [f"Déjeuner\n\n{OWN}"]


@pytest.mark.parametrize(
    ("made", "own"),
    [
        (
            message(
                "<p>Cold.</p><div class='gmail_quote'>Bo wrote:<blockquote>How?</blockquote></div>",
                "html",
            ),
            "Cold.",
        ),
        (message("> How?\nCold.\n> And the bread?\nStale."), "Cold.\nStale."),
        (message("> Only passed on."), "Only passed on."),
        (message("It was \ncold.", params={"format": "flowed"}), "It was cold."),
    ],
    ids=["HTML", "between quotes", "forwarded", "flowed"],
)
def test_other_ways_to_reply(tmp_path, made, own):
    (path := tmp_path / "1714.host,S=12").write_bytes(bytes(made))  # as in a Maildir
    assert texts(path)[0] == [f"Déjeuner\n\n{own}"]


def test_a_mailbox_has_dates_and_senders_to_filter_by(slim, tmp_path):
    box = mailbox.mbox(tmp_path / "Inbox")
    for body in (OWN, "Jupiter has moons."):
        box.add(message(body))
    box.close()
    index = Index.build(tmp_path / "Inbox", model=slim)
    hits = index.search("soup", where={"date": "2024-05-03", "sender": "zoe@mail.example"})
    assert [hit.text for hit in hits] == [f"Déjeuner\n\n{OWN}", "Déjeuner\n\nJupiter has moons."]


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_a_line_that_begins_with_from_is_no_new_message(tmp_path, newline):
    body = "Closed.\n\nFrom Monday we open at 10:30 again"
    opening = "From 17@xxx Fri May 03 10:00:00 +0000 2024\nSubject: Hours \n\n"
    (path := tmp_path / "a.mbox").write_text(f"{opening}{body}\n\n" * 2, newline=newline)
    assert texts(path)[0] == [f"Hours\n\n{body}"] * 2


VTT = """WEBVTT
Kind: captions

NOTE It was checked.

a1b2/7-0
00:01.000 --> 00:02.000 align:start
<v Ann>Fish &amp; <i>chips</i></v>

00:02.000 --> 00:03.000
Fish &amp; chips
cost<00:02.500><c> 12</c>

1:00:03.000 --> 1:00:04.000
<v Bo>42
"""
SRT = (
    "1\n00:00:01,000 --> 00:00:02,000\n{\\an8}<i>Fish</i>\nand chips\n\n\n"
    "0:00:02.5 --> 0:00:04,000\n42\n"
)


@pytest.mark.parametrize(
    ("name", "content", "text"),
    [
        ("a.vtt", VTT.encode("utf-8-sig"), "Ann: Fish & chips\ncost 12\n\nBo: 42"),
        ("a.srt", SRT.replace("\n", "\r\n").encode("utf-16"), "Fish and chips\n42"),
        ("a.txt", SRT.encode(), "Fish and chips\n42"),
    ],
    ids=["WebVTT", "SRT", "misnamed"],
)
def test_a_transcript_has_no_numbers_or_times(tmp_path, name, content, text):
    (tmp_path / name).write_bytes(content)
    assert texts(tmp_path / name)[0] == [text]


def test_a_segment_and_a_hit_say_when_they_start(tmp_path):
    lines = [*about("cooking"), *about("astronomy")]
    cues = (f"{n + 1}\n00:{n:02}:00,000 --> 00:{n:02}:59,000\n{t}\n" for n, t in enumerate(lines))
    (path := tmp_path / "talk.srt").write_text("\n".join(cues))
    rows = list(map(json.loads, cli("segment", path, "--n-segments", 2).stdout.splitlines()))
    assert [(row["time"], row["seconds"]) for row in rows] == [("00:00:00", 0), ("00:10:00", 600)]
    cli("index", path, tmp_path / "index", "--no-adapt", "--unit", "line")
    assert Index.load(tmp_path / "index").search(lines[12], 1)[0].seconds == 720
    assert ", at 00:12:00" in cli("search", tmp_path / "index", lines[12], "--no-json").stdout


def test_a_slack_export_gives_its_messages(slim_folder, tmp_path):
    said = ["Ask <@U02> in <#C01|desk> &amp; see <https://a.example/x|the menu>", *about("finance")]
    day = [{"type": "message", "ts": "1714730400.000200", "text": text} for text in said]
    joined = {"type": "message", "subtype": "channel_join", "ts": "1", "text": "<@U01> has joined"}
    files = {"channels": [{"id": "C01", "name": "desk"}], "users": [{"id": "U01", "name": "ann"}]}
    files |= {"integration_logs": [{"change_type": "added"}], "canvases": []}
    files |= {"desk/2024-05-02": [joined], "desk/2024-05-03": [joined, *day]}
    with zipfile.ZipFile(path := tmp_path / "export.zip", "w") as archive:
        for name, value in files.items():
            archive.writestr(f"{name}.json", json.dumps(value))
    assert texts(path)[0] == ["Ask @U02 in #desk & see the menu", *said[1:]]
    cli("themes", path, tmp_path / "out.csv", "--model", slim_folder)
    assert [row["text"] for row in read_table(tmp_path / "out.csv")] == said


def test_a_file_with_no_texts_can_be_skipped(tmp_path):
    (tmp_path / "a.json").write_text('[{"id": 1, "name": "desk"}]')
    (tmp_path / "b.json").write_text('[{"text": "Bread."}]')
    assert texts(tmp_path, text_column="text", skip_bad=True)[0] == ["Bread."]
