"""From a word's uses to a few senses: cluster them, match the clusters to seeds, and merge."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage

from ..._util.vectors import mean_cosine, unit_rows
from .evidence import SenseEvidence
from .glossary import Seed
from .tuning import SeededTuning

NAME = -1  # in place of a seed, for uses as a name. Each other new sense has a lower number.
_NAME_CAPITALS = 0.7
_SOUGHT_VOTE = 0.25  # Uses that were sought for a seed say little of how common it is.
_FEWEST_USES = 3


class Group(NamedTuple):
    """A sense in the making."""

    uses: list[int]
    votes: dict[int, float]  # for the seeds whose uses these are

    @property
    def seeds(self) -> list[int]:
        return [seed for seed in self.votes if seed >= 0]

    @property
    def lead(self) -> int:
        return max(self.votes, key=self.votes.__getitem__)

    def is_common(self, seeds: Sequence[Seed]) -> bool:
        """By the glossary, whatever its share of the corpus."""
        return any(not seeds[seed].rare for seed in self.seeds)

    def share(self, evidence: SenseEvidence) -> float:
        return float(evidence.at_random[self.uses].sum() / max(evidence.at_random.sum(), 1))

    def gloss_topic(self, evidence: SenseEvidence) -> np.ndarray:
        weights = np.sqrt([self.votes[seed] for seed in self.seeds], dtype=np.float32)
        return unit_rows(weights @ evidence.seed_topics[self.seeds])

    def topic(self, evidence: SenseEvidence) -> np.ndarray:
        used = unit_rows(evidence.uses.topics[self.uses].sum(axis=0))
        trust = len(self.uses) / (len(self.uses) + _FEWEST_USES)
        return unit_rows(trust * used + 0.7 * self.gloss_topic(evidence))

    def coherence(self, evidence: SenseEvidence) -> float:
        """How alike the topics of its uses are. One use shows no topic."""
        topics = evidence.uses.topics[self.uses]
        return float(mean_cosine(topics.sum(axis=0), len(topics))) if len(topics) > 1 else 0

    def centre(self, evidence: SenseEvidence) -> np.ndarray:
        """In the transformer's terms. Where there are no uses, the glossary's texts stand in."""
        if self.uses:
            return unit_rows(evidence.vectors[self.uses].sum(axis=0))
        return unit_rows(evidence.glosses[self.lead] + evidence.examples[self.lead])


def sense_groups(
    seeds: Sequence[Seed], evidence: SenseEvidence, tau: float, tuning: SeededTuning
) -> list[Group]:
    """The commonest first."""
    rare = np.array([seed.rare for seed in seeds])
    groups = _merged(_matched(rare, evidence, tau, tuning), evidence, tau, tuning)
    groups = [group for group in groups if _is_attested(group, seeds, evidence, tuning)]
    for seed in np.flatnonzero(~rare).tolist():
        nearest = max((g.topic(evidence) @ evidence.seed_topics[seed] for g in groups), default=0)
        if nearest < tuning.stand_in_cosine and not any(seed in g.votes for g in groups):
            groups.append(Group([], {seed: 1}))

    def worth(group: Group) -> float:
        common = tuning.least_share * group.is_common(seeds)
        return group.share(evidence) + common + tuning.fit_worth * _support(group, evidence)

    kept = sorted(groups, key=worth, reverse=True)[: tuning.most_senses]
    return sorted(kept, key=lambda group: group.share(evidence), reverse=True)


def _matched(
    rare: np.ndarray, evidence: SenseEvidence, tau: float, tuning: SeededTuning
) -> list[Group]:
    """The transformer's clusters, each under the seed that fits it, or under none."""
    if len(evidence.vectors) < 2:
        return []
    tree = linkage(evidence.vectors, "average", "cosine")
    clusters = fcluster(tree, tuning.cluster_width * (1 - tau), "distance")
    capitals, shown = evidence.uses.capitals, evidence.examples.any(axis=1)
    found: dict[int, list[int]] = defaultdict(list)
    for cluster in np.unique(clusters).tolist():
        uses = np.flatnonzero(clusters == cluster)
        each = evidence.uses.topics[uses] @ evidence.seed_topics.T
        centre = evidence.vectors[uses].mean(axis=0)
        alike = evidence.examples @ centre
        alike = tuning.example_weight * shown * (alike - alike.sum() / max(shown.sum(), 1))
        alike += tuning.gloss_vector_weight * evidence.glosses @ centre
        fits = each.mean(axis=0)
        seed = int((fits + alike - tuning.rare_handicap * rare).argmax())
        owners = _owners(each, evidence.vectors[uses], seed, tuning)
        for other in np.unique(owners[owners != seed]).tolist():
            found[other] += uses[owners == other].tolist()
        uses = uses[owners == seed]
        if capitals[uses].mean() > _NAME_CAPITALS and fits[seed] < tuning.least_name_fit:
            found[NAME] += uses.tolist()
        elif fits[seed] < tuning.least_fit:
            found[NAME - cluster] += uses.tolist()
        elif len(uses) > 1 or fits[seed] >= tuning.lone_fit:
            found[seed] += uses.tolist()
    votes = _SOUGHT_VOTE + evidence.at_random
    return [
        Group(uses, {seed: float(votes[uses].sum()) * (2 if seed >= 0 and not rare[seed] else 1)})
        for seed, uses in found.items()
    ]


