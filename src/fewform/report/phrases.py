"""What a parser is weakest at, and which trees its treebank should get."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from fewform.data.contexts import context_of
from fewform.data.sentence import Sentence
from fewform.data.trees import Tree
from fewform.parse.parser import Parser
from fewform.parse.words import form_of
from fewform.report.sections import Section, Some, scores_by_label
from fewform.report.steps import TITLE, Cause, Causes, Step, counted, opening
from fewform.score.tags import label_score
from fewform.score.trees import brackets_of, score_trees

# So many sentences can be given trees in an hour or two.
_SENTENCES = 20
# A longer sentence is slow to give a tree.
_LONGEST = 40
_RAREST = 5


def mistakes(parser: Parser, gold: list[Tree]) -> Iterator[Section]:
    guesses = parser.predict([list(tree.words) for tree in gold])
    right, wanted, made = Counter[str](), Counter[str](), Counter[str]()
    causes = defaultdict[str, Causes](Causes)
    for truth, guess in zip(gold, guesses, strict=True):
        sentence = Sentence(list(truth.words), " ".join(truth.words))
        (theirs, ours), places = brackets_of(truth, guess)
        for counts, brackets in (right, theirs & ours), (wanted, theirs), (made, ours):
            counts.update(label for label, _, _ in brackets.elements())
        instead, starts = {(i, j): label for label, i, j in ours - theirs}, sentence.starts()
        for label, i, j in (theirs - ours).elements():
            context = context_of(sentence, starts, places.index(i + 1) - 1, places.index(j))
            what = f"taken for {instead[i, j]}" if (i, j) in instead else "missed"
            causes[label].add(what, context.word, context)
    scores = {k: label_score(right[k], wanted[k], made[k]) for k in wanted | made}
    steps = [
        Step(k, f"scores {scores[k].f1:.0%} (F1), with {wanted[k]:,} in gold.", own.commonest())
        for k, own in sorted(
            causes.items(), key=lambda p: -wanted[p[0]] * (1 - scores[p[0]].f1) ** 2
        )
    ]
    hint = f"Against gold, the phrases score {score_trees(gold, guesses).f1:.1%} (F1). "
    if 2 * sum(wanted[label] for label in parser.labels_) < wanted.total():
        hint = "Gold uses another tag set than the model, so the two cannot be compared. Rename "
        hint += "the labels in the treebank or in gold."
    elif steps:
        hint += (
            "These lose most. A parser has no list: add trees with such phrases to its treebank."
        )
    yield from opening(parser.KIND, hint, steps)
    yield scores_by_label(scores, "phrases")


def doubts(parser: Parser) -> Iterator[Section]:
    skeleton, seen = parser.fitted.skeleton, Counter[str]()
    for parent, count, skipped in zip(
        skeleton.rules[:, 0].tolist(), skeleton.counts.tolist(), skeleton.skipped, strict=True
    ):
        for label in filter(None, [skeleton.labels[parent], *skipped]):
            seen[label] += count
    rarest = Counter(dict(seen.most_common()[-_RAREST:]))
    step = Step("Rarest phrases", "", [Cause("Seen least in the treebank", counted(rarest))])
    hint = (
        "A parser has no list: it needs more trees. `--text` finds sentences that are worth one, "
        "and `--gold` shows its mistakes."
    )
    yield Section(TITLE, hint, "steps", [step] if rarest else [])


def worth_a_tree(parser: Parser, text: list[Sentence]) -> Iterator[Section]:
    """Each pick has the most uses of new words for its length, but for those of earlier picks."""
    uses = Counter(form_of(word) for sentence in text for word in sentence.words)
    known = parser.fitted.words.features(list(uses))[:, 0].tolist()
    uses = Counter(
        {form: n for (form, n), seen in zip(uses.items(), known, strict=True) if not seen}
    )
    left = [(s, uses.keys() & map(form_of, s.words)) for s in text if len(s) <= _LONGEST]
    left, rows = [pair for pair in left if pair[1]], list[tuple[str, Some]]()
    total = len(left)
    while left and len(rows) < _SENTENCES:
        best = max(left, key=lambda pair: sum(map(uses.__getitem__, pair[1])) / len(pair[0]) ** 0.5)
        left = [pair for pair in left if pair[0].words != best[0].words]
        rows.append((" ".join(best[0].words), counted(Counter(sorted(best[1])))))
        for form in best[1]:
            uses[form] = 0
    if rows:
        hint = (
            "These have the commonest words that the treebank lacks. Parse them with `fewform "
            "run`, mend their trees, add those to the treebank and train again."
        )
        yield Section("Sentences to add", hint, "rows", rows, ["Sentence", "New words"], total)
