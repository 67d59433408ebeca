"""Against the real libraries."""

import pickle
import random
import shutil
import subprocess
import sys

import nltk
import pytest
import spacy
import tokenizers
import toy
import toys
from spacy.tokens import DocBin
from spacy.training import Example

from fewform import FieldExtractor, InputError, Tagger, load
from fewform.integrations.nltk import NltkParser, NltkTagger

RECORD = "Mr Bo Daki ; 12 Gale Street ; rent $ 500 ;"
REOPEN = f"""
import spacy, sys
nlp = spacy.load(sys.argv[1])
print([t.pos_ for t in nlp("the  dog saw a house")], nlp("Bakitlarden")[0]._.morphs)
print([(s.label_, s[0].text) for s in nlp({RECORD!r}).ents])
"""


def test_spacy_components_are_found_and_saved_with_their_models(models, tmp_path):
    nlp = spacy.blank("en")
    for kind in "tagger", "fields", "segmenter":
        (copy := tmp_path / kind).write_bytes(models(kind).read_bytes())
        nlp.add_pipe(f"fewform_{kind}", config={"model": str(copy)})
    document = nlp(RECORD)
    assert [span.label_ for span in document.spans["sc"]] == ["NAME", "STREET", "PRICE"]
    assert len(nlp("")) == 0
    # spaCy looks for this attribute while loading, before the saved copy is in place.
    assert not hasattr(nlp.get_pipe("fewform_tagger"), "model")
    nlp.to_disk(tmp_path / "saved")
    for kind in "tagger", "fields", "segmenter":
        (tmp_path / kind).unlink()
    line = [sys.executable, "-c", REOPEN, tmp_path / "saved"]
    assert subprocess.check_output(line, text=True).splitlines() == [
        "['DET', '', 'NOUN', 'VERB', 'DET', 'NOUN'] ['Bakit', 'lar', 'den']",
        "[('NAME', 'Mr'), ('STREET', '12'), ('PRICE', 'rent')]",
    ]


def test_docbin_output_trains_a_spacy_tagger(models, fewform, write, tmp_path):
    text = write("t.txt", "\n".join(map(" ".join, toy.text(100))))
    fewform("run", models("tagger"), text, "--tokenized", "-o", tmp_path / "t.spacy")
    nlp = spacy.blank("en")
    nlp.add_pipe("tagger")
    examples = list(spacy.training.Corpus(tmp_path / "t.spacy")(nlp))
    spacy.util.fix_random_seed(0)
    optimizer = nlp.initialize(lambda: examples)
    for _ in range(15):
        nlp.update(examples, sgd=optimizer)
    assert [token.tag_ for token in nlp("the dog saw a house .")][:2] == ["DET", "NOUN"]
    fewform("run", models("fields"), "-o", tmp_path / "f.spacy", input=RECORD)
    (document,) = DocBin().from_disk(tmp_path / "f.spacy").get_docs(nlp.vocab)
    assert (document.text, document.ents[0].label_) == (RECORD, "NAME")


@pytest.fixture
def nlp(models, tmp_path):
    """The three components, whose files are in `tmp_path`."""
    nlp = spacy.blank("en")
    for kind in "tagger", "fields", "segmenter":
        copy = shutil.copy(models(kind), tmp_path / f"{kind}.model")
        nlp.add_pipe(f"fewform_{kind}", config={"model": str(copy)})
    return nlp


def found_in(document):
    spans = [(span.label_, span.text) for span in (*document.ents, *document.spans["sc"])]
    return spans, [(token.tag_, list(token._.morphs)) for token in document]


def test_spacy_scores_each_component(nlp):
    def example(text, spoil):
        spoil(gold := nlp(text))
        return Example(nlp.make_doc(text), gold)

    def retag(gold):
        gold[0].tag_ = gold[0].pos_ = "X"

    def drop_two(gold):
        gold.ents = gold.spans["sc"] = gold.ents[:1]

    def recut(gold):
        gold[0]._.morphs = ["bakit", "larden"]

    scores = nlp.evaluate([example("the dog saw a house", retag)])
    assert (scores["tag_acc"], scores["pos_acc"]) == pytest.approx((0.8, 0.8))
    scores = nlp.evaluate([example(RECORD, drop_two)], per_component=True)["fewform_fields"]
    shares = [scores[key] for key in ("ents_p", "ents_r", "spans_sc_p", "spans_sc_r")]
    assert shares == pytest.approx([1 / 3, 1, 1 / 3, 1])
    scores = nlp.evaluate([example("bakitlarden", recut)])
    assert (scores["morphs_p"], scores["morphs_r"]) == pytest.approx((0.5, 1))
    scores = nlp.evaluate([Example(nlp.make_doc(RECORD), nlp.make_doc(RECORD))])
    assert {scores[key] for key in nlp.config["training"]["score_weights"]} == {None}


