"""The constants of seeded senses."""

from typing import NamedTuple


class SeededTuning(NamedTuple):
    """A fit is the mean cosine between a seed's topic and those of some uses."""

    cluster_width: float = 2.2  # the distance at which clusters stop growing, over 1 - τ
    example_weight: float = 0.2  # of the transformer's view of a seed's examples, beside the fit
    gloss_vector_weight: float = 0.6  # of its view of the seed's gloss
    rare_handicap: float = 0.08  # taken from a rare seed's fit
    least_fit: float = 0.07  # A cluster that fits no seed so well is a new sense,
    least_name_fit: float = 0.2  # and this is the same for one that is written with a capital.
    lone_fit: float = 0.35  # A cluster of one use needs this, and so does a use that strays,
    stray_lead: float = 0.25  # which also fits another seed so much better than its cluster's.
    stray_gap: float = 0.04  # Strays are so much nearer to each other than to the rest.
    topic_weight: float = 0.8  # of two senses' topics, beside the transformer's cosine
    merge_margin: float = 0.42  # Senses merge where those two add up to τ and this.
    least_share: float = 0.08  # of the random uses, which keeps a sense whatever its fit
    least_support: float = 0.27  # keeps a rare sense with a smaller share
    least_coherence: float = 0.18  # of a new sense that is no name
    fit_worth: float = 0.4  # of a sense's support, beside its share, where there are too many
    stand_in_cosine: float = 0.25  # An unused seed is kept if no other sense is nearer.
    most_senses: int = 6
    gloss_weight: float = 3.0  # as so many uses, in a rule
    phrase_reach: int = 4  # words on each side, in a use's short form
    phrase_weight: float = 0.5  # of that form
    ridge: float = 3.0
    centre_weight: float = 1.0  # of a sense's mean topic, added to its rule
    gloss_topic_weight: float = 0.5  # and of its seeds' topic
    neighbour_weight: float = 0.6  # of what it learnt from the next words, which suit the corpus
    sure_lead: float = 0.3  # over the next score, for an unread use to be learnt from
    name_handicap: float = 0.9  # taken from the score of a name that has no topic
    clear_topic: float = 0.15  # the mean cosine of two uses' topics, from which a name has one
    unseen_share: float = 0.03  # added to each sense's share, since other text has other habits
    common_share: float = 0.25  # added too, if the glossary does not call it rare
    prior_weight: float = 0.1  # of the log of that


# Chosen on the first eight words of CoarseWSD-20, and on model-written sentences of common words.
TUNING = SeededTuning()
