"""The classifier's constants."""

from typing import NamedTuple


class ClassifierTuning(NamedTuple):
    """docs/methods.md explains them. `scripts/tune.py classifier` searches on from them."""

    sharpness: float = 2.0  # of the kernel
    penalty: float = 0.3  # of the ridge regressions
    cost: float = 1.5  # of the SVM
    words: float = 0.8  # the weights of the three kinds of n-gram
    pairs: float = 0.5
    characters: float = 0.8
    names_centring: float = 0.5  # Names give no class means to win back what centring takes.
    neighbours: int = 10  # in the graph that labels spread over
    candidates: int = 30  # by their vectors, among which shared words choose the neighbours
    from_neighbours: float = 0.9  # of a text's belief, at each step
    belief: float = 8.0  # in log odds, how far a typical text's best class leads its average one
    label_weight: float = 5.0  # A label counts for so many guesses.
    evening_out: float = 0.75  # how far the scale of each text's scores is divided out
    together: float = 0.35  # prior deviations of the experts' log weights: all as one,
    apart: float = 0.5  # each alone,
    encoder_apart: float = 1.0  # and a second encoder's as one
    encoder_share: float = 0.5  # of the dense experts' usual weight, for a second encoder
    balance: float = 1.0  # how far each class weighs the same, while its examples are few,
    balanced_examples: float = 30.0  # which they are below so many
    mean_steps: int = 3
    means_weight: float = 3.0  # the usual weight of the classes' means
    unread_temperature: float = 0.15  # scales the scores of a text that has no known word
    scope_margin: float = 1.5  # deviations below the examples' mean, where in_scope is 0.5
    name_weight: float = 1.0  # with several labels a text, of a label's name as an example of it
    concept_cosine: float = 0.3  # at which a text has a concept, without texts to compare with
    concept_deviations: float = 2.0  # the same, above the mean of all texts and concepts
    tone_weight: float = 1.2  # the usual weight of what labels show about tone
    toned_name: float = 0.3  # A name with so much tone is a complaint or praise,
    verdict_cosine: float = 0.6  # if it is so near to a word for one
    names_tone: tuple[float, ...] = (6.0, 80.0)  # its weight: by itself, and beside its opposite
    tone_penalty: float = 10.0  # of a label's slope on tone, with several labels a text
    code_book: tuple[float, ...] = (1.5, 1.0)  # the usual weights of its two signs
    # The usual weights of the SVM, the ridge regression and any student, which labels adjust:
    alone: tuple[float, ...] = (1.5, 6.0)
    taught: tuple[float, ...] = (1.0, 2.0, 4.3)
    names_alone: tuple[float, ...] = (2.8, 28.0)
    names_taught: tuple[float, ...] = (1.25, 5.0, 6.25)


TUNING = ClassifierTuning()
