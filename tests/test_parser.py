"""Trees in and out, the parser, and inside-outside against enumeration."""

import json
from dataclasses import replace
from itertools import product

import nltk
import numpy as np
import pytest
import toys
from hypothesis import given
from hypothesis import strategies as st

import fewform as library
from fewform import InputError, InputWarning, Parser, score_trees
from fewform.data.corpus import Corpus
from fewform.formats import brackets
from fewform.formats.trees import trees_in
from fewform.parse import heads, paper, scorer, training
from fewform.parse.forest import SAME
from fewform.parse.grammar import FullGrammar
from fewform.parse.lexicon import Entries, Lexicon
from fewform.parse.splitting import Batch, Counts, Treebank
from fewform.parse.treebank import derive
from fewform.parse.words import Words
from fewform.runtime.matrices import one_hot

TREES, TEST = list(toys.trees(220)), list(toys.trees(50, seed=1))
AMBIGUOUS = [
    "(S (X (A a) (A a)) (A a))",
    "(S (A a) (X (B a) (A b)))",
    "(S (X (X (B a)) (B b)) (Y (Z (A a))))",
    "(X (A a) (B a) (X (B b)))",
]


def read(*texts):
    return [tree for tree, _, _ in trees_in(texts)]


def treebank_of(trees, smooths=False):
    skeleton, derivations = derive(trees, None, 0, 1)
    tokens = [word for tree in trees for word in tree.words]
    words = Words.of(tokens, Corpus.of(tree.words for tree in trees), 0, 1)
    entries, token_entries = Entries.of(words.features(tokens), derivations.tags)
    return Treebank(skeleton, derivations, entries, token_entries, smooths)


@pytest.fixture(scope="module")
def parser(models):
    return library.load(models("parser"))


@pytest.mark.parametrize(
    "text",
    [
        "(ROOT (S (NP (N-D it)) (VP (V ran))))",
        "A title\n\n( (S (NP-SBJ-1 (N-D it))\r\n  (VP=2 (V ran) (NP (-NONE- *T*-1))))\n (ID x.1))",
        "# a comment\n(S(NP(N-D it))(VP(V ran)))",
        "(TOP (S (NP (N-D it)) (VP (V ran))))",
    ],
)
def test_brackets_are_read_as_treebanks_hold_them(text):
    assert list(map(str, read(text))) == ["(ROOT (S (NP (N-D it)) (VP (V ran))))"]


@pytest.mark.parametrize(
    "text", ["(S (NN f(x)))", "(S (NN a)", "(S (NN a)))", "(S (NN a b))", "(S (NN))", "(" * 9000]
)
def test_bad_brackets_are_refused_with_their_line(text, write):
    with pytest.raises(InputError, match="line 2"):
        list(trees_in(write("t.mrg", "(S (A a))\n" + text)))


def test_a_deep_tree_is_read_scored_and_learnt_from():
    deep = "".join(f"(S (A w{i % 3}) " for i in range(1200)) + "(A z)" + ")" * 1200
    assert score_trees([deep], [deep]).matched == 1200
    with pytest.warns(InputWarning, match="only 1 trees"):
        assert Parser(method="pcfg").fit([deep]).predict([["w1", "w2", "z"]])[0].constituents


def test_scores_follow_evalb():
    gold = "(S (NP (D a) (N b)) (: -) (VP (V c) (PRT (R d))) (X (. .)))"
    guess = "(S (D a) (NP (N b) (HYPH -) (V c)) (VP (ADVP (R d))) (. .))"
    scores = score_trees([gold, gold], [guess, "(())"])
    assert (scores.matched, scores.gold, scores.predicted, scores.crossing) == (2, 8, 4, 1)
    with pytest.raises(InputError, match="has the words"):
        score_trees([gold], ["(S (D a))"])


@pytest.mark.parametrize(("horizontal", "vertical"), [(0, 1), (1, 2), (2, 3)])
def test_binarising_and_markovising_are_undone(horizontal, vertical):
    trees = read(
        "(S (A a) (B b) (X (Y (Z (C c) (D d) (E e)))) (F f) (G g))",
        "(ROOT (A a) (H h))",
        "(ROOT (I i))",
    )
    with pytest.warns(InputWarning):
        model = Parser(method="pcfg", horizontal=horizontal, vertical=vertical).fit(trees * 20)
    assert list(map(str, model.predict([tree.words for tree in trees]))) == list(map(str, trees))


