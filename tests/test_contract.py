"""What every kind of model promises, with every method."""

import ctypes
import pickle
import platform
import random
import warnings
from contextlib import contextmanager
from functools import partial
from itertools import pairwise, product
from unittest import mock

import numpy as np
import pytest
import toy
import toys
from conftest import fitted
from hypothesis import given
from hypothesis import strategies as st

import fewform as library
from fewform import InputError
from fewform.model import store

M_PERTURB = -6
KINDS = ["tagger", "fields", "segmenter", "bilingual", "parser"]
VARIANTS = [
    *((kind, {}) for kind in (*KINDS, "labelled")),
    ("tagger", {"method": "hmm"}),
    ("tagger", {"method": "mrf", "iterations": 5}),
    ("fields", {"method": "mrf", "iterations": 5}),
    ("segmenter", {"method": "loglinear", "iterations": 3, "annealing": 3}),
    ("bilingual", {"method": "mrf", "iterations": 3}),
    *(("parser", {"method": m, "iterations": 3, "values": 3}) for m in ("latent", "inherit")),
    *(("parser", {"method": m}) for m in ("split-merge", "pcfg")),
]
TEXT = [
    "The dog sees the cats. Mr Bo Daki; call 555-0134",
    "",
    "ca\u0300 ŉ 我去北京。 zzz",
    "(<b>)",
]


@contextmanager
def poisoned_memory(byte):
    """Fresh memory holds this byte: in NumPy's arrays and, under glibc, in all that kernels get."""

    def empty(*arguments, unset=np.empty, **how):  # noqa: TID251
        array = unset(*arguments, **how)
        if array.size and array.dtype.kind in "fiu":
            array.ravel("K").view(np.uint8)[:] = byte
        return array

    has_glibc = platform.libc_ver()[0] == "glibc"
    perturb = partial(ctypes.CDLL(None).mallopt, M_PERTURB) if has_glibc else lambda value: None
    perturb(~byte)
    try:
        with mock.patch.object(np, "empty", empty):
            yield
    finally:
        perturb(0)


@pytest.mark.parametrize(("kind", "settings"), VARIANTS)
def test_what_fresh_memory_holds_changes_nothing(kind, settings, tmp_path):
    """As floats, the two bytes make NaN and a huge number."""
    found = []
    # Numba cannot compile while `np.empty` is replaced.
    list(fitted(kind, **settings).annotate(TEXT))
    for byte in 0xFF, 0x7E:
        with poisoned_memory(byte):
            (model := fitted(kind, **settings)).save(tmp_path / "m")
            found.append(((tmp_path / "m").read_bytes(), list(model.annotate(TEXT))))
    assert found[0] == found[1]


@pytest.mark.parametrize("method", ["product", "latent", "inherit"])
def test_nodes_that_pruning_leaves_bare_read_no_fresh_memory(method):
    """Shuffled labels make a grammar so ambiguous that some nodes lose all their edges."""
    draw, trees = random.Random(0), list(toys.trees(200))
    for tree in trees:
        tree.constituents[:] = [c._replace(label=draw.choice("ABCDE")) for c in tree.constituents]
        tree.tags[:] = [draw.choice([tag, "X", "Y"]) for tag in tree.tags]
    parser = library.Parser(method=method).fit(trees)
    text, found = [[*a.words, *b.words] for a, b in pairwise(trees[:20])], []
    for byte in 0xFF, 0x00:
        with poisoned_memory(byte):
            found.append(parser.predict(text))
    assert found[0] == found[1]


@pytest.mark.parametrize(("kind", "settings"), VARIANTS)
def test_saving_the_seed_and_the_workers_change_nothing(kind, settings, tmp_path):
    one, two = (fitted(kind, workers=workers, **settings) for workers in (1, 2))
    one.save(tmp_path / "one")
    two.save(tmp_path / "two")
    loaded = library.load(tmp_path / "one")
    loaded.save(tmp_path / "again")
    assert len({(tmp_path / name).read_bytes() for name in ("one", "two", "again")}) == 1
    assert type(loaded) is type(one)
    assert loaded.get_params() == one.get_params() | {"workers": None}
    for other in loaded, pickle.loads(pickle.dumps(one)):
        assert list(other.annotate(TEXT)) == list(one.annotate(TEXT))
        assert other.predict(TEXT) == one.predict(TEXT)


@pytest.mark.parametrize("kind", KINDS)
def test_no_text_gives_nothing(kind, models, fewform, write):
    assert library.load(models(kind)).predict([]) == []
    for format in "text", "tsv", "conllu", "jsonl":
        assert fewform("run", models(kind), write("e.txt", ""), "--format", format).stdout == ""


@pytest.mark.parametrize("kind", KINDS)
def test_predict_gives_one_result_for_each_item(kind, models):
    model, tokens = library.load(models(kind)), ["the", "dog", "sees", "."]
    items = ["The dog sees. The cat sees.\n\nA cow.", "", tokens, [], "dog"]
    assert model.predict(items) == [model.predict([item])[0] for item in items]
    assert len(model.predict(items)) == len(items)


