"""Model-written reviews of a taxi app, put together from parts."""

import csv
import random
from datetime import date, timedelta

SUBJECTS = {
    "fee": (1, "They charged me a cancellation fee {}|An unfair cancellation fee {}, a rip-off"),
    "wait": (2, "Terrible waiting time {}|The waiting time {} was far too long, awful"),
    "rude": (1, "A rude driver {}, horrible|The driver was rude and nasty {}"),
    "kind": (5, "A friendly driver {}, wonderful|The driver was friendly and lovely {}"),
    "clean": (4, "A nice clean car {}|Great, the car was clean and comfortable {}"),
    "praise": (5, "{good} app|Very {good} service|{good}, thanks|{good} and {good}"),
    "blame": (1, "{bad} app|Very {bad} service|{bad} experience|{bad} and {bad}"),
    "seat": (1, "No child seat for my baby {}|The child seat was broken {}, unsafe for a toddler"),
}
USUAL = {"fee": 60, "wait": 60, "rude": 60, "kind": 70, "clean": 70, "praise": 120, "blame": 40}
_WHEN = ["today", "yesterday", "again", "tonight", "twice", "recently", "lately", "earlier", "once"]
_WHERE = [
    "airport",
    "station",
    "office",
    "hotel",
    "school",
    "market",
    "hospital",
    "beach",
    "mall",
    "theatre",
    "park",
]
_GOOD = ["good", "great", "excellent", "nice", "awesome", "amazing", "perfect"]
_BAD = ["bad", "terrible", "horrible", "poor", "awful", "useless"]


def reviews(seed=0, **counts):
    """Rows of a text, its stars, its date among 28 and its subject."""
    draw, rows = random.Random(seed), []
    for subject, count in (USUAL | counts).items():
        stars, forms = SUBJECTS[subject]
        for _ in range(count):
            detail = f"{draw.choice(_WHEN)} at the {draw.choice(_WHERE)}"
            text = draw.choice(forms.split("|"))
            for slot, words in [("{good}", _GOOD), ("{bad}", _BAD)] * 2:
                text = text.replace(slot, draw.choice(words), 1)
            day = date(2024, 11, 1) + timedelta(draw.randrange(28))
            rows.append((text.format(detail), stars, day, subject))
    draw.shuffle(rows)
    return [list(column) for column in zip(*rows, strict=True)]


def write_reviews(path, texts, stars, days, _=None):
    with path.open("w", encoding="utf8", newline="") as file:
        csv.writer(file).writerows(
            [("text", "stars", "date"), *zip(texts, stars, days, strict=True)]
        )
    return path