def test_heads_come_from_penn_rules_a_file_or_the_trees(write):
    assert (
        heads.head_of(heads.rules_for([("NP", ["DT", "NN"])]), "NP", ["DT", "NN", "NN", "."]) == 2
    )
    learnt = heads.rules_for([("K", ["p", "q"]), ("K", ["q", "r", "."]), ("L", ["p", "r"])])
    assert heads.head_of(learnt, "K", ["r", "q", "p"]) == 1
    assert heads.head_of(heads.parse([(1, "K Right p r")]), "K", ["r", "p", "q"]) == 1
    with pytest.raises(InputError, match="line 1"):
        Parser().fit(TREES, heads=write("h.txt", "NP NN"))


@pytest.mark.parametrize("method", ["product", "split-merge", "latent", "inherit", "pcfg"])
def test_each_method_learns_the_toy_grammar(method):
    dev = TEST[:10] if method in ("product", "split-merge") else None
    settings = {"iterations": 10} if method in ("latent", "inherit") else {}
    assert Parser(method=method, **settings).fit(TREES, dev=dev).score(TEST) > 0.98


def derivations_of(forest, node):
    """Each as its edges."""
    if node <= len(forest.leaf_tokens):
        return [[]]
    return [
        [edge, *left, *right]
        for edge in np.flatnonzero(forest.edges[:, 0] == node)
        for left, right in product(*(derivations_of(forest, n) for n in forest.edges[edge, 2:]))
    ]


def table_of(grammar, rule):
    """Parent × left × right."""
    if isinstance(grammar, FullGrammar):
        return grammar.layout.table(grammar.weights, rule)
    same = np.eye(grammar.drawn.shape[1])
    drawn = [np.tile(grammar.drawn[row], (len(same), 1)) for row in grammar.draws[rule]]
    kinds = (same, drawn[1]), (drawn[0], same), (same, same), drawn
    tables = [np.einsum("a,ab,ac->abc", grammar.by_value[rule], *kind) for kind in kinds]
    return np.tensordot(grammar.patterns[rule], tables, 1)


@pytest.mark.filterwarnings("ignore::fewform.InputWarning")
@pytest.mark.parametrize("method", ["pcfg", "latent", "inherit", "split-merge"])
@pytest.mark.parametrize("values", [2, 9])
def test_inside_outside_matches_enumeration(method, values):
    # Repeated, INHERIT's rules are common enough to have tables of their own.
    trees = AMBIGUOUS * (3 if method == "inherit" else 1)
    model = Parser(method=method, values=values, iterations=1, cycles=2).fit(trees).fitted
    model = replace(model, spans="nothing")
    chart = model.chart([["a", "a", "b"]], np.full(3, -1))
    forest, rules = chart.forest, model.skeleton.rules
    leaves = np.ones((len(forest.leaf_tokens), 1), np.float32)
    if model.grammars:
        (grammar,) = model.grammars
        leaves = Lexicon(model.entries, grammar.word_counts, grammar.sizes, True).lifts(
            chart.groups, forest.leaf_tags
        )
    plain = model.skeleton.counts / np.bincount(rules[:, 0], model.skeleton.counts)[rules[:, 0]]

    wanted, total, trees = np.zeros(len(forest.edges)), 0.0, derivations_of(forest, forest.roots[0])
    for edges in trees:
        insides = dict(enumerate(leaves * np.exp(forest.leaf_biases)[:, None], 1)) | {
            0: np.ones(64)
        }
        for edge in reversed(edges):
            parent, rule, left, right = forest.edges[edge]
            insides[parent] = insides[right]
            if rule != SAME:
                table = table_of(grammar, rule) if model.grammars else plain[rule].reshape(1, 1, 1)
                _, rows, columns = table.shape
                insides[parent] = np.einsum(
                    "abc,b,c", table, insides[left][:rows], insides[right][:columns]
                )
        wanted[edges] += insides[parent].mean()
        total += insides[parent].mean()
    assert len(trees) > 5
    if model.grammars:
        found = grammar.inside_outside(forest, leaves)
        assert found.scales[forest.roots[0]] == pytest.approx(np.log(total), abs=1e-3)
    assert np.allclose(
        found.posteriors if model.grammars else chart.posteriors, wanted / total, atol=1e-3
    )


