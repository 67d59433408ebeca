"""The aligner, the bilingual tagger, and the paper's sampler."""

import json
from itertools import pairwise, product

import numpy as np
import pytest
import toy
import toys
from hypothesis import given
from hypothesis import strategies as st

import fewform as library
from fewform import BilingualTagger, InputError, Tagger, align, score_links
from fewform.bilingual import hmm
from fewform.bilingual.pairs import read_sides
from fewform.bilingual.paper.field import Field, Part
from fewform.bilingual.paper.gibbs import Weights
from fewform.bilingual.projection import Ties
from fewform.bilingual.settings import SYMMETRISATIONS
from fewform.bilingual.symmetry import grown
from fewform.data.knowledge import Knowledge
from fewform.data.links import Links
from fewform.formats import links as link_format
from fewform.tag.evidence import Evidence

SOURCE, TAGGED, LINKS = zip(*toys.translations(500), strict=True)
WORDS, TARGET = ([[word for word, _ in s] for s in side] for side in (SOURCE, TAGGED))
TEST = [target for _, target, _ in toys.translations(100, seed=1)]


def dictionary(sentences, words=None):
    entries = {word: [tag] for sentence in sentences for word, tag in sentence}
    return dict(list(entries.items())[:words])


@pytest.fixture
def files(write):
    source = write("s.tsv", "".join("".join(f"{w}\t{t}\n" for w, t in s) + "\n" for s in SOURCE))
    target = write("t.txt", "".join(" ".join(words) + "\n" for words in TARGET))
    return source, target, write("l.align", "".join(map(link_format.render, LINKS)))


@given(rows=st.sampled_from([1, 2, 3, 9, 11]), columns=st.integers(1, 2), seed=st.integers(0, 99))
def test_alignment_posteriors_match_enumeration(rows, columns, seed):
    draw = np.random.default_rng(seed)
    lifts, jumps = (
        draw.random((rows * columns, 2), np.float32) + 0.1,
        draw.random((2, 2, hmm.JUMPS), np.float32) + 0.1,
    )
    classes, found = (
        tuple(draw.integers(2, size=n, dtype=np.int32) for n in (columns, rows)),
        np.zeros_like(lifts),
    )
    hmm.align_pairs(
        *(
            np.arange(rows * columns, dtype=np.int32),
            lifts,
            np.array([0, rows]),
            np.array([0, columns]),
            classes,
        ),
        *(
            np.concatenate([jumps, jumps.cumsum(axis=2) - jumps], axis=2),
            np.zeros((2, 0, 0, 0), np.float32),
        ),
        *(False, found, hmm.scratch_for(max(rows, columns))),
    )
    wanted, total = np.zeros((rows, columns)), 0.0
    for path in product([None, *range(rows)], repeat=columns):
        weight, place = 1.0, 0
        for j, i in enumerate(path):
            own = [
                jumps[0, classes[0][j], d + hmm.REACH if abs(d) <= hmm.REACH else -1]
                for d in np.arange(rows) - place
            ]
            weight *= 0.2 if i is None else lifts[i * columns + j, 0] * own[i] / sum(own)
            place = place if i is None else i
        total += weight
        for j, i in enumerate(path):
            wanted[i or 0, j] += weight * (i is not None)
    assert np.allclose(found[:, 0], wanted.ravel() / total, atol=1e-4)


@pytest.mark.parametrize("method", SYMMETRISATIONS)
def test_the_aligner_finds_the_links(method):
    assert score_links(LINKS, align(WORDS, TARGET, symmetrise=method)).aer < 0.12


def test_threads_and_chunks_change_no_link(monkeypatch):
    monkeypatch.setattr("fewform.bilingual.aligner._CELLS_IN_A_CHUNK", 2000)
    alone = align(WORDS, TARGET, workers=1)
    monkeypatch.setattr("fewform.bilingual.aligner._CELLS_KEPT", 0)
    assert align(WORDS, TARGET, workers=2) == alone


