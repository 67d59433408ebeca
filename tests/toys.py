"""Small made-up data for the other four systems, with known answers."""

import random

import toy

from fewform.data.trees import Constituent, Tree

FIELDS = {
    "NAME": ["Mr", "Ms", "Dr"],
    "STREET": ["Street", "Lane", "Road"],
    "PRICE": ["rent", "monthly"],
    "PHONE": ["call", "tel"],
}
_FILLER = "we have a very nice and quiet place that is close to the park with lots of light"


def _word(draw, syllables=2):
    return "".join(draw.choice("bdgklmnprstv") + draw.choice("aeiou") for _ in range(syllables))


def records(count, seed=0, filler=False):
    """Pairs of tokens and labels. With `filler`, much of a record is in no field."""
    draw = random.Random(seed)

    def name():
        return _word(draw, 3)[: draw.randint(2, 6)].title()

    for _ in range(count):
        parts = {
            "NAME": [draw.choice(FIELDS["NAME"]), *(name() for _ in range(draw.randint(1, 2)))],
            "STREET": [
                str(draw.randint(1, 99)),
                name(),
                draw.choice(FIELDS["STREET"]),
            ],
            "O": draw.choices(_FILLER.split(), k=draw.randint(12, 20)) if filler else [],
            "PRICE": [draw.choice(FIELDS["PRICE"]), "$", str(draw.randint(300, 999))],
            "PHONE": [draw.choice(FIELDS["PHONE"]), "555", "-", f"01{draw.randint(10, 99)}"],
        }
        kept = {k: [*v, ";"] for k, v in parts.items() if v and draw.random() < 0.9} or {
            "NAME": parts["NAME"]
        }
        yield [w for v in kept.values() for w in v], [k for k, v in kept.items() for _ in v]


NAMES = {"PER": ["Bako Limu", "Dera Soni", "Muta Kelo"], "LOC": ["Tavira", "Port Nemo", "Sulia"]}
_PROSE = [
    "yesterday we met PER in LOC and talked about the weather .",
    "the road to LOC was closed for the rest of the week .",
    "PER said that the harvest in LOC is good this year .",
    "a letter from PER came to the office on the same day .",
    "they live in LOC , but they often go to LOC by train .",
    "the minister thanked PER and PER for the long report .",
    "nobody came to the market because of the rain .",
]


def prose(count, seed=0):
    """Pairs of tokens and BIO labels. Names stand among other words, and a few are in `NAMES`."""
    draw = random.Random(seed)
    for _ in range(count):
        words, labels = [], []
        for slot in draw.choice(_PROSE).split():
            value = [slot]
            if slot in NAMES:
                value = [_word(draw, 3).title() for _ in range(2 if slot == "PER" else 1)]
                value = draw.choice(NAMES[slot]).split() if draw.random() < 0.15 else value
            words += value
            labels += [f"B-{slot}", f"I-{slot}"][: len(value)] if slot in NAMES else ["O"]
        yield words, labels


def log_lines(count, seed=0):
    """Pairs of a line and its fields."""
    draw = random.Random(seed)
    for _ in range(count):
        time = ":".join(f"{draw.randrange(limit):02}" for limit in (24, 60, 60))
        level, thread = draw.choice(["INFO"] * 5 + ["WARN"]), draw.choice(["main", "pool 1", "io"])
        port, user = str(draw.randint(1024, 9999)), _word(draw)
        message = draw.choice([f"login of user {user} on port {port} ok", f"port {port} is busy"])
        fields = {"TIME": time, "LEVEL": level, "THREAD": thread, "PORT": port}
        yield f"{time} {level} [{thread}] {message}", {k: [v] for k, v in fields.items()}


def analyses(stems=300, seed=0):
    """Each word of a regular language with its morphs."""
    draw, found = random.Random(seed), {}
    for _ in range(stems):
        stem = _word(draw, draw.randint(2, 3)) + draw.choice("bdgkmpt")
        for number, case in draw.sample(
            [(a, b) for a in ("", "lar") for b in ("", "in", "den", "su")], 5
        ):
            found[stem + number + case] = list(filter(None, [stem, number, case]))
    return found


def translations(count, seed=0):
    """The toy language, and one that spells it backwards with its adjectives after their nouns."""
    for words, labels in toy.labelled(count, seed):
        order = list(range(len(words)))
        for i, label in enumerate(labels):
            if label == "ADJ":
                order[i : i + 2] = i + 1, i
        target = [(words[i][::-1] + "o" * words[i].isalpha(), labels[i]) for i in order]
        yield (
            list(zip(words, labels, strict=True)),
            target,
            sorted((i, j) for j, i in enumerate(order)),
        )


def trees(count, seed=0):
    """A subject and its verb agree in number, though no label says so."""
    draw = random.Random(seed)
    for _ in range(count):
        tagged, found = [], []

        def phrase(label, fill, tagged=tagged, found=found):
            place, first = len(found), len(tagged)
            found.append(None)
            fill()
            found[place] = Constituent(label, first, len(tagged))

        def noun(plural, tagged=tagged):
            def fill():
                tagged.append(("the", "DT"))
                tagged.extend([(draw.choice(["big", "old", "red"]), "JJ")] * (draw.random() < 0.3))
                tagged.append((draw.choice(["dog", "cat", "bird", "cow"]) + "s" * plural, "NN"))

            phrase("NP", fill)

        def place(tagged=tagged):
            tagged.append((draw.choice(["in", "near"]), "IN"))
            noun(draw.random() < 0.5)

        def sentence(tagged=tagged):
            plural = draw.random() < 0.5

            def predicate():
                tagged.append((draw.choice(["see", "like", "hear"]) + "s" * (not plural), "VB"))
                if draw.random() < 0.7:
                    noun(draw.random() < 0.5)
                if draw.random() < 0.4:
                    phrase("PP", place)

            noun(plural)
            phrase("VP", predicate)
            tagged.append((".", "."))

        phrase("S", sentence)
        yield Tree([word for word, _ in tagged], [tag for _, tag in tagged], found)