def test_plain_em_never_lowers_the_likelihood():
    treebank, random = treebank_of(TREES), np.random.default_rng(0)
    batch, counts = (
        Batch(treebank, treebank.trees),
        Counts.plain(treebank).split(treebank, 3, random),
    )
    full = [
        found.scales[batch.forest.roots].sum() for _, found in counts.improve(treebank, [batch], 25)
    ]
    settings = Parser(values=3, iterations=50, split_share=1.0)
    # INHERIT's second half, once splitting has ended, is plain EM.
    run = paper.steps(paper.Estimator(treebank, settings, 1.0), batch, settings, random)
    inherited = [value for _, value in run][26:]
    for values in full, inherited:
        assert np.diff(values).min() > -0.01
        assert values[-1] > values[0]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("more", [{}, {"patterns": "head,both"}, {"draws": "symbol"}])
def test_inherit_finds_agreement_in_number(more, seed):
    treebank = treebank_of(TREES, smooths=True)
    settings = Parser(values=2, iterations=80, split_share=1.0, **more)
    batch, random = Batch(treebank, treebank.trees), np.random.default_rng(seed)
    grammar = paper.train(treebank, batch, settings, random)
    tokens = [word for tree in TREES for word in tree.words]
    value = dict(
        zip(tokens, grammar.word_counts[treebank.token_entries].argmax(axis=1), strict=True)
    )
    assert (
        value["dog"]
        == value["cat"]
        == value["sees"]
        != value["dogs"]
        == value["cats"]
        == value["see"]
    )


def test_by_default_inherit_prefers_a_verb_that_agrees():
    model = Parser(method="inherit").fit(TREES).fitted

    def log_chance(noun, verb):
        chart = model.chart([["the", noun, verb, "the", "cow", "."]], np.full(6, -1))
        (grammar,), forest = model.grammars, chart.forest._replace(leaf_biases=0)
        lexicon = Lexicon(model.entries, grammar.word_counts, grammar.sizes, True)
        leaves = lexicon.lifts(chart.groups, forest.leaf_tags)
        return grammar.inside_outside(forest, leaves).scales[forest.roots[0]]

    for noun, verb in product(["dog", "cat", "bird"], ["see", "like", "hear"]):
        agreeing = log_chance(noun, verb + "s"), log_chance(noun + "s", verb)
        assert min(agreeing) > max(log_chance(noun, verb), log_chance(noun + "s", verb + "s"))


def test_only_common_rules_draw_values_in_their_own_way():
    treebank = treebank_of([*TREES, *read("(S (NP (NN dog)) (IN in) (. .))")], smooths=True)
    skeleton, batch = treebank.skeleton, Batch(treebank, treebank.trees)
    by_rule, by_symbol = (
        paper.train(treebank, batch, Parser(draws=draws, iterations=3), np.random.default_rng(0))
        for draws in ("rule", "symbol")
    )
    children, is_rare = skeleton.rules[:, 1:3], skeleton.counts == 1
    assert is_rare.any()
    assert (by_symbol.draws == children).all()
    assert (by_rule.draws[is_rare] == children[is_rare]).all()
    own = by_rule.draws[~is_rare][children[~is_rare] > 0]
    assert sorted(own) == list(range(len(skeleton.names), len(by_rule.drawn)))
    totals = one_hot(skeleton.rules[:, 0]).T @ by_rule.by_value
    assert np.allclose(totals[1 : skeleton.phrases], 1, atol=1e-4)