def test_growing_adds_neighbours_and_then_the_rest():
    forward, reverse = [(0, 0), (1, 1), (5, 5), (0, 8)], [(0, 0)]
    assert grown(forward, reverse, "grow-diag") == {(0, 0), (1, 1)}
    assert grown(forward, reverse, "grow-diag-final") == set(forward)
    assert grown(forward, reverse, "grow-diag-final-and") == {(0, 0), (1, 1), (5, 5)}


def test_joined_lines_and_empty_sides_keep_their_lines(fewform):
    text = "a cat||| un chat\n||| rien\n\na dog ||| un chien\ncat ||| chat\n"
    lines = fewform("align", input=text).stdout.splitlines()
    assert (len(lines), lines[1:3]) == (5, ["", ""])
    assert "1-1" in lines[0]
    assert "line 2" in fewform("align", input="a ||| b\nc\n", status=1).stderr


def test_files_that_do_not_fit_are_refused(files, write, fewform, tmp_path):
    source, target, links = files
    assert (
        "has 500 sentences, but"
        in fewform("align", source, write("x.txt", "a\nb\n"), status=1).stderr
    )
    train = "train", "bilingual", "-o", tmp_path / "m", "--target", target, "--source"
    past = write("p.align", links.read_text().replace("\n", " 0-99\n").replace(" 0-99", "", 2))
    assert (
        "line 3: the link 0-99 is past" in fewform(*train, source, "--links", past, status=1).stderr
    )
    assert (
        "links for 1 pairs"
        in fewform(*train, source, "--links", write("q", "0-0"), status=1).stderr
    )
    assert "has no tags" in fewform(*train, target, status=1).stderr


def test_giza_files_and_possible_links_are_read(write):
    giza = "# Sentence pair (1) source length 2\nx y z\nNULL ({ 2 }) a ({ 1 3 }) b ({ })\n"
    assert link_format.load(write("a.A3.final", giza))[0][0].sure == {(0, 0), (0, 2)}
    scores = score_links(write("g.align", "0-0 1?1 2-2\n"), [[(0, 0), (1, 1), (3, 3)]])
    assert scores.aer == pytest.approx(1 - (1 + 2) / (3 + 2))


def test_a_tagged_source_teaches_a_tagger_like_any_other(files, fewform, write, tmp_path):
    source, target, links = files
    model, tags = tmp_path / "m", tmp_path / "tags.tsv"
    arguments = "--source", source, "--links", links
    fewform(
        "train",
        "bilingual",
        *arguments,
        *arguments,
        "--target",
        target,
        "-o",
        model,
        "--target-tags",
        tags,
    )
    assert library.load(model).score(None, TEST) > 0.97
    gold = write("g.tsv", "".join("".join(f"{w}\t{t}\n" for w, t in s) + "\n" for s in TAGGED))
    assert json.loads(fewform("score", gold, tags, "--json").stdout)["accuracy"] > 0.98
    assert fewform("suggest", model, "-n", 2, "--format", "tsv").stdout.count("\n") == 2
    assert "its translations" in fewform("explain", model, input=" ".join(TARGET[0])).stdout
    fewform(
        "train", "tagger", "--from", model, "--prototypes", write("p", "ART: ehto"), "-o", model
    )
    assert library.load(model).predict([["ehto", "godo"]]) == [["ART", "NOUN"]]


@pytest.mark.parametrize(
    "settings",
    [{}, {"method": "mrf"}, {"method": "mrf", "objective": "likelihood", "crossing": False}],
)
def test_both_settings_work_with_each_method(settings):
    assert BilingualTagger(**settings).fit(SOURCE, TARGET, links=LINKS).score(None, TEST) > 0.85
    entries = {
        "source_dictionary": dictionary(SOURCE),
        "target_dictionary": dictionary(TAGGED, 150),
    }
    model = BilingualTagger(**settings).fit(WORDS, TARGET, links=LINKS, **entries)
    assert model.score(None, TEST) > 0.85
    assert toy.accuracy(model.source_tagger_) > 0.9
    assert [s.labels for s in model.parallel_tags()[0]] == [[t for _, t in s] for s in SOURCE]


