"""Tiny model-written stand-ins for the public data sets, each in its real layout.

To add a set, write a function that yields `(path, content)` for its files, and name the set in
`@stands_in_for`. Every text is about one of the TOPICS, so a sound suite finds them easy.
"""

import csv
import gzip
import hashlib
import io
import json
import random
import re
import tarfile
import zipfile
from fnmatch import fnmatch
from itertools import cycle, product

from support import SAMPLE

from spacy_cape.evaluate.data.labelled import EVERY_SIB_SET, SIB_SETS

TOPICS = {
    "space": "planet comet orbit telescope galaxy asteroid moon star nebula rocket eclipse crater",
    "food": "butter flour onion garlic sauce oven soup pepper dough cheese recipe roast",
    "sport": "goal referee striker league stadium coach penalty match team keeper season trophy",
    "money": "loan interest bond investor profit tax inflation credit debt market shares budget",
    "music": "guitar melody chord piano singer album rhythm violin concert choir drummer song",
    "health": "doctor fever vaccine surgery patient nurse infection clinic therapy drug pain lung",
}
NAMES = list(TOPICS)
CLASSES = NAMES[:4]
TEXTS_A_CLASS = 20
VERDICTS = {"positive": "It was great!", "negative": "It was awful!"}
_WRITERS = {}


class Author(random.Random):
    def sentence(self, topic):
        words = self.sample(TOPICS[topic].split(), 5)
        return "The {} and the {} were near a {} with some {} or {}.".format(*words)

    def sentences(self, topic, count):
        return [self.sentence(topic) for _ in range(count)]

    def text(self, topic, sentences=2):
        return " ".join(self.sentences(topic, sentences))

    def labelled(self):
        """A number, a class and a text, with the classes taking turns."""
        return [(n, topic, self.text(topic)) for n, topic in enumerate(CLASSES * TEXTS_A_CLASS)]

    def sections(self, count=4):
        """Each section's topic and sentences."""
        return [(topic, self.sentences(topic, 8)) for topic in self.sample(NAMES, count)]


def stands_in_for(pattern):
    return lambda writer: _WRITERS.setdefault(pattern, writer)


def write_archive(name, source, folder):
    """Write a set's archive, as SPACY_CAPE_DATA holds them, and return its digest."""
    writers = [writer for pattern, writer in _WRITERS.items() if fnmatch(name, pattern)]
    assert writers, f"{name} has no stand-in. Add one to {__file__}."
    listing = []
    with tarfile.open(folder / f"{source.archive or name}.tar.xz", "w:xz", preset=0) as archive:
        for path, content in sorted(writers[0](Author(name), name)):
            assert source.wants(path), f"{path} is not in the layout of {name}."
            data = content.encode() if isinstance(content, str) else content
            member = tarfile.TarInfo(path)
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
            if re.fullmatch(source.pattern, path):
                listing.append(f"{hashlib.sha256(data).hexdigest()}  {path}\n")
    return hashlib.sha256("".join(listing).encode()).hexdigest()


def lines(items):
    return "".join(f"{item}\n" for item in items)


@stands_in_for("wiki-*")
def wikipedia(author, name):
    paths = {"2015": "text/AD/wiki_00", "2014": "data/AA/wiki_00"}
    paths |= {"dev": "text/AA/wiki_00", "test": "text/AA/wiki_10"}
    part, body = name.rpartition("-")[2], []
    for number in range(12):
        body += [f'<doc id="{number}" url="" title="Page {number}">', f"Page {number}", ""]
        body.append(author.text(NAMES[number % len(NAMES)], 3))
        for topic, sentences in author.sections(5):
            body += [f"{topic.title()}.", " ".join(sentences[:4]), " ".join(sentences[4:])]
        body += ["Notes.", "It is short. It ends here. No more is known of it.", "</doc>"]
    yield paths.get(part, f"Data/Dataset1/{part.upper()}/wiki_00"), lines(body)