def test_the_scorers_gradient_matches_finite_differences():
    draw, bounds = np.random.default_rng(0), np.array([0, 5, 6, 9])
    tables = {
        k: draw.normal(0, 0.1, shape).astype(np.float32)
        for k, shape in scorer.shapes(1, 3, 2).items()
    }
    tables["features"] = draw.normal(size=(9, scorer.WIDTH)).astype(np.float32)

    def run(own):
        return scorer.Forward(own, own["features"], bounds, scorer.all_spans(bounds))

    found = run(tables)
    pulls = [
        draw.normal(size=s.shape).astype(np.float32) for s in (found.tag_scores, found.span_scores)
    ]
    slopes, slopes["features"] = found.gradients(*pulls)
    for name, slope in slopes.items():
        step = slope * np.float32(1e-3 / np.linalg.norm(slope))
        ahead, behind = (run(tables | {name: tables[name] + sign * step}) for sign in (1, -1))
        change = (pulls[0] * (ahead.tag_scores - behind.tag_scores)).sum()
        change += (pulls[1] * (ahead.span_scores - behind.span_scores)).sum()
        assert change / 2 == pytest.approx((slope * step).sum(), rel=0.05)


def test_every_sentence_gets_a_tree_and_lines_stay_in_step(models, fewform):
    text = "I like f(x) and :) .\n\n" + "dog " * 201 + "\nthe dog sees .\n"
    run = "run", models("parser"), "--tokenized"
    result = fewform(*run, input=text)
    odd, blank, long, _ = result.stdout.splitlines()
    assert nltk.Tree.fromstring(odd).leaves() == ["I", "like", "f-LRB-x-RRB-", "and", ":-RRB-", "."]
    assert (blank, len(nltk.Tree.fromstring(long).leaves())) == ("", 201)
    assert "got a fallback" in result.stderr
    *_, long, plain = map(
        json.loads, fewform(*run, "--format", "jsonl", input=text).stdout.splitlines()
    )
    assert (long["fallback"], plain["fallback"]) == (True, False)
    assert plain["constituents"][1] == {
        "label": "NP",
        "first": 0,
        "end": 2,
        "confidence": pytest.approx(1, abs=0.01),
    }
    assert (
        "└─ S\n   ├─ NP\n   │  ├─ DT  the" in fewform(*run, "--format", "text", input=text).stdout
    )


def test_given_tags_are_kept_only_if_they_are_the_treebanks(parser, write):
    own, other = parser.predict(
        write("t.tsv", "the\tDT\nsees\tNN\ndog\tVB\n.\t.\n\nthe\tDET\ndog\tVB\nsees\t\n.\t\n")
    )
    assert (own.tags, other.tags) == (["DT", "NN", "VB", "."], ["DT", "NN", "VB", "."])
    assert not own.fallback


@pytest.mark.filterwarnings("ignore::fewform.InputWarning")
def test_raw_text_is_split_as_the_treebank_is():
    model = Parser(method="pcfg").fit(["(S (V do) (R n't) (V go))"] * 3, extra_text=["we go (far)"])
    assert model.predict(["Don’t go"])[0].words == ["Do", "n’t", "go"]


def test_stopped_training_goes_on_from_its_last_cycle(fewform, write, tmp_path, monkeypatch):
    train = (
        "train",
        "parser",
        write("t.mrg", "\n".join(map(str, TREES))),
        "--set",
        "grammars=1",
        "--set",
        "cycles=4",
        "-o",
    )
    fewform(*train, tmp_path / "whole")
    cycles, real = [], training.cycle

    def cycle(*arguments):
        cycles.append(1)
        if len(cycles) == 4:
            raise KeyboardInterrupt
        return real(*arguments)

    monkeypatch.setattr(training, "cycle", cycle)
    fewform(*train, tmp_path / "m", status=130)
    assert "after cycle 3" in fewform(*train, tmp_path / "m").stderr
    assert len(cycles) == 5
    assert (tmp_path / "m").read_bytes() == (tmp_path / "whole").read_bytes()
    assert not list(tmp_path.glob("*.unfinished"))


@given(st.text("()ab \n-#", max_size=40))
def test_any_brackets_give_trees_or_our_error(text):
    try:
        trees = [tree for _, tree in brackets.parse(enumerate(text.split("\n")))]
    except InputError:
        return
    assert [tree.words for tree in read(*map(str, trees))] == [t.words for t in trees if t.words]