@pytest.mark.parametrize("objective", ["contrastive", "likelihood"])
def test_the_papers_model_carries_a_dictionary_over_to_words_spelt_alike(objective):
    listed = {
        "source_dictionary": dictionary(SOURCE, 20),
        "target_dictionary": dictionary(TAGGED, 20),
    }
    model = BilingualTagger(method="mrf", objective=objective).fit(WORDS, TARGET, **listed)
    assert model.score(None, TEST) > 0.97
    assert toy.accuracy(model.source_tagger_) > 0.97


@pytest.mark.parametrize("names", [("A", "B"), ("x", "y")])
def test_in_the_papers_model_a_translation_settles_what_a_dictionary_leaves_open(names):
    """Words come in no order and spelling says nothing, so only their links can tell."""
    draw, words = np.random.default_rng(0), [*"abcdefghijkl"]
    target = draw.choice(words, (300, 4)).tolist()
    source = [[word * 2 for word in sentence] for sentence in target]
    model = BilingualTagger(method="mrf").fit(
        source,
        target,
        links=[[(i, i) for i in range(4)]] * len(target),
        source_dictionary={word * 2: [names[i % 2]] for i, word in enumerate(words)},
        target_dictionary=dict.fromkeys(words, ("A", "B")) | {"a": ["A"], "b": ["B"]},
    )
    assert model.predict([words]) == [["A", "B"] * 6]


def test_an_hmm_learns_from_a_dictionary():
    entries = {word: [*tags, "NOUN"] for word, tags in dictionary(SOURCE).items()}
    assert toy.accuracy(Tagger(method="hmm").fit(WORDS, dictionary=entries)) > 0.85


def test_crossing_links_can_be_dropped():
    links = Links.of([[(0, 1), (1, 0), (2, 2)], [(0, 0)]])
    assert links.uncrossed().lines(2) == [[(0, 1), (2, 2)], [(0, 0)]]


@pytest.mark.parametrize("reorders", [False, True])
def test_the_papers_sampler_matches_enumeration_when_links_cross(reorders):
    sides = read_sides([[["a", "b", "c"]], [["x", "y", "z"]]], "", True)
    pairs = [(0, 2), (1, 0), (2, 1), (2, 2)]
    parts = [Part.untagged(side, Evidence.of(Knowledge(), side.corpus, 2)) for side in sides]
    field, draw = (
        Field(parts, [Ties.of(Links.of([pairs]), *sides)], 0),
        np.random.default_rng(0),
    )
    nodes, transitions, links = draw.normal(size=(6, 2)), *draw.normal(0, 0.6, (2, 6, 6))
    weights = Weights(nodes.ravel(), transitions, links + links.T)

    orders = [[0, 1, 2], [1, 0, 2], [0, 2, 1]][: None if reorders else 1]
    wanted, total = [np.zeros((6, 2)), np.zeros((6, 6)), np.zeros((6, 6))], 0.0
    for tags, one, two in product(product([0, 1], repeat=6), orders, orders):
        labels, counts = np.array(tags) + np.repeat([0, 3], 3), list(map(np.zeros_like, wanted))
        counts[0][range(6), tags] = 1
        for step in (*pairwise([2, *labels[one], 2]), *pairwise([5, *labels[3:][two], 5])):
            counts[1][step] += 1
        for i, j in pairs:
            counts[2][labels[one[i]], labels[3 + two[j]]] += 1
        weight = np.exp(
            sum((c * w).sum() for c, w in zip(counts, (nodes, *weights[1:]), strict=True))
        )
        total, wanted = (
            total + weight,
            [w + weight * c for w, c in zip(wanted, counts, strict=True)],
        )
    wanted[2] += wanted[2].T.copy()

    state = field.start(field.observed)
    samples = [field.sample(field.observed, weights, state, reorders) for _ in range(12_000)]
    for found, own in zip(zip(*samples, strict=True), wanted, strict=True):
        assert np.allclose(np.mean(found, axis=0).ravel(), own.ravel() / total, atol=0.08)


def test_a_source_needs_a_link():
    with pytest.raises(InputError, match="no word linked"):
        BilingualTagger().fit(SOURCE[:2], TARGET[:2], links=[[], []])
