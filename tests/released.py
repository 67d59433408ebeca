"""Small models of each kind and method, with what they answered when they were saved.

A release with a new model format adds its own folder: `python tests/released.py FOLDER`.
"""

import json
import random
import sys
import tempfile
import warnings
from dataclasses import asdict
from pathlib import Path

import toy
import toys

import fewform
from fewform import BilingualTagger, FieldExtractor, Parser, Segmenter, Tagger

TEXT = [
    "the dog saw a house in the zorkment .",
    "the old cats see the bird near the cow .",
    "eht god was a esuoh .",
    "Mr Bo Daki; 12 Oak Street; rent $ 500; call 555-0134",
    "bakitlarden kedipsu ann@example.org 20250107",
]


def models():
    text, vectors = toy.text(90), Path(tempfile.mkdtemp(), "words.vec")
    draw = random.Random(0)
    vectors.write_text(
        "".join(
            f"{word} {' '.join(f'{draw.random() + (k == label):.2f}' for k in toy.WORDS)}\n"
            for label, words in toy.WORDS.items()
            for word in words
        )
    )
    evidence = {
        "prototypes": toy.PROTOTYPES | {"ADJ (suffix)": ["ish"]},
        "labeled": [list(zip(*s, strict=True)) for s in toy.labelled(8)],
        "dictionary": {"can": ["NOUN", "VERB"]},
    }
    yield "tagger-spread", Tagger().fit(text, prototypes=toy.PROTOTYPES)
    yield "tagger-unnamed", Tagger(classes=6, variance=2).fit(text)
    yield "tagger-evidence", Tagger().fit(text, vectors=vectors, **evidence)
    yield "tagger-mrf", Tagger(method="mrf", iterations=20).fit(text, **evidence)
    yield "tagger-hmm", Tagger(method="hmm").fit(text, **evidence)

    records = [words for words, _ in toys.records(60)]
    listed = toys.FIELDS | {"PHONE (digits)": ["###-####"]}
    labelled = [list(zip(*record, strict=True)) for record in toys.records(4)]
    yield "fields-runs", FieldExtractor().fit(records, prototypes=listed, labeled=labelled)
    yield "fields-mrf", FieldExtractor(method="mrf").fit(records, prototypes=toys.FIELDS)

    words = toys.analyses(60)
    known = {"prototypes": {"suffix": ["lar"]}, "labeled": dict(list(words.items())[:5])}
    yield "segmenter-lattice", Segmenter().fit(list(words), **known)
    yield "segmenter-loglinear", Segmenter(method="loglinear").fit(list(words))

    source, target, _ = zip(*toys.translations(90), strict=True)
    target = [[word for word, _ in sentence] for sentence in target]
    for method in "projection", "mrf":
        model = BilingualTagger(method=method)
        yield f"bilingual-{method}", model.fit(source, target, prototypes={"DET": ["ehto"]})

    trees = list(toys.trees(120))
    yield "parser-product", Parser(grammars=2, cycles=3).fit(trees)
    for method in "split-merge", "latent", "inherit", "pcfg":
        yield f"parser-{method}", Parser(method=method).fit(trees)


def answers(model):
    """As JSON holds them."""
    found = {"labels": model.labels_, "sentences": []}
    for sentence in model.annotate([line.split() for line in TEXT]):
        layers = sentence.tokens, sentence.spans, sentence.analyses, str(sentence.tree)
        found["sentences"].append(layers)
    if model.method in ("spread", "runs", "lattice", "projection"):
        found["suggestions"] = [asdict(one) for one in model.suggest(4)]
    if hasattr(model, "explain") and (model.KIND, model.method) != ("fields", "mrf"):
        words = TEXT[3 if model.KIND == "fields" else 0].split()
        words[1] = found["suggestions"][0]["word"] if "suggestions" in found else words[1]
        found["explanations"] = [asdict(model.explain(words, i)) for i in (0, 1, 7)]
    return json.loads(json.dumps(found))


if __name__ == "__main__":
    warnings.simplefilter("ignore", fewform.InputWarning)
    for name, model in models():
        model.save(path := Path(sys.argv[1], f"{name}.model"))
        path.with_suffix(".json").write_text(json.dumps(answers(fewform.load(path))) + "\n")
