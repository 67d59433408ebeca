"""A small made-up language whose labels are known, with a long tail of rare words."""

import random

PROTOTYPES = {
    "DET": ["the", "a"],
    "ADJ": ["big", "old"],
    "NOUN": ["dog", "house"],
    "VERB": ["saw", "liked"],
    "ADP": ["in", "near"],
    "PUNCT": ["."],
}


def _words(label, ending, count, others=()):
    draw = random.Random(label)
    stems = (
        "".join(draw.choice("bdgklmnrst") + draw.choice("aeiou") for _ in range(3))
        for _ in range(count)
    )
    return [*PROTOTYPES[label], *others, *(stem + ending for stem in stems)]


WORDS = {
    "DET": _words("DET", "", 0, ["this", "every"]),
    "ADJ": _words("ADJ", "ish", 60),
    "NOUN": _words("NOUN", "ment", 400),
    "VERB": _words("VERB", "ed", 200),
    "ADP": _words("ADP", "", 0, ["under", "with"]),
    "PUNCT": _words("PUNCT", "", 0, ["!"]),
}


def labelled(sentences, seed=0):
    """Pairs of a list of words and a list of labels."""
    draw = random.Random(seed)

    def phrase():
        return ["DET", *["ADJ"] * (draw.random() < 0.3), "NOUN"]

    def word(label):
        return draw.choices(WORDS[label], [1 / rank for rank in range(1, len(WORDS[label]) + 1)])[0]

    for _ in range(sentences):
        place = ["ADP", *phrase()] if draw.random() < 0.5 else []
        # If every verb had an object, verbs and prepositions would have the same neighbours.
        labels = [*phrase(), "VERB", *(phrase() if draw.random() < 0.6 else []), *place, "PUNCT"]
        yield [word(label) for label in labels], labels


def text(sentences=800):
    return [words for words, _ in labelled(sentences)]


def accuracy(tagger, names=None):
    """On sentences that training never saw. `names` maps the true labels to the tagger's."""
    sentences, truths = zip(*labelled(200, seed=1), strict=True)
    guesses = [label for labels in tagger.predict(sentences) for label in labels]
    truth = [names[label] if names else label for labels in truths for label in labels]
    return sum(map(str.__eq__, guesses, truth)) / len(truth)