def _owners(fits: np.ndarray, vectors: np.ndarray, seed: int, tuning: SeededTuning) -> np.ndarray:
    """The seed of each of a cluster's uses, since a rare sense can lie inside a common one.

    Uses that fit another seed much better go to it, if the transformer sets them apart too.
    """
    best, owners = fits.argmax(axis=1), np.full(len(fits), seed)
    strays = fits.max(axis=1) > np.maximum(fits[:, seed] + tuning.stray_lead, tuning.lone_fit)
    for other in np.unique(best[strays]):
        leaving = strays & (best == other)
        if leaving.sum() > 1 and not strays.all():
            own = vectors[leaving]
            across = own.mean(axis=0) @ vectors[~strays].mean(axis=0)
            if mean_cosine(own.sum(axis=0), len(own)) > across + tuning.stray_gap:
                owners[leaving] = other
    return owners


def _merged(
    groups: list[Group], evidence: SenseEvidence, tau: float, tuning: SeededTuning
) -> list[Group]:
    """By average linkage, since the centre of a mixed group would lie near to everything."""
    if len(groups) < 2:
        return groups
    sums = np.array([evidence.vectors[group.uses].sum(axis=0) for group in groups])
    sizes = np.array([len(group.uses) for group in groups], dtype=float)
    # A few uses make a noisy centre. These lengths leave that noise out.
    usual = 1 - tuning.cluster_width * (1 - tau)
    within = (np.square(sums).sum(axis=1) - sizes + 2 * usual) / (sizes * (sizes - 1) + 2)
    centres = sums / (sizes * np.sqrt(within.clip(1e-3)))[:, None]
    topics = np.array([group.topic(evidence) for group in groups])
    alike = centres @ centres.T + tuning.topic_weight * topics @ topics.T
    np.fill_diagonal(alike, -np.inf)
    left = dict(enumerate(groups))
    while alike.max() >= tau + tuning.merge_margin:
        kept, gone = divmod(int(alike.argmax()), len(alike))
        first, second = left[kept], left.pop(gone)
        left[kept] = Group(
            first.uses + second.uses, dict(Counter(first.votes) + Counter(second.votes))
        )
        pair = [kept, gone]
        alike[kept] = alike[:, kept] = np.average(alike[pair], axis=0, weights=sizes[pair])
        alike[gone] = alike[:, gone] = -np.inf
        sizes[kept] += sizes[gone]
    return list(left.values())


def _is_attested(
    group: Group, seeds: Sequence[Seed], evidence: SenseEvidence, tuning: SeededTuning
) -> bool:
    if group.lead < NAME and group.coherence(evidence) < tuning.least_coherence:
        return False
    if len(group.uses) >= _FEWEST_USES and group.share(evidence) >= tuning.least_share:
        return True
    if group.lead >= 0 and group.is_common(seeds):
        return len(group.uses) > 1
    return len(group.uses) >= _FEWEST_USES and _support(group, evidence) > tuning.least_support


def _support(group: Group, evidence: SenseEvidence) -> float:
    """How its uses fit its seed. A few count for less, since some would fit by chance."""
    if group.lead < 0:
        return 0
    fits = evidence.uses.topics[group.uses] @ evidence.seed_topics[group.lead]
    return float(fits.sum() / (len(fits) + _FEWEST_USES))
