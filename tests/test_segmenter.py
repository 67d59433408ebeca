"""The segmenter, the paper's sampler, and Morfessor's files."""

import json
import random
from collections import Counter
from itertools import pairwise, product

import numpy as np
import pytest
import toys
from hypothesis import given
from hypothesis import strategies as st

import fewform as library
from fewform import InputError, InputWarning, Segmenter, score_morphs
from fewform.data.morphs import cut_at
from fewform.formats.morphs import segmented
from fewform.review.listfile import ListFile
from fewform.review.session import Session
from fewform.segment import paper, supervised
from fewform.segment.evidence import Evidence

GOLD = toys.analyses()
NEW = toys.analyses(40, seed=1)


@pytest.fixture(scope="module")
def segmenter(models):
    return library.load(models("segmenter"))


def test_listed_and_new_words_are_segmented(segmenter):
    assert segmenter.score(GOLD) > 0.85
    assert segmenter.score(NEW) > 0.85
    assert {"lar", "den"} <= {morph.text for morph in segmenter.morphs("suffix")[:5]}


def test_words_of_unknown_characters_stay_whole(segmenter):
    words = ["xq", "qqqq", "жабв", "ფუძე", "жабвгдежз"]
    assert segmenter.predict(words) == [[word] for word in words]


def test_labels_set_the_grain_and_are_kept():
    joined = {word: [morphs[0], "".join(morphs[1:])] for word, morphs in GOLD.items() if morphs[2:]}
    labelled = dict(list(joined.items())[:40]) | {"odd": ["o", "dd"]}
    model = Segmenter().fit(list(GOLD), labeled=labelled)
    assert model.score(joined) > 0.9
    assert model.predict(["odd", "ODD"]) == [["o", "dd"], ["O", "DD"]]


def test_a_known_affix_is_split_off(segmenter):
    words = [*GOLD, *(f"zy{word}" for word in list(GOLD)[:3])]
    assert Segmenter().fit(words, prototypes={"prefix": ["zy-"]}).predict(words[-1:])[0][0] == "zy"
    with pytest.raises(InputError, match="Write prefix, stem, suffix or word"):
        Segmenter().fit(words, prototypes={"NOUN": ["x"]})


def test_the_same_list_in_any_order_or_form_gives_the_same_model(write, tmp_path, fewform):
    words = list(GOLD)
    counted = [f"2 {word}" for word in words]
    random.Random(0).shuffle(words)
    lists = (
        "\n".join(counted),
        "\ufeff" + "\r\n\r\n".join(f" 2\t{w}" for w in words),
        " ".join(words * 2).title() + ".",
    )
    for number, content in enumerate(lists):
        fewform(
            "train",
            "segmenter",
            write("w.txt", content),
            "--set",
            "max_words=900",
            "-o",
            tmp_path / str(number),
        )
    assert len({(tmp_path / str(number)).read_bytes() for number in range(3)}) == 1


@pytest.mark.parametrize("words", [list(GOLD)[:16], ["a"], ["ab"], ["a", "b"]])
@pytest.mark.parametrize("method", ["lattice", "loglinear"])
def test_a_tiny_list_gives_a_model_and_a_warning(words, method):
    with pytest.warns(InputWarning, match="small"):
        model = Segmenter(method=method).fit(words)
    assert "".join(model.predict(["жabc"])[0]) == "жabc"


def test_morphs_join_up_to_the_same_code_points(segmenter):
    stem = next(iter(GOLD.values()))[0]
    words = [
        "ŉ",
        "İİlar",
        "e\u0301" + stem + "larden",
        "é" + stem + "larden",
        "a\1blar",
        "",
        "12345",
        "a@blar.org",
    ]
    found = segmenter.predict(words)
    assert list(map("".join, found)) == words
    assert found[2][1:] == found[3][1:] == ["lar", "den"]
    assert found[-2:] == [["12345"], ["a@blar.org"]]


def test_running_text_keeps_its_lines_and_case(models, fewform):
    word, (stem, *rest) = next((w, m) for w, m in GOLD.items() if m[1:] == ["lar", "den"])

    def run(format):
        text = f"  {word.title()},\t{stem}!\n\n{stem}\n"
        return fewform("run", models("segmenter"), "--format", format, input=text).stdout

    assert run("text") == f"  {stem.title()}+lar+den,\t{stem}!\n\n{stem}\n"
    assert run("bpe").startswith(f"  {stem.title()}@@ lar@@ den,")
    assert run("morfessor").splitlines()[0] == f"{stem.title()} lar den"
    assert run("tsv").splitlines()[:2] == [f"{word.title()}\t{stem.title()} lar den", ",\t,"]
    assert run("interlinear").splitlines()[1].startswith(f"{stem.title()}-lar-den  ,")
    token = json.loads(run("jsonl").splitlines()[0])["tokens"][0]
    assert [morph["kind"] for morph in token["morphs"]] == ["stem", "suffix", "suffix"]
    assert len(token["boundaries"]) == len(rest)
    assert fewform("morphs", models("segmenter"), "--kind", "suffix").stdout.startswith(
        "suffix\tlar\t"
    )


@pytest.mark.parametrize(
    "content",
    [
        "design\tde sign, design",
        "# a\ndesign de sign, design\n",
        "word\tmorphs\nDesign\tde-sign, design\r\n",
    ],
)
def test_alternatives_are_read(content, write):
    assert [found for _, found in segmented(write("a.tsv", content))] == [
        [["de", "sign"], ["design"]]
    ]