def test_spacy_takes_another_scorer(model):
    scorer = {"@scorers": "spacy.senter_scorer.v1"}
    nlp = spacy.blank("en")
    nlp.add_pipe("fewform_tagger", config={"model": str(model), "scorer": scorer})
    assert "sents_f" in nlp.evaluate([Example(nlp.make_doc("a dog"), nlp("a dog"))])


def test_spacy_knows_what_the_components_set(nlp):
    nlp.add_pipe("merge_entities")
    analysis = nlp.analyze_pipes()
    assert not any(analysis["problems"].values())
    assert analysis["summary"]["fewform_fields"]["retokenizes"]
    assert "tag_acc" in analysis["summary"]["fewform_tagger"]["scores"]
    assert nlp.meta["labels"]["fewform_tagger"] == list(toy.PROTOTYPES)


def test_spacy_gives_one_result_however_it_is_run_or_copied(nlp, tmp_path):
    texts, pickled = [RECORD, "", "the dog saw bakitlarden"], pickle.dumps(nlp)
    for path in tmp_path.glob("*.model"):
        path.unlink()
    expected = [found_in(nlp(text)) for text in texts]
    copy = spacy.util.load_model_from_config(nlp.config).from_bytes(nlp.to_bytes())
    for one in nlp, copy, pickle.loads(pickled):
        assert list(map(found_in, one.pipe(texts, batch_size=2))) == expected
    assert list(map(found_in, nlp.pipe(texts, batch_size=1, n_process=2))) == expected


def test_spacy_trains_its_own_components_beside_them(nlp):
    examples = [Example(nlp.make_doc(RECORD), nlp(RECORD))]
    nlp.add_pipe("spancat")
    optimizer = nlp.initialize(lambda: examples)
    assert list(nlp.update(examples, sgd=optimizer, annotates=["fewform_tagger"])) == ["spancat"]


def test_spacy_hands_errors_to_its_handler():
    nlp, failed = spacy.blank("en"), []
    nlp.add_pipe("fewform_tagger")
    with pytest.raises(InputError, match="has no model"):
        list(nlp.pipe(["a"]))
    nlp.set_error_handler(lambda name, component, documents, error: failed.append(name))
    assert (list(nlp.pipe(["a", "b"], batch_size=1)), failed) == ([], ["fewform_tagger"] * 2)


def test_nltk_backs_off_to_the_tagger(tagger):
    own, words = NltkTagger(tagger), ["the", "big", "dog", "saw"]
    first = nltk.UnigramTagger([[("dog", "PET"), ("the", "DET")]], backoff=own)
    assert first.size() == 1  # It keeps only what its backoff gets wrong.
    chain = nltk.RegexpTagger([("big", "SIZE")], backoff=first)
    assert [tag for _, tag in chain.tag(words)] == ["DET", "SIZE", "PET", "VERB"]
    words[0] = "in"
    assert pickle.loads(pickle.dumps(first)).tag(words)[0] == chain.tag(words)[0] == ("in", "ADP")
    first.tag(["unshared"])
    assert b"unshared" not in pickle.dumps(own)


def test_nltk_takes_over_where_the_tagger_is_unsure(tagger):
    words, other = ["the", "qq", "zz", "dog"], nltk.DefaultTagger("?")
    assert NltkTagger(tagger, backoff=other).tag(words) == NltkTagger(tagger).tag(words)
    (sentence,) = tagger.annotate([words])
    cutoff = sorted(sentence.confidences)[1]
    labels = [token.label if token.confidence >= cutoff else "?" for token in sentence.tokens]
    unsure = NltkTagger(tagger, other, cutoff)
    assert labels.count("?") == 1
    assert unsure.tag_sents(iter([[], words])) == [[], list(zip(words, labels, strict=True))]
    assert nltk.RegexpTagger([], backoff=unsure).tag(words) == unsure.tag(words)


def test_nltk_measures_and_corrects_the_tagger(tagger):
    pairs = (zip(*pair, strict=True) for pair in toy.labelled(50, seed=1))
    gold = [[(w, "ART" if w == "the" else tag) for w, tag in sentence] for sentence in pairs]
    own = NltkTagger(tagger)
    assert (own.recall(gold)["ART"], own.f_measure(gold)["PUNCT"]) == (0, 1)
    assert own.confusion(gold)["ART", "DET"] > 0
    corrected = nltk.BrillTaggerTrainer(own, nltk.tag.brill.fntbl37()[:6]).train(gold, 3)
    assert corrected.accuracy(gold) > own.accuracy(gold)


