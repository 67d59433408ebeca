"""Against the real libraries."""

import random
import subprocess
import sys

import nltk
import pandas
import pytest
import spacy
import tokenizers
import toy
import toys
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV
from spacy.tokens import DocBin

from fewform import FieldExtractor, InputError, Segmenter, Tagger, load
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


@pytest.mark.parametrize("kind", ["tagger", "fields", "segmenter", "bilingual", "parser"])
def test_a_clone_has_the_settings_and_is_not_fitted(kind, models):
    model = load(models(kind)).set_params(seed=3)
    assert clone(model).get_params() == model.get_params()
    assert not hasattr(clone(model), "model_")


def test_grid_search_takes_labels_as_y():
    words, labels = map(list, zip(*toy.labelled(300), strict=True))
    search = GridSearchCV(Tagger(), {"method": ["spread", "hmm"]}, cv=2, error_score="raise")
    assert search.fit(words, labels).best_score_ > 0.9
    words, morphs = map(list, zip(*toys.analyses(80).items(), strict=True))
    search = GridSearchCV(Segmenter(), {"seed": [0, 1]}, cv=2, error_score="raise")
    assert search.fit(words, morphs).best_score_ > 0.8


def test_a_pandas_column_becomes_a_table():
    column = pandas.Series([" ".join(words) for words, _ in toys.records(300)])
    extractor = FieldExtractor().fit(column, prototypes=toys.FIELDS)
    table = extractor.transform(pandas.Series([RECORD, None], ["a", "b"]))
    assert (list(table.index), list(table.columns)) == (["a", "b"], list(toys.FIELDS))
    assert table.loc["a", "STREET"].startswith("12 Gale Street")
    assert table.loc["b"].isna().all()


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