def test_morphs_that_do_not_join_up_are_refused(write):
    with pytest.raises(InputError, match=r"line 2.*do not join up"):
        list(segmented(write("a.tsv", "ab\ta b\nmice\tmouse s\n")))


def test_the_alternative_with_fewest_errors_is_scored(write):
    gold = write("g.tsv", "abcd\ta bcd, ab c d\nxy\txy\n")
    scores = score_morphs(gold, [["ab", "cd"], ["x", "y"]])
    assert (scores.precision, scores.recall) == (0.5, 0.5)
    with pytest.raises(InputError, match="lacks 1"):
        score_morphs(gold, [["xy"]])


def test_an_answer_in_review_becomes_a_label(models, write):
    model, listed = library.load(models("segmenter")), write("p.txt", "suffix: lar\n")
    session = Session(model, [list(GOLD)], ListFile(listed))
    state = session.state()
    word = state["question"]["word"]
    assert state["labels"][0] == state["question"]["guess"]
    with pytest.raises(InputError, match="does not spell"):
        session.answer(word, "x+y")
    session.answer(word, f"{word[0]} {word[1:]}")
    assert f"word: {word[0]}+{word[1:]}" in listed.read_text()
    session.settle()
    assert session.model.predict([word]) == [[word[0], word[1:]]]
    assert word not in [one.word for one in session.model.suggest(50)]


@given(length=st.integers(1, 6), seed=st.integers(0, 999))
def test_semi_markov_marginals_match_enumeration(length, seed):
    draw, spans = (
        np.random.default_rng(seed),
        list(zip(*np.triu_indices(length + 1, 1), strict=True)),
    )
    cuts, scores = draw.normal(size=length - 1), draw.normal(size=len(spans))
    total, by_cut, by_span = 0.0, np.zeros(length - 1), np.zeros(len(spans))
    for flags in map(np.array, product([0, 1], repeat=length - 1)):
        used = [spans.index(s) for s in pairwise([0, *np.flatnonzero(flags) + 1, length])]
        weight = np.exp(flags @ cuts + scores[used].sum())
        total, by_cut = total + weight, by_cut + weight * flags
        by_span[used] += weight
    found = supervised.marginals(np.array([length]), cuts, scores)
    for own, wanted in zip(found, (np.log(total), by_cut / total, by_span / total), strict=True):
        assert np.allclose(own, wanted)


def enumerated(sampler, swaps):
    """Each joint state's chance by the paper's formula, and the features' expected counts."""
    space, settings, options = sampler.space, sampler.settings, []
    for word, length in enumerate(space.lengths):
        variants = range(space.variants[word], space.variants[word + 1])[: None if swaps else 1]
        options.append(list(product(variants, paper.segmentations(length))))
    weights, counts = {}, np.zeros(sampler.features)
    for state in product(*options):
        lexicon, features, score = set(), [], 0.0
        for variant, cuts in state:
            word = sampler.neighbours[variant]
            morphs, spans = (
                cut_at(word, cuts),
                list(zip(*np.triu_indices(len(word) + 1, 1), strict=True)),
            )
            stem = morphs.index(max(morphs, key=len))
            lexicon |= {(np.sign(i - stem), morph) for i, morph in enumerate(morphs)}
            score -= settings.corpus_weight * len(morphs) / len(word)
            for span in (0, len(word)), *pairwise([0, *cuts, len(word)]):
                place = space.spans[variant] + spans.index(span)
                features += space.morphs[place], space.contexts[place]
        score += sampler.weights[features].sum() - settings.lexicon_weight * sum(
            len(m) for _, m in lexicon
        )
        weights[state] = np.exp(score)
        np.add.at(counts, features, weights[state])
    total = sum(weights.values())
    return {state: weight / total for state, weight in weights.items()}, counts / total


def test_the_papers_sampler_and_gradient_match_enumeration():
    settings = Segmenter(lexicon_weight=0.6, corpus_weight=1.0, context=1, variance=2.0)
    sampler = paper.Sampler(["aabb", "abb"], Evidence({}, {}), settings)
    sampler.weights = np.random.default_rng(0).normal(0, 0.4, sampler.features)
    chains, expected = (sampler.chain(held=True), sampler.chain(held=False)), []
    for swaps, chain in enumerate(chains):
        chances, counts = enumerated(sampler, swaps)
        seen = Counter()
        for _ in range(8000):
            sampler.sweep(chain, bool(swaps))
            seen[
                tuple(
                    (v, sampler.cuts[c]) for v, c in zip(chain.variant, chain.choice, strict=True)
                )
            ] += 1
        assert seen.keys() <= chances.keys()
        assert max(abs(seen[state] / 8000 - chance) for state, chance in chances.items()) < 0.02
        expected.append(counts)
    wanted = expected[0] - expected[1] - sampler.weights / 2
    assert np.allclose(sampler.gradient(*chains, 8000), wanted, atol=0.06)


def test_the_papers_model_learns_with_and_without_labels():
    assert Segmenter(method="loglinear").fit(list(GOLD)).score(GOLD) > 0.6
    labelled = dict(list(GOLD.items())[::2])
    model = Segmenter(method="loglinear").fit(list(GOLD), labeled=labelled)
    assert model.score(labelled) == 1
    assert model.score(GOLD) > 0.9


@pytest.mark.parametrize("settings", [{"rate": 1.0}, {"iterations": 30}])
def test_the_papers_model_learns_with_long_steps_or_few(settings):
    assert Segmenter(method="loglinear", **settings).fit(list(GOLD)).score(GOLD) > 0.6
