"""Treebanks in the manner of the Penn historical corpora."""

import pytest

from fewform import TextFile

WITH_LEMMAS = """/*
(A comment)
*/
( (CODE <P_1>))
( (IP-MAT (NP-SBJ *con*) (META (N-N Kafli-kafli)) (CODE {COM:x})
    (VBDI-1 brosti-brosa) (NPR-N Efra<dash/>Fossi-efri<dash/>foss) (NUM 0-0) (N a-b-a-b)
    (CP-REL (WNP-1 0) (C sem-sem) (IP-SUB (NP-SBJ *T*-1) (TO *) (NP *-2))) (, ---) (. .-.))
  (ID 2008.X,.1))
"""
CLEANED = "(ROOT (IP (VBDI brosti) (NPR-N Efra-Fossi) (NUM 0) (N a-b) (CP (C sem)) (, -) (. .)))"


def trees(path):
    return [str(sentence.tree) for sentence in TextFile(path, "brackets").sentences()]


@pytest.mark.parametrize("name", ["a.psd", "a.txt", "a.mrg"])
def test_only_the_text_becomes_words(name, write):
    assert trees(write(name, WITH_LEMMAS)) == [CLEANED]


def test_standard_input_reads_alike(fewform, write):
    arguments = "score", write("a.mrg", CLEANED), "-", "--json"
    assert '"f1": 1.0' in fewform(*arguments, input=WITH_LEMMAS).stdout


def test_a_corpus_without_lemmas_keeps_its_hyphens(write):
    content = "( (IP (NP *pro*) (N well-being) (C 0) (NUM 0) (PUNC *) (INTJ ha-ha) (V is)))"
    assert trees(write("a.psd", content)) == [
        "(ROOT (IP (N well-being) (NUM 0) (PUNC *) (INTJ ha-ha) (V is)))"
    ]


@pytest.mark.parametrize("name", ["a.mrg", "a.psd"])
def test_plain_trees_stay_whole(name, write):
    content = "(ROOT (S (NN 0) (X *) (JJ a-b) (JJ c-c) (UH *sigh*)))"
    assert trees(write(name, content)) == [content]