def test_nltk_parses_in_each_of_its_ways(models):
    parser, words = NltkParser(models("parser")), ("the", "dog", "sees", ".")
    trees = parser.parse_all(words)
    assert list(map(list, parser.parse_sents(iter([words, []])))) == [trees, []]
    assert (trees, parser.parse_one([])) == ([parser.parse_one(words)], None)


def test_nltk_interfaces(models):
    gold = [list(zip(*pair, strict=True)) for pair in toy.labelled(50, seed=1)]
    assert NltkTagger(models("tagger")).accuracy(gold) > 0.9
    tree = NltkParser(models("parser")).parse_one(["the", "dog", "sees", "the", "(", "."])
    assert isinstance(tree, nltk.Tree)
    assert tree.leaves()[4] == "("
    assert tree[0][0] == nltk.Tree.fromstring("(NP (DT the) (NN dog))")
    with pytest.raises(InputError, match="finds no trees"):
        NltkParser(models("tagger"))


def test_an_exported_tokenizer_cuts_as_the_segmenter_does(models, fewform, tmp_path):
    fewform("export", models("segmenter"), "-o", tmp_path / "tokenizer.json")
    found = tokenizers.Tokenizer.from_file(str(tmp_path / "tokenizer.json"))
    words = list(toys.analyses())
    pieces = [[piece.lstrip("▁") for piece in found.encode(word).tokens] for word in words]
    agreed = sum(map(list.__eq__, pieces, load(models("segmenter")).predict(words)))
    assert agreed > 0.95 * len(words)
    assert found.decode(found.encode("bakitlar, 我 ŉ!").ids) == "bakitlar, 我 ŉ!"


def two_kinds_of_noun():
    """Nothing in the text tells the two apart."""
    kinds = {word: i % 2 for i, word in enumerate(toy.WORDS["NOUN"])}
    nouns = {"ANIMAL": toy.WORDS["NOUN"][:10:2], "PLACE": toy.WORDS["NOUN"][1:10:2]}
    return kinds, {k: v for k, v in toy.PROTOTYPES.items() if k != "NOUN"} | nouns


def test_vectors_tell_apart_what_the_text_cannot(write, tmp_path):
    (kinds, listed), draw = two_kinds_of_noun(), random.Random(0)
    lines = [
        " ".join(
            [
                word,
                *(
                    f"{3 * (i == j + 6 * kinds.get(word, 0)) + draw.gauss(0, 0.3):.3f}"
                    for i in range(12)
                ),
            ]
        )
        for j, words in enumerate(toy.WORDS.values())
        for word in words
    ]
    vectors = write("v.vec", f"{len(lines)} 12\r\n" + " \r\n".join(lines))

    def right(tagger):
        nouns = toy.WORDS["NOUN"][10:80]
        found = tagger.predict([["the", noun, "saw", "."] for noun in nouns])
        return sum(f[1] == ("ANIMAL", "PLACE")[kinds[n]] for f, n in zip(found, nouns, strict=True))

    Tagger().fit(toy.text(), prototypes=listed, vectors=vectors).save(tmp_path / "m")
    assert right(load(tmp_path / "m").relearn(prototypes=listed)) > 60
    assert right(Tagger().fit(toy.text(), prototypes=listed)) < 50
    with pytest.raises(InputError, match="no word of the text"):
        Tagger().fit(toy.text(), prototypes=listed, vectors=write("w.vec", "zzz 1 2\n"))
    with pytest.raises(InputError, match="line 2: expected a word and 2 numbers"):
        Tagger().fit(toy.text(), prototypes=listed, vectors=write("w.vec", "a 1 2\nthe 1 x\n"))


def test_the_default_imports_no_extra(model):
    script = "import fewform, sys; fewform.load(sys.argv[1]).predict(['a']); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script, model], text=True).split()
    assert not {"torch", "spacy", "nltk", "sklearn", "pandas", "distributed"} & set(loaded)


@pytest.mark.encoder
def test_an_encoder_changes_the_model_and_harms_no_language_that_it_lacks(tagger):
    name = "FacebookAI/xlm-roberta-base"
    joined = Tagger().fit(toy.text(), prototypes=toy.PROTOTYPES, encoder=name)
    assert toy.accuracy(joined) > toy.accuracy(tagger) - 0.01
    assert list(joined.annotate(toy.text(9))) != list(tagger.annotate(toy.text(9)))
    records = [words for words, _ in toys.records(200)]
    extractor = FieldExtractor().fit(records, prototypes=toys.FIELDS, encoder=name)
    assert extractor.predict([RECORD])[0][:5] == [*["NAME"] * 4, "STREET"]
