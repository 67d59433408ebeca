"""Each reader on its file as people save it, and on any text at all."""

import contextlib
import json
import struct

import pytest
from hypothesis import given
from hypothesis import strategies as st
from test_linguists import TOOLBOX

from fewform import InputError, Segmenter, TextFile, load
from fewform.formats import evidence, links, morphs, prototypes, trees
from fewform.formats.counts import words_in
from fewform.text.tokenizer import Tokenizer


def sentences(file):
    return [(s.words, s.labels, s.analyses) for s in file.sentences()]


def listed(file):
    return [(k, v.words) for k, v in prototypes.load(file.path, file.encoding).labels.items()]


def labelled(file):
    return [(s.words, s.labels) for s in evidence.load(None, file, None, as_fields=True)[1]]


def dictionary(file):
    return evidence.load(None, None, file)[0].dictionary


def treebank(file):
    return [tree for tree, _, _ in trees.trees_in(file)]


READERS = {
    "list.txt": ("NOUN: café dog\nDET: the\n", listed),
    "dictionary.tsv": ("café\tNOUN\ncan\tAUX NOUN\n", dictionary),
    "morphs.tsv": ("cafés\tcafé s\ndogs\tdog s\n", lambda f: list(morphs.segmented(f))),
    "tokens.conll": ("-DOCSTART- -X- O\n\ncafé NN B-NP B-LOC\nis VBZ B-VP O\n", labelled),
    "tokens.csv": ("1;café;NOUN\n2;is;AUX\n", labelled),
    "export.json": ('[\n{"text": "a café", "label": [[2, 6, "LOC"]]}\n]\n', labelled),
    "counts.txt": ("# note\n1 200 café\n3 dogs\n", lambda f: list(words_in(f, Tokenizer())[0])),
    "trees.mrg": ("(S (NN café)\n  (VB is))\n(NP (NN a))\n", treebank),
    "links.align": ("0-0 1-2\n0-1\n", lambda f: [x.sure for x in links.load(f)[0] if x.sure]),
    "texts.tbt": (TOOLBOX.replace("hound", "café"), sentences),
}
CHANGES = {
    "windows": lambda text: ("\ufeff" + text.replace("\n", "\r\n"), "utf-8"),
    "old mac": lambda text: (text.replace("\n", "\r"), "utf-8"),
    "no last line end": lambda text: (text.rstrip(), "utf-8"),
    "stray space": lambda text: (text.replace("\n", " \n") + "\n\n", "utf-8"),
    "utf-16": lambda text: (text, "utf-16"),
    "cp1252": lambda text: (text, "cp1252"),
}


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize("name", READERS)
def test_a_file_reads_however_it_was_saved(name, change, write):
    clean, read = READERS[name]
    wanted = read(TextFile(write(name, clean)))
    text, encoding = CHANGES[change](clean)
    path = write(name, text.encode(encoding))
    assert wanted
    assert read(TextFile(path, encoding=encoding)) == wanted
    if text.encode(encoding) != text.encode():
        with pytest.raises(InputError, match=r"(?i)not utf-8.*--encoding"):
            read(TextFile(path))


@pytest.mark.parametrize("name", READERS)
def test_any_text_gives_a_result_or_our_error(name, write):
    clean, read = READERS[name]
    pieces = [*clean.split(" "), *' \n\t-?p()#{}:,"\\²٣', "# Sentence pair", "NULL ({ 1 })"]

    @given(st.lists(st.sampled_from(pieces), max_size=25).map("".join))
    def check(text):
        with contextlib.suppress(InputError):
            assert read(TextFile(write(name, text))) is not None

    check()


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner),
    max_leaves=5,
)


def test_any_model_header_gives_the_same_model_or_our_error(model, tagger, write):
    content = model.read_bytes()
    end = 8 + struct.unpack("<Q", content[:8])[0]

    @given(st.data())
    def check(data):
        header = json.loads(content[8:end])
        ours = json.loads(header["__metadata__"]["fewform"])
        place = data.draw(st.sampled_from([ours, ours["values"], *header.values()]))
        place[data.draw(st.sampled_from(sorted(place)))] = data.draw(JSON)
        if place is not header["__metadata__"]:
            header["__metadata__"]["fewform"] = json.dumps(ours)
        text = json.dumps(header).encode()
        with contextlib.suppress(InputError):
            found = load(write("m", struct.pack("<Q", len(text)) + text + content[end:]))
            assert found.predict(toy := [["the", "dog"]]) == tagger.predict(toy)

    check()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", "\ufeff   3 walked\r\n\r\n  12 talks\r\n"),
        ("a.tsv", "walked\t3\ntalks\t12\n"),
        ("a.csv", 'My list;\nWord;Frequency\n"walked";3\n;\ntalks;12\n'),
    ],
)
@pytest.mark.filterwarnings("ignore:the list is small")
def test_word_counts_read_in_any_layout(name, content, write):
    model = Segmenter().fit(write(name, content)).fitted
    assert dict(zip(model.words, model.counts, strict=True)) == {"walked": 3, "talks": 12}


def test_a_list_of_counts_names_its_bad_line(write):
    with pytest.raises(InputError, match=r"line 3: expected a word and a whole number"):
        Segmenter().fit(write("a.csv", "word,count,note\nwalked,3.0,\ntalks,n/a,\n"))


def test_segmented_words_read_from_a_spreadsheet(write):
    path = write("a.csv", 'Word;Morphs\nwalked;walk ed\ndesign;"de sign, design"\n')
    assert list(morphs.segmented(path)) == [
        ("walked", [["walk", "ed"]]),
        ("design", [["de", "sign"], ["design"]]),
    ]
