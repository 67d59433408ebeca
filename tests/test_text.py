"""Finding words and sentences."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fewform.text.tokenizer import Tokenizer

# What Tibetan, Ethiopic and some ancient scripts write in place of a space.
SEPARATORS = "\u0f0b\u0f0c\u1361\u16eb\u2e31\U00010100\U0001039f\U000103d0\U0001091f"


def sentences(text, **settings):
    return [sentence.words for sentence in Tokenizer(**settings).split_text(text)]


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("ca\u0300 phe\u0302", "ca\u0300|phe\u0302"),
        ("किसान खेत में है", "किसान|खेत|में|है"),
        ("我去北京。", "我去|北京|。"),
        ("ฉันกินข้าว", "ฉัน|กิน|ข้าว"),
        ("用iPhone拍照", "用|iPhone|拍照"),
        ("Ọ̀gbẹ́ni kúrò", "Ọ̀gbẹ́ni|kúrò"),
        ("كَتَبَ الوَلَدُ، ثم", "كَتَبَ|الوَلَدُ|،|ثم"),
        ("می\u200cروم", "می\u200cروم"),
        ('צה"ל "כן"', 'צה"ל|"|כן|"'),
        ("𞤀𞤣𞤤𞤢𞤥 👩‍👩‍👧 ok", "𞤀𞤣𞤤𞤢𞤥|👩‍👩‍👧|ok"),
        ("\ufeff Hi.", "Hi|."),
        ("end.\u2028Next", "end|.|Next"),
        ("a\u00a0b\u2003c\u3000d\u200be", "a|b|c|d|e"),
        ("mail a@b.org or 555-0134 by 5:30pm", "mail|a@b.org|or|555-0134|by|5:30pm"),
        ("<Ann.Lee+x@mail.example.org>.", "<|Ann.Lee+x@mail.example.org|>|."),
        ("(see https://example.org/a_(b)?c=1&d=2).", "(|see|https://example.org/a_(b)?c=1&d=2|)|."),
        ("www.example.de, example.com/a.", "www.example.de|,|example.com/a|."),
        ("call (555) 555-0134.", "call|(555) 555-0134|."),
        ("+44 20 7946 0958 or +1-555-555-0134", "+44 20 7946 0958|or|+1-555-555-0134"),
        ("020 7946 0958, 555 555 0134", "020 7946 0958|,|555 555 0134"),
        ("in 1990 2000 1 000 000", "in|1990|2000|1|000|000"),
        ("$1,300.50 isn't 3%...", "$|1,300.50|isn't|3|%|..."),
        ("the U.S. well-known--yes", "the|U.S.|well|-|known|--|yes"),
        ("Ինչպե՞ս ես, արա՛", "Ինչպե՞ս|ես|,|արա՛"),
        ("ང་སློབ་མ་ཡིན།", "ང|སློབ|མ|ཡིན|།"),
        ("ሰላም፡ነው፡፡", "ሰላም|ነው|፡፡"),
        ("我去北\n京。", "我去|北京|。"),
        ("the govern-\nment is a government", "the|government|is|a|government"),
        ("a well-\nknown man", "a|well|-|known|man"),
        ("an inter\u00ad\r\n  esting one", "an|interesting|one"),
        ("ma³³ snake_case _so_ a_b@c.de", "ma³³|snake_case|_|so|_|a_b@c.de"),
        ('"Mr. Lee left Rome. Dr. Ng said No.', '"|Mr.|Lee|left|Rome|.|Dr.|Ng|said|No|.'),
    ],
)
def test_tokens(text, tokens):
    assert sentences(text, unit="paragraph") == [tokens.split("|")]


def test_word_characters_stay_in_words():
    text = "'ama ng'ombe' ka-tu=ma - ]x^"
    assert sentences(text, word_characters="'-=]^") == [
        ["'ama", "ng'ombe'", "ka-tu=ma", "-", "]x^"]
    ]
    assert sentences("'ama") == [["'", "ama"]]


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("Mr. Lee came\nhome. He slept.", ["Mr. Lee came\nhome.", "He slept."]),
        ("A title\n \nThe rest\r\n\r\nEnd", ["A title", "The rest", "End"]),
        (
            'He left. "Go home. It is late." She went.',
            ["He left.", '"Go home.', 'It is late."', "She went."],
        ),
        ('"Stop!" said he.', ['"Stop!" said he.']),
        ("Write to Ann.Lee@example.org now.", ["Write to Ann.Lee@example.org now."]),
        ("他说：“好。”我去。“你呢？”", ["他说：“好。”", "我去。", "“你呢？”"]),
        ("वह घर गया। मैं आया।", ["वह घर गया।", "मैं आया।"]),
        (
            "Il dit : « Viens ! » Elle vient. Quoi ? Rien.",
            ["Il dit : « Viens ! »", "Elle vient.", "Quoi ?", "Rien."],
        ),
        ("ང་སློབ་མ་ཡིན། །ཁྱེད་རང་སུ་ཡིན། །", ["ང་སློབ་མ་ཡིན། །", "ཁྱེད་རང་སུ་ཡིན། །"]),
        ("Ես եկա: Ժամը 12:30 է. ուշ է: Նա գնաց:", ["Ես եկա:", "Ժամը 12:30 է. ուշ է:", "Նա գնաց:"]),
        ("እሱ መጣ፡፡ እሷ ሄደች::እኔ፡ቀረሁ።", ["እሱ መጣ፡፡", "እሷ ሄደች::", "እኔ፡ቀረሁ።"]),
        ("वह घर गया | मैं आया|", ["वह घर गया |", "मैं आया|"]),
        ("Πού είσαι; Εδώ είμαι.", ["Πού είσαι;", "Εδώ είμαι."]),
        ("سلام ہے۔ کیا حال ہے؟ ٹھیک", ["سلام ہے۔", "کیا حال ہے؟", "ٹھیک"]),
        ("ის მოვიდა. მე წავედი.", ["ის მოვიდა.", "მე წავედი."]),
        ("သူလာတယ်၊ ငါသွားတယ်။ ဟုတ်တယ်။", ["သူလာတယ်၊ ငါသွားတယ်။", "ဟုတ်တယ်။"]),
        ("Note: One; Two | Three", ["Note: One; Two | Three"]),
        ('"Why not?" Anna asked. "Yes!" "No!"', ['"Why not?" Anna asked.', '"Yes!"', '"No!"']),
        ('እሱም "ትመጣለህ?" ብሎ ጠየቀ።', ['እሱም "ትመጣለህ?" ብሎ ጠየቀ።']),
        ("「行く。」と言った。雨だ。", ["「行く。」と言った。", "雨だ。"]),
        ("Ito et al. [2011] saw Vol. 2 there.", ["Ito et al. [2011] saw Vol. 2 there."]),
        ("1. Go to J. R. Lee.[3] Then stop.", ["1. Go to J. R. Lee.[3]", "Then stop."]),
        ('Hi."Bye."', ["Hi.", '"Bye."']),
        ("The dog ran . The cat sat .", ["The dog ran .", "The cat sat ."]),
    ],
)
def test_sentences(text, found):
    assert [sentence.text for sentence in Tokenizer().split_text(text)] == found


def test_units():
    text = "One. Two\nthree.\n\nFour."
    assert sentences(text, unit="line") == [["One", ".", "Two"], ["three", "."], [], ["Four", "."]]
    assert sentences(text, unit="paragraph") == [["One", ".", "Two", "three", "."], ["Four", "."]]


def test_text_with_no_blank_line_is_read_as_a_stream():
    read = 0

    def lines():
        nonlocal read
        for read in range(1, 20_001):  # noqa: B007
            yield "here it ends. It starts\n"

    found = Tokenizer().split(lines())
    next(found)
    assert read < 2000
    rest = list(found)
    assert {sentence.text for sentence in rest[:-1]} == {"It starts\nhere it ends."}
    assert [sentence.line for sentence in rest] == list(range(1, 20_001))


@pytest.mark.parametrize("piece", ["z", "a.", "a@", "1-", "(", "'", "\u0301", "中", "1 ", "www."])
def test_a_very_long_run_is_answered_whole(piece):
    text = piece * (300_000 // len(piece))
    assert "".join(word for words in sentences(text) for word in words) == text.replace(" ", "")


@given(
    text=st.text() | st.text("aA1 .,!\"'«»()@:/+-\n\r\u2028\ufeff\u0301İ我。😀\u00adང་።"),
    unit=st.sampled_from(["sentence", "line", "paragraph"]),
)
def test_offsets_index_the_text_and_nothing_visible_is_lost(text, unit):
    end = 0
    gaps = ""
    for sentence in Tokenizer(unit).split_text(text):
        assert text[sentence.start :].startswith(sentence.text)
        for token in sentence.tokens:
            assert token.start >= end
            written = text[token.start : token.end]
            assert re.sub(r"[-\u00ad]?[ \r]*\n *", "", written) == token.text
            assert token.text == token.text.strip() != ""
            gaps += text[end : token.start]
            end = token.end
    assert all(mark in f" {SEPARATORS}" or not mark.isprintable() for mark in gaps + text[end:])
