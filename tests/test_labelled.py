"""What labelled sentences teach a tagger beyond its words' usual labels."""

import math
import random

import numpy as np
import pytest
import toy

import fewform as library
from fewform import Tagger

VERBS, NOUNS = ["go", "eat", "run", "sing", "read", "swim"], ["market", "town", "sea", "park"]
PROTOTYPES = {"PRON": ["we"], "DET": ["the"], "ADP": ["in"], "NOUN": ["town"], "VERB": ["go"]}
pytestmark = pytest.mark.filterwarnings("ignore::fewform.InputWarning")


def sentences(count, seed=0):
    """`to` and `cost` have two uses. Which `like` has shows only in the word two places on."""
    draw = random.Random(seed)
    for _ in range(count):
        verb, noun = draw.choice(VERBS), draw.choice(NOUNS)
        text = draw.choice(
            [
                f"we/PRON {verb}/VERB to/ADP the/DET {noun}/NOUN",
                f"we/PRON want/VERB to/PART {verb}/VERB in/ADP the/DET {noun}/NOUN",
                "we/PRON saw/VERB the/DET cost/NOUN",
                f"it/PRON cost/VERB the/DET {noun}/NOUN",
                f"we/PRON like/VERB the/DET {noun}/NOUN",
                "we/PRON like/ADP the/DET others/NOUN",
            ]
        )
        yield [tuple(token.split("/")) for token in text.split()]


def words_of(labelled):
    return [[word for word, _ in sentence] for sentence in labelled]


@pytest.fixture(scope="module")
def taught():
    text = words_of(sentences(600))
    return Tagger().fit(text, prototypes=PROTOTYPES, labeled=list(sentences(300)))


def test_a_word_gets_the_use_that_its_context_shows(taught):
    gold = list(sentences(60, seed=1))
    assert taught.predict(words_of(gold)) == [[label for _, label in s] for s in gold]


@pytest.mark.parametrize(
    ("text", "position", "label", "cause"),
    [
        ("we like the others", 1, "ADP", "the second word after, 'others'"),
        ("it cost the sea", 1, "VERB", "the word before, 'it'"),
        ("we want to go", 2, "PART", "the word after, 'go'"),
    ],
)
def test_an_explanation_names_the_features_that_decided(taught, text, position, label, cause):
    why = taught.explain(text.split(), position)
    assert why.label == label
    assert dict(why.reasons)[cause] > 0.1
    chances = dict(
        zip(taught.labels_, taught.fitted.posteriors(text.split())[position], strict=True)
    )
    odds = math.log(chances[label] / chances[why.runner_up])
    assert sum(weight for _, weight in why.reasons) == pytest.approx(odds, abs=0.03)


@pytest.mark.parametrize("word", ["cost", "zorkment", "Town", "555-0134"])
def test_alone_in_a_sentence_the_named_reasons_leave_only_the_transitions(taught, word):
    """So the reasons are the very weights that tag."""
    why, steps = taught.explain([word], 0), taught.fitted.transitions
    one, other = (taught.labels_.index(label) for label in (why.label, why.runner_up or why.label))
    around = steps[-1, one] + steps[one, -1] - steps[-1, other] - steps[other, -1]
    assert dict(why.reasons).get("the labels around it", 0) == pytest.approx(around, abs=0.01)


def test_saving_and_relearning_keep_what_the_sentences_taught(taught, tmp_path):
    taught.save(tmp_path / "one")
    library.load(tmp_path / "one").relearn(prototypes=PROTOTYPES).save(tmp_path / "two")
    assert (tmp_path / "one").read_bytes() == (tmp_path / "two").read_bytes()
    changed = library.load(tmp_path / "one").relearn(prototypes={"WISH": ["want"]} | PROTOTYPES)
    found = changed.predict(["we like the others", "we like the sea", "we want to go"])
    assert [labels[1] for labels in found] == ["ADP", "VERB", "VERB"]
    assert changed.labels_[0] == "WISH"


def test_a_few_labelled_sentences_change_little(tagger):
    few = Tagger().fit(toy.text(), prototypes=toy.PROTOTYPES, labeled=[[("the", "DET")]])
    assert toy.accuracy(few) >= toy.accuracy(tagger) - 0.005


def test_labelling_only_some_words_does_not_pull_the_others_along():
    nouns = [
        [(w, k if k == "NOUN" else None) for w, k in zip(*s, strict=True)]
        for s in toy.labelled(500)
    ]
    assert toy.accuracy(Tagger().fit(toy.text(), prototypes=toy.PROTOTYPES, labeled=nouns)) > 0.98


def test_many_labelled_tokens_and_their_confidence():
    """A tenth of the labels are random, so the right confidence is about 0.92."""
    draw, names = random.Random(0), list(toy.PROTOTYPES)
    noisy = [
        [(w, draw.choice(names) if draw.random() < 0.1 else k) for w, k in zip(*s, strict=True)]
        for s in toy.labelled(1900)
    ]
    tagger = Tagger().fit(words_of(noisy), labeled=noisy[:1600])
    assert tagger.state_.rarest_example > 1
    assert toy.accuracy(tagger) > 0.98
    found = [token for s in tagger.annotate(words_of(noisy[1600:])) for token in s.tokens]
    right = [t.label == k for t, (_, k) in zip(found, sum(noisy[1600:], []), strict=True)]  # noqa: RUF017
    assert np.mean([token.confidence for token in found]) == pytest.approx(np.mean(right), abs=0.06)


def test_a_tagger_takes_more_labels_than_fit_a_byte():
    labelled = [[(f"w{k + i}", f"L{k + i}") for i in range(3)] for k in range(300)]
    tagger = Tagger().fit(words_of(labelled), labeled=labelled)
    assert tagger.predict(words_of(labelled)) == [[label for _, label in s] for s in labelled]
