"""What a model learns of how its language is written, and keeps."""

import json
import random
from pathlib import Path

import pytest
import toy
import toys

import fewform as library
from fewform import FieldExtractor, Parser, Segmenter, Tagger

pytestmark = pytest.mark.filterwarnings("ignore::fewform.InputWarning")
GERMAN = [
    "Die Stadt wartet am {n}. Mai auf die Regierung.",
    "Der Zug kommt um ca. {n} Uhr in die Stadt.",
    "Die Leute fragen Abg. Huber, ob der Zug kommt.",
    "Der Brief von Abg. Maier kam am {n}. Juni.",
    "Wir sehen, wie der Zug und die Leute kommen, und wir warten.",
]
NEW = "Er kam am 3. Mai zu Abg. Kern. Die Zahl war 12. Der Zug fuhr ab."


def german(size=200):
    draw = random.Random(0)
    return " ".join(draw.choice(GERMAN).format(n=draw.randint(1, 28)) for _ in range(size))


def split(model, text):
    return ["|".join(sentence.words) for sentence in model.annotate([text])]


def reloaded(model, folder):
    model.save(folder / "m")
    return library.load(folder / "m")


@pytest.mark.parametrize("kind", [Tagger, Segmenter, FieldExtractor])
def test_the_text_shows_which_stops_end_no_sentence(kind, tmp_path):
    model = kind(unit="sentence").fit([german()])
    wanted = ["Er|kam|am|3|.|Mai|zu|Abg.|Kern|.", "Die|Zahl|war|12|.", "Der|Zug|fuhr|ab|."]
    assert split(model, NEW) == split(reloaded(model, tmp_path), NEW) == wanted


def test_months_alone_show_ordinals():
    text = " ".join(
        f"Anna kommt am {n}. {month} her." for n in range(9) for month in ("Mai", "Juli")
    )
    assert len(split(Tagger().fit([text]), "Er kam am 3. Mai her. Anna ging.")) == 2


def test_another_text_teaches_otherwise(tagger):
    assert len(split(tagger, "It was 3. Anna came to the Abg. Kern left.")) == 3


@pytest.mark.parametrize("source", ["generator", "standard input"])
def test_a_text_that_can_be_read_once_is_learnt_from_whole(source, fewform, tmp_path, monkeypatch):
    monkeypatch.setattr("fewform.model.splitting._SAMPLE", 3000)
    lines = [german(20) + "\n\n"] * 9 + ["Das ist das Ende.\n"]
    if source == "generator":
        model = Tagger().fit(iter(lines))
    else:
        fewform("train", "tagger", "-", "-o", tmp_path / "m", input="".join(lines))
        model = library.load(tmp_path / "m")
    assert {"Abg.", "Ende"} <= set(model.fitted.words)
    assert model.fitted.words == Tagger().fit(lines).fitted.words


def test_clitics_that_the_list_names_are_split_off(tmp_path):
    text = [*map(" ".join, toy.text(100)), *["they don't see l'Europe, dit-il ."] * 5]
    listed = toy.PROTOTYPES | {"CLITIC": ["n't", "l'", "-il"]}
    model = reloaded(Tagger().fit(text, prototypes=listed), tmp_path)
    (sentence,) = model.annotate(["L’Europe DOESN'T mind, dit-il, o'clock"])
    assert "|".join(sentence.words) == "L’|Europe|DOES|N'T|mind|,|dit|-il|,|o'clock"
    assert model.predict(["they don't"])[0][-1] == "CLITIC"


def test_raw_text_is_split_as_the_training_tokens_were():
    tokens = [
        "d'",
        "Europe",
        ",",
        "d'",
        "eau",
        ",",
        "d'abord",
        ",",
        "it",
        "'s",
        ",",
        "he",
        "'s",
        ",",
        "etc.",
        ",",
        "3.",
        "Mai",
        ",",
        "4.",
        "Mai",
        ".",
    ]
    model = Tagger().fit([*toy.text(100), tokens])
    assert split(model, "d'Italie d'abord she's etc. am 9. Juni") == [
        "d'|Italie|d'abord|she|'s|etc.|am|9.|Juni"
    ]


def test_an_apostrophe_that_is_a_letter_makes_no_clitic():
    tokens = ["bo'", ",", "bo'", ",", "bo'ladi", ",", "bo'lsa", ",", "bo'ldi", "."]
    assert split(Tagger().fit([*toy.text(100), tokens]), "bo'lib") == ["bo'lib"]


def test_a_parser_splits_as_its_treebank():
    trees = list(toys.trees(60))
    for tree in trees[:3]:
        tree.words[0] = "l'"
    assert split(Parser(method="pcfg").fit(trees), "l'eau") == ["l'|eau"]


def test_a_word_that_a_line_breaks_is_one_with_offsets_over_both(fewform, tmp_path):
    reloaded(Tagger().fit([german()]), tmp_path)
    text = "Die Regie-\nrung und die Stadt-\nLeute. Die Regierung."
    output = fewform("run", tmp_path / "m", "--format", "jsonl", input="Die Regie-\r\n rung kam.")
    assert json.loads(output.stdout)["tokens"][1]["text"] == "Regierung"
    first, _ = library.load(tmp_path / "m").annotate([text])
    assert first.words == ["Die", "Regierung", "und", "die", "Stadt", "-", "Leute", "."]
    assert [text[token.start : token.end] for token in first.tokens][1:3] == ["Regie-\nrung", "und"]


def test_a_text_that_breaks_its_words_teaches_to_join_new_ones():
    model = Tagger().fit([german().replace("Leute k", "Leu-\nte k")])
    assert split(model, "Ein Bahn-\nhof, ein Stadt-\nzug") == ["Ein|Bahnhof|,|ein|Stadt|-|zug"]


def test_a_value_is_cut_whole_from_wrapped_text():
    text = [" ".join(words) for words, _ in toys.prose(300)]
    model = FieldExtractor(unit="paragraph").fit(text, prototypes=toys.NAMES)
    record = "the road to Ta-\nvira was closed ."
    assert model.extract([record]) == [{"LOC": ["Ta-\nvira"]}]
    assert next(model.annotate([record])).spans[0][1:4] == ("Ta-\nvira", 12, 20)


def dotless(word):
    return word.replace("e", "ı")


def shouted(word):
    return word.replace("i", "İ").upper()


def test_capitals_fold_as_the_language_folds_them():
    text = [list(map(dotless, words)) for words in toy.text()]
    listed = {label: list(map(dotless, words)) for label, words in toy.PROTOTYPES.items()}
    model, long = Tagger().fit(text, prototypes=listed), [s for s in text[:100] if len(s) > 3]
    assert model.predict([list(map(shouted, words)) for words in long]) == model.predict(long)
    assert model.fitted.guess_parts("THI")["the same word in another case"].any()


def test_a_segmenter_folds_capitals_likewise():
    words = [word.replace("a", "ı") for word in toys.analyses()]
    model = Segmenter().fit(words)
    found = model.predict(list(map(shouted, words[:200])))
    assert found == [list(map(shouted, morphs)) for morphs in model.predict(words[:200])]


def test_a_model_of_format_1_keeps_its_own_splitting(tmp_path):
    model = library.load(Path(__file__).parent / "models/format-1/tagger-spread.model")
    text = '"Why not?" Anna asked. Ինչպե՞ս ང་མ 北\n京'
    wanted = ['"|Why|not|?|"', "Anna|asked|.", "Ինչպե|՞|ս|ང|་|མ|北|京"]
    assert split(model, text) == split(reloaded(model, tmp_path), text) == wanted