@stands_in_for("book-*")
def book(author, name):
    topic = author.choice(NAMES)
    body = "\n\n".join(author.text(topic, 4) for _ in range(5))
    text = f"Title\n*** START OF THE BOOK ***\n{body}\n*** END OF THE BOOK ***\nLicence\n"
    yield f"{name.removeprefix('book-')}.txt", text.replace("\n", "\r\n")


@stands_in_for("agnews-test")
def news_test(author, name):
    rows = (
        f'"{CLASSES.index(c) + 1}","{author.text(c, 1)}","{t}"' for _, c, t in author.labelled()
    )
    yield "data/ag_news_csv/test.csv", lines(rows)


@stands_in_for("agnews-train")
def news_train(author, name):
    rows = ({"_id": CLASSES.index(topic), "text": text} for _, topic, text in author.labelled())
    yield "data/agnews/dev.json", lines(map(json.dumps, rows))


@stands_in_for("20ng")
def newsgroups(author, name):
    for part in ("train", "test"):
        for number, topic, text in author.labelled():
            message = f"From: Zoë\nSubject: Re\n\n{text}\n".encode("latin-1")
            yield f"data/20ng/20news-bydate-{part}/rec.{topic}/{number}", message


@stands_in_for("amazon")
def amazon(author, name):
    review = "<review>\n<review_text>\n{}\n</review_text>\n</review>"
    for topic in CLASSES:
        for mood in ("positive", "negative"):
            reviews = (review.format(author.text(topic)) for _ in range(TEXTS_A_CLASS // 2))
            yield f"other_datasets/amazon/sorted_data_acl/{topic}/{mood}.review", lines(reviews)


@stands_in_for("bbcsport")
def bbcsport(author, name):
    for number, topic, text in author.labelled():
        yield f"other_datasets/bbcsport/bbcsport/{topic}/{number:03}.txt", text


@stands_in_for("classic")
def classic(author, name):
    collections = dict(zip(CLASSES, ["cacm", "cisi", "cran", "med"], strict=True))
    for number, topic, text in author.labelled():
        yield f"other_datasets/classic/classic/{collections[topic]}.{number:06}", text


@stands_in_for("twitter")
def twitter(author, name):
    rows = (f'"{topic}"\t{text}' for _, topic, text in author.labelled())
    yield "other_datasets/twitter/all_twitter_by_line.txt", lines(rows)


@stands_in_for("recipe")
def recipe(author, name):
    rows = [{"id": n, "cuisine": c, "ingredients": t.split()} for n, c, t in author.labelled()]
    yield "train.json.zip", zipped("train.json", json.dumps(rows))


def scored_pairs(author):
    """Pairs of one topic score 5, and the others 0."""
    topics = [(topic, NAMES[n - apart]) for n, topic in enumerate(NAMES) for apart in (0, 1)]
    return [(author.sentence(a), author.sentence(b), 5.0 * (a == b)) for a, b in topics]


@stands_in_for("sts")
def sts(author, name):
    for year in range(12, 17):
        folder = f"STS/SentEval/data/senteval_data/STS/STS{year}-en-test/test-gs"
        pairs = [("Nobody scored", "this pair.", ""), *scored_pairs(author)]
        yield f"{folder}/STS.input.news.txt", lines(f"{a}\t{b}" for a, b, _ in pairs)
        yield f"{folder}/STS.gs.news.txt", lines(score for *_, score in pairs)


@stands_in_for("stsb")
def sts_benchmark(author, name):
    for part in ("train", "dev", "test"):
        rows = (f"main\tnews\t2017\t1\t{s}\t{a}\t{b}" for a, b, s in scored_pairs(author))
        yield f"STS/sts-{part}.csv", lines(rows)


@stands_in_for("coarsewsd")
def ambiguous_words(author, name):
    for word in ("apple", "arm", "bank", "bass", "bow", "chair", "club", "crane", "deck", "digit"):
        for part in ("train", "test"):
            senses = [0, 1] * 5
            topics = ("sport", "music") if word == "club" else NAMES
            rows = (f"1\tthe {word} , {author.sentence(topics[s]).lower()}" for s in senses)
            yield f"data/CoarseWSD-20/{word}/{part}.data.txt", lines(rows)
            yield f"data/CoarseWSD-20/{word}/{part}.gold.txt", lines(senses)


def ruled(author):
    rule = "=" * 10 + "\n"
    return rule + "".join(lines(sentences) + rule for _, sentences in author.sections())


@stands_in_for("choi")
def choi(author, name):
    for number in range(3):
        yield f"data/choi/1/3-11/{number}.ref", ruled(author)


@stands_in_for("clinical")
def clinical(author, name):
    for number in range(3):
        yield f"data/books/clinical/{number:03}.ref", ruled(author)


@stands_in_for("wiki50")
def wiki50(author, name):
    for number in range(3):
        body = ["========,1,preface.", author.sentence("space")]
        for topic, sentences in author.sections():
            body += [f"========,2,{topic}.", *sentences, "========,3,More.", "***LIST***."]
        yield f"data/wiki_test_50/data/data/{number}", lines(body)


@stands_in_for("qmsum")
@stands_in_for("icsi")
def meetings(author, name):
    kinds = ("Academic",) if name == "icsi" else ("Committee", "Product")
    for kind, part in product(kinds, ("train", "val") + ("test",) * (name == "qmsum")):
        sections = author.sections()
        turns = [{"speaker": "A", "content": turn} for _, said in sections for turn in said]
        topics = [
            {"topic": topic, "relevant_text_span": [[str(8 * n), str(8 * n + 7)]]}
            for n, (topic, _) in enumerate(sections)
        ]
        meeting = {"topic_list": topics, "meeting_transcripts": turns}
        yield f"data/{kind}/{part}/Bro001.json", json.dumps(meeting)


@stands_in_for("wordnet")
def wordnet(author, name):
    """JSON is YAML too."""

    def senses(*keys):
        return {"sense": [{"synset": key} for key in keys]}

    def synset(part, members, gloss, **links):
        return {"partOfSpeech": part, "members": members, "definition": [gloss], **links}

    mouse = {"n": {"form": ["mice"], **senses("1", "2")}, "v": senses("3")}
    entries = {"mouse": mouse, "mice": {"n": senses("1")}, "hunt": {"v": senses("3")}}
    example = [{"text": "a mouse ate it", "source": "a fable"}]
    nouns = {
        "0": synset("n", ["rodent"], "an animal that gnaws"),
        "1": synset("n", ["mouse"], "a small animal", hypernym=["0"], example=example),
        "2": synset("n", ["mouse"], "a pointing device"),
    }
    yield "src/yaml/entries-m.yaml", json.dumps(entries)
    yield "src/yaml/noun.animal.yaml", json.dumps(nouns)
    yield "src/yaml/verb.motion.yaml", json.dumps({"3": synset("v", ["mouse", "hunt"], "to chase")})


def spoken(author):
    return [sentence for _, sentences in author.sections() for sentence in sentences]


@stands_in_for("dialseg711")
def dialogues(author, name):
    rows = [{"utterances": spoken(author), "segments": [8] * 4} for _ in range(103)]
    yield "data/eval/dialseg_711.json", json.dumps(rows)


@stands_in_for("avlectures")
def lectures(author, name):
    rows = ({"text": spoken(author), "labels": ([0] * 7 + [1]) * 4} for _ in range(15))
    yield "mmvts/data/avlecture/dev.jsonl", lines(map(json.dumps, rows))


@stands_in_for("concept")
def concepts(author, name):
    for path in (SAMPLE / "concepts").iterdir():
        yield f"concept-project-mapping-dataset/{path.name}", path.read_bytes()


def csv_text(rows, **dialect):
    csv.writer(out := io.StringIO(), **dialect).writerows(rows)
    return out.getvalue()


def zipped(name, text):
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        archive.writestr(name, text)
    return data.getvalue()


@stands_in_for("banking77")
def banking(author, name):
    for part in ("train", "test"):
        rows = [(text, topic) for _, topic, text in author.labelled()]
        yield f"banking_data/{part}.csv", csv_text([("text", "category"), *rows])


@stands_in_for("clinc150")
def clinc(author, name):
    parts = {part: [(t, c) for _, c, t in author.labelled()] for part in ("train", "test")}
    yield "data/data_full.json", json.dumps({**parts, "oos_test": [("what now", "oos")]})


@stands_in_for("cr-trec")
def reviews_and_questions(author, name):
    rows = author.labelled()
    yield "data/custrev.all", lines(f"{CLASSES.index(topic) % 2} {text}" for _, topic, text in rows)
    for part in ("train", "test"):
        questions = (f"{topic}:other {text}" for _, topic, text in author.labelled())
        yield f"data/raw/TREC.{part}", lines(questions)


@stands_in_for("airline")
def airline(author, name):
    reasons = ("Late Flight", "Lost Luggage", "Cancelled Flight", "Customer Service Issue")
    handles = [f"@{'_'.join(TOPICS[topic].split() * 2)}" for topic in ("music", "health")] + ["@a"]
    rows = [
        ([*VERDICTS][n % 2], reasons[n % 4], handles[n % 3], f"{handles[n % 3]} {text}")
        for n, _, text in author.labelled()
    ]
    yield (
        "Tweets.csv",
        csv_text([("airline_sentiment", "negativereason", "airline", "text"), *rows]),
    )


@stands_in_for("crisislex")
def crises(author, name):
    for event, topic in enumerate(CLASSES):
        days = (20 * event + number % 10 for number in range(60))
        rows = [(day * 86_400_000 << 22, author.text(topic)) for day in days]
        if event == 0:  # Talk that goes on all the time.
            rows += [(day % 70 * 86_400_000 << 22, author.text("music")) for day in range(210)]
        file = f"data/CrisisLexT26/{topic}/{topic}-tweets_labeled.csv"
        yield file, csv_text([("Tweet ID", " Tweet Text"), *rows])


@stands_in_for("nyt")
def headlines(author, name):
    rows = [("Title", "Topic.Code"), *((t, CLASSES.index(c)) for _, c, t in author.labelled())]
    yield "data/NYTimes.csv.gz", gzip.compress(csv_text(rows, delimiter=";").encode())


@stands_in_for("amazon-categories")
def categories(author, name):
    yield "data/kaggle_data/test.csv", csv_text([("Title", "Cat1", "Text"), *author.labelled()])


@stands_in_for("curekart")
def shop(author, name):
    for part, strays in {"train": 0, "test": 40}.items():
        rows = [(text, topic) for _, topic, text in author.labelled()]
        rows += [(author.text("health"), "NO_NODES_DETECTED") for _ in range(strays)]
        yield f"dataset/v1/{part}/curekart_{part}.csv", csv_text([("sentence", "label"), *rows])


def coded(author, count=60):
    """Texts on one topic or two, with those."""
    lists = [author.sample(CLASSES, 1 + number % 2) for number in range(count)]
    return [(" ".join(map(author.sentence, topics)), topics) for topics in lists]


def tagged(template, items):
    return "".join(map(template.format, items))


@stands_in_for("restaurants")
def restaurants(author, name):
    for part in ("Train", "Test_Gold"):
        marked = (
            f"<text>{text}</text>"
            + f'<aspectTerm from="0" to="{text.index(" ")}"/>'
            + tagged('<aspectCategory category="{}"/>', topics)
            for text, topics in coded(author)
        )
        body = tagged("<sentence>{}</sentence>", marked)
        yield f"data/semeval2014/Restaurants_{part}.xml", f"<sentences>{body}</sentences>"


@stands_in_for("m-absa")
def opinions(author, name):
    categories = dict(zip(CLASSES, ["Price", "Camera", "Screen", "Signal"], strict=False))
    for part, domain in product(
        ("train", "dev", "test"), ("phone/en", "hotel/en", "laptop/en", "laptop/de")
    ):
        author.seed(part)  # The languages say the same, line for line.
        rows = [
            (f"{t} {verdict}", [["it", f"{categories[c]}#General", polarity] for c in own])
            for (t, own), (polarity, verdict) in zip(coded(author), cycle(VERDICTS.items()))
        ]
        yield f"data/{domain}/{part}.txt", "".join(f"{text}####{own}\n" for text, own in rows)


@stands_in_for("uber")
def rides(author, name):
    verdicts = [(VERDICTS["positive"], 5), (VERDICTS["negative"], 1), ("It was a ride.", 3)]
    days = [f"{day:02}-{month}-2024 10:00" for month in (11, 12) for day in range(1, 9)]
    words = [
        "uber",
        "taxi",
        "cab",
        "app",
        "car",
        "today",
        "again",
        "driver",
        "airport",
        "night",
        "trip",
        "fare",
    ]
    rows = [
        (f"{text} {' '.join(author.sample(words, 2))}", stars, day)
        for text, stars in verdicts
        for day in days * 8
    ]
    yield "uber_reviews_without_reviewid.csv", csv_text([("content", "score", "at"), *rows])


@stands_in_for("sgd")
def assistant(author, name):
    turns = [{"speaker": "USER", "utterance": text} for *_, text in author.labelled()]
    yield "train/dialogues_001.json", json.dumps([{"turns": turns}])


@stands_in_for("multidogo")
def desks(author, name):
    rows = [("turnNumber", "intent", "utterance"), *author.labelled()]
    folder = "data/paper_splits/splits_annotated_at_turn_level"
    yield f"{folder}/media/train.tsv", csv_text(rows, delimiter="\t")


@stands_in_for("queries")
def queries(author, name):
    yield "train.tsv", lines(f"What is a {word} ?\t1.0" for word in TOPICS["space"].split())


@stands_in_for("nq-open")
def natural_questions(author, name):
    rows = ({"question": f"who made the first {word}"} for word in TOPICS["food"].split())
    yield "nq_open/NQ-open.dev.jsonl", lines(map(json.dumps, rows))


@stands_in_for("nlupp-banking")
def requests(author, name):
    for fold in range(3):
        rows = [{"text": text, "intents": topics} for text, topics in coded(author, 30)]
        yield f"nlupp/data/banking/fold{fold}.json", json.dumps([*rows, {"text": "Hello."}])


@stands_in_for("reuters")
def reuters(author, name):
    story = (
        '<REUTERS TOPICS="YES" LEWISSPLIT="{}"><DATE>{}-OCT-1987 10:00</DATE>'
        "<TOPICS>{}</TOPICS><TEXT>{}</TEXT></REUTERS>"
    )
    rows = [(part, *row) for part in ("TRAIN", "TEST") for row in coded(author)]
    rows = [(part, 10 + n % 10, *row) for n, (part, *row) in enumerate(rows)]
    rows += [("NOT-USED", 19, f"Stocks {author.text('health', 1)} stocks", []) for _ in range(20)]
    stories = (story.format(p, day, tagged("<D>{}</D>", own), text) for p, day, text, own in rows)
    yield "sgm-data/reut2-000.sgm", lines(stories)


@stands_in_for("goemotions")
def emotions(author, name):
    yield "data/original/labels.txt", lines(CLASSES)
    for part in ("train", "test"):
        rows = ((t, ",".join(str(CLASSES.index(c)) for c in own), "id") for t, own in coded(author))
        yield f"data/original/{part}.tsv", lines(map("\t".join, rows))


@stands_in_for("sdg")
def goals(author, name):
    yield "README.md", lines(f"| SDG {n}: {topic} | 1 |" for n, topic in enumerate(CLASSES))
    rows = [(text, n // 20, n // 20 == n % 4) for n, _, text in author.labelled()]
    yield "benchmark.csv", csv_text([("text", "sdg", "label"), *rows])


@stands_in_for("argkp")
def key_points(author, name):
    rows = author.labelled()
    tables = {
        "arguments": [("arg_id", "topic", "argument"), *rows],
        "key_points": [("key_point_id", "key_point"), *((c, author.sentence(c)) for c in CLASSES)],
        "labels": [("arg_id", "key_point_id", "label")]
        + [(n, point, int(point == topic)) for n, topic, _ in rows for point in CLASSES],
    }
    for kind, table in tables.items():
        yield f"test_data/{kind}_test.csv", csv_text(table)


@stands_in_for("github-issues")
def issues(author, name):
    yield "data/issues_train.csv", csv_text([("number", "title", "body"), *author.labelled()])


@stands_in_for("sib200*")
def sib(author, name):
    more = (f"{code}_Latn" for code in EVERY_SIB_SET.values() if code not in SIB_SETS.values())
    for language in SIB_SETS.values() if name == "sib200" else more:
        for part in ("train", "test"):
            rows = [("index_id", "category", "text"), *author.labelled()]
            yield f"data/annotated/{language}/{part}.tsv", csv_text(rows, delimiter="\t")


@stands_in_for("10kgnad")
def german_news(author, name):
    rows = [(topic, f"{text} It's; so.") for _, topic, text in author.labelled()]
    yield "test.csv", csv_text(rows, delimiter=";", quotechar="'")


def smart(texts):
    return "".join(f".I {n}\n.T\n{t}\n.A\nNobody\n.W\n{t}\n" for n, t in enumerate(texts, 1))


def collection(author):
    """Documents, a query for each class, and the pairs of their numbers that share it."""
    rows, queries = author.labelled(), [author.sentence(topic) for topic in CLASSES]
    pairs = [(CLASSES.index(topic) + 1, n + 1) for n, topic, _ in rows]
    return [text for *_, text in rows], queries, pairs


@stands_in_for("cranfield")
def cranfield(author, name):
    documents, queries, pairs = collection(author)
    members = {"cran.all.1400": smart(documents), "cran.qry": smart(queries).replace(".I ", ".I 9")}
    members["cranqrel"] = lines([*(f"{q} {d} 2 " for q, d in pairs), "1 2 -1"])
    with tarfile.open(fileobj=(data := io.BytesIO()), mode="w:gz") as archive:
        for path, text in members.items():
            member = tarfile.TarInfo(path)
            member.size = len(text)
            archive.addfile(member, io.BytesIO(text.encode()))
    yield "cran/cran.tar.gz", data.getvalue()


@stands_in_for("c[ia][sc][im]")
def smart_set(author, name):
    documents, queries, pairs = collection(author)
    paths = {"cisi": "CISI.ALL CISI.QRY CISI.REL", "cacm": "cacm.all query.text qrels.text"}
    contents = smart(documents), smart(queries), lines(f"{q} {d} 0 0.0" for q, d in pairs)
    yield from zip(paths[name].split(), contents, strict=True)


@stands_in_for("[sx]quad*")
def questions(author, name):
    asked = [
        {"context": author.text(t, 4), "qas": [{"question": author.sentence(t)}]} for t in NAMES
    ]
    text = json.dumps({"data": [{"title": "A_page", "paragraphs": asked}]})
    if name == "squad":
        yield "data/dev-v1.1.json.zip", zipped("dev-v1.1.json", text)
    else:
        languages = ("de", "es", "ru", "zh") if name == "xquad" else ("en", "tr", "hi")
        yield from ((f"xquad.{lang}.json", text) for lang in languages)


@stands_in_for("scifact-*")
def scifact(author, name):
    documents, queries, pairs = collection(author)
    if name == "scifact-corpus":
        rows = [(n, "A title", f"[{t!r}\n {t!r}]") for n, t in enumerate(documents, 1)]
        table = csv_text([("doc_id", "title", "abstract"), *rows])
        yield "data/scifact.zip", zipped("corpus_train.csv", table)
    else:
        topics = lines(f"{n}\t{query}" for n, query in enumerate(queries, 1))
        yield "topics/topics.beir-v1.0.0-scifact.test.tsv.gz", gzip.compress(topics.encode())
        yield "qrels/qrels.beir-v1.0.0-scifact.test.txt", lines(f"{q} 0 {d} 1" for q, d in pairs)
