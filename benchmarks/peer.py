"""The script that a user might write instead: the nearest prototype by SVD, then CRFsuite.

python benchmarks/peer.py TOKENISED_TEXT PROTOTYPES MODEL
python benchmarks/peer.py TOKENISED_TEXT MODEL
"""

import sys
from collections import Counter
from pathlib import Path

import pycrfsuite

CONTEXT_WORDS = 500
DIMENSIONS = 50
ITERATIONS = 30


def features(words: list[str]) -> list[list[str]]:
    lower = ["<s>", *(word.lower() for word in words), "</s>"]
    return [
        [
            "word=" + lower[i + 1],
            "end2=" + word[-2:],
            "end3=" + word[-3:],
            "before=" + lower[i],
            "after=" + lower[i + 2],
            "capital" if word[0].isupper() else "digit" if word[0].isdigit() else "plain",
        ]
        for i, word in enumerate(words)
    ]


def nearest_labels(sentences: list[list[str]], prototypes: dict[str, str]) -> dict[str, str]:
    """Each word takes the label of the prototype whose contexts are most like its own."""
    # Imported here, so that tagging does not wait for them.
    import numpy as np
    from scipy import sparse
    from scipy.sparse.linalg import svds

    counts = Counter(word for sentence in sentences for word in sentence)
    index = {word: number for number, (word, _) in enumerate(counts.most_common())}
    size = len(index)
    ids = np.array([index.get(word, size) for words in sentences for word in (*words, "", "")])
    blocks = []
    for offset in -2, -1, 1, 2:
        cells = np.ones(len(ids)), (ids, np.roll(ids, offset))
        blocks.append(sparse.csr_array(cells, (size + 1, size + 1))[:size, :CONTEXT_WORDS])
    contexts = sparse.hstack(blocks, "csr").sqrt()
    contexts = sparse.diags_array(1 / np.sqrt(contexts.power(2).sum(axis=1) + 1e-9)) @ contexts
    vectors, _, _ = svds(contexts, DIMENSIONS, random_state=0)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-9
    listed = [word for word in prototypes if word in index]
    nearest = (vectors @ vectors[[index[word] for word in listed]].T).argmax(axis=1)
    return {
        word: prototypes[listed[i]] for word, i in zip(index, nearest, strict=True)
    } | prototypes


def train(text: Path, prototype_list: Path, model: Path) -> None:
    sentences = [line.split() for line in text.read_text("utf-8").splitlines() if line]
    entries = [line.split() for line in prototype_list.read_text("utf-8").splitlines() if line]
    labels = nearest_labels(sentences, {word: row[0][:-1] for row in entries for word in row[1:]})
    trainer = pycrfsuite.Trainer(params={"max_iterations": ITERATIONS}, verbose=False)
    for words in sentences:
        trainer.append(features(words), [labels[word] for word in words])
    trainer.train(str(model))


def tag(model: Path, sentences: list[list[str]]) -> list[list[str]]:
    tagger = pycrfsuite.Tagger()
    tagger.open(str(model))
    return [tagger.tag(features(words)) for words in sentences]


def run(text: Path, model: Path) -> None:
    """Writes TSV."""
    sentences = [line.split() for line in text.read_text("utf-8").splitlines()]
    for pair in zip(sentences, tag(model, sentences), strict=True):
        print("".join([f"{word}\t{label}\n" for word, label in zip(*pair, strict=True)]))


if __name__ == "__main__":
    (train if sys.argv[3:] else run)(*map(Path, sys.argv[1:]))