@pytest.mark.parametrize("kind", KINDS)
def test_score_looks_at_both_its_arguments(kind, models):
    tagged = [sentence for _, sentence, _ in toys.translations(3)]
    given, gold = {
        "segmenter": (list(toys.analyses(1)), list(toys.analyses(1).values())),
        "bilingual": ([source for source, _, _ in toys.translations(3)], tagged),
        "parser": ([tree.words for tree in toys.trees(3)], list(toys.trees(3))),
        "tagger": tuple(zip(*toy.labelled(3), strict=True)),
        "fields": tuple(zip(*toys.records(3), strict=True)),
    }[kind]
    model = library.load(models(kind))
    assert model.score(given, gold) > 0.7
    with pytest.raises(InputError, match=r"y needs|Each needs one translation"):
        model.score(given[1:], gold)


def test_a_parser_checks_its_trees_against_their_sentences():
    trees = list(toys.trees(3))
    with pytest.raises(InputError, match="that sentence's words"):
        library.Parser().fit([tree.words for tree in trees], trees[::-1])


def test_load_checks_the_kind_that_is_asked_for(models):
    assert type(library.load(models("tagger"), library.Tagger)) is library.Tagger
    with pytest.raises(InputError, match="is a tagger model"):
        library.load(models("tagger"), library.Parser)


@pytest.mark.parametrize("kind", KINDS)
def test_any_text_comes_back_as_it_went_in(kind, models):
    model = library.load(models(kind))

    @given(st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0"), max_size=60))
    def check(text):
        for sentence in model.annotate([text]):
            assert all(text[token.start : token.end] == token.text for token in sentence.tokens)
            assert all(text[span.start : span.end] == span.text for span in sentence.spans)
            if sentence.analyses is not None:
                assert ["".join(one.morphs) for one in sentence.analyses] == sentence.words
            if sentence.tree is not None:
                assert list(sentence.tree.words) == sentence.words

    check()


@pytest.mark.parametrize("kind", KINDS)
def test_a_huge_token_is_answered(kind, models):
    (sentence,) = library.load(models(kind)).annotate(["z" * 300_000])
    assert sentence.words == ["z" * 300_000]


@pytest.mark.parametrize("kind", [*KINDS, "labelled"])
def test_false_sizes_and_indices_never_reach_a_kernel(kind, models, tmp_path):
    """Each array in turn is cut, emptied or given wild numbers, under a checksum that fits."""
    stored, accepted = store.read(models(kind)), set()
    for name, array in stored.arrays.items():
        damages = {"cut": array[:-1], "emptied": array[:0], "flat": array.reshape(-1)[None]}
        if array.dtype.kind == "i":
            damages |= {"huge": np.full_like(array, np.iinfo(array.dtype).max)}
            damages |= {"negative": np.full_like(array, -7)}
        for damage, changed in damages.items():
            arrays = {**stored.arrays, name: changed}
            store.write(tmp_path / "m", store.Stored(stored.kind, stored.values, arrays))
            try:
                with warnings.catch_warnings(action="ignore"):
                    model = library.load(tmp_path / "m")
                    list(model.annotate(TEXT))
                    model.summary()
            except InputError as error:
                assert "damaged" in str(error)
            else:
                accepted.add((name, damage))
    # Packed JSON is the same bytes in any shape. Counts, vectors and clusters index nothing.
    packed = {name for name, array in stored.arrays.items() if array.dtype == np.uint8}
    harmless = {(name, "flat") for name in packed - {"verdicts"}}
    harmless |= {(name, "huge") for name in ("space/counts", "space/inner_counts", "rule_counts")}
    harmless |= set(product(["space/views", "uses", "counts", "clusters"], ["huge", "negative"]))
    assert accepted <= harmless


@pytest.mark.parametrize("kind", KINDS)
def test_a_model_that_is_not_fitted_says_so(kind, models):
    with pytest.raises(AttributeError, match="not fitted"):
        type(library.load(models(kind)))().predict(["a"])


def test_another_kind_of_model_is_named(models, fewform, write):
    result = fewform(
        "train", "segmenter", "--from", models("parser"), "-o", write("m", ""), status=1
    )
    assert "is a parser model" in result.stderr
    assert "writes no csv" in fewform("run", models("tagger"), "--format", "csv", status=2).stderr


def test_a_pipeline_carries_every_layer(models, fewform, write):
    import json

    import conllu

    also = [x for kind in ("segmenter", "parser", "fields") for x in ("--also", models(kind))]
    run = "run", models("tagger"), write("t.txt", "the dog sees the cats .\n"), *also, "--format"
    record = json.loads(fewform(*run, "jsonl").stdout)
    assert record["tree"].startswith("(ROOT (S (NP (DT the) (NN dog))")
    assert record["tokens"][0]["label"] == "DET"
    assert record["tokens"][0]["morphs"] == [{"text": "the", "kind": "stem"}]
    assert "spans" in record
    (sentence,) = conllu.parse(fewform(*run, "conllu").stdout)
    assert sentence[0]["upos"] == "DET"
    assert {"MSeg", "Tree", "Field"} <= sentence[0]["misc"].keys()
    assert fewform(*run, "tsv").stdout.splitlines()[0].split("\t")[:4] == [
        "the",
        "DET",
        "the",
        "(S(NP(DT*)",
    ]
    pipeline = library.Pipeline(library.load(models(kind)) for kind in ("parser", "tagger"))
    (found,) = pipeline.annotate(["the dog sees the cats ."])
    assert (found.labels[0], str(found.tree)) == ("DET", record["tree"])
    with pytest.raises(InputError, match="no two"):
        library.Pipeline([library.load(models("tagger"))] * 2)
