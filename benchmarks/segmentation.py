"""The segmenter beside Morfessor, FlatCat and SentencePiece."""

import io
import random
import sys
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path

import flatcat
import morfessor
import sentencepiece
import tune_segmenter
from common import OPTIONS, Table, compared, cost, fewform_cost, one_core, row, seconds, some

import fewform
from fewform import Segmenter, score_morphs
from fewform.formats.counts import counted_words
from fewform.formats.morphs import segmented
from fewform.integrations.tokenizers import to_tokenizer

morfessor.utils.show_progress_bar = flatcat.utils.show_progress_bar = False
# How many different neighbours make an affix likely. FlatCat's command has no default for it.
PERPLEXITY_THRESHOLDS = 5, 10, 30
Split = Callable[[list[str]], list[list[str]]]


def languages(data: Path) -> list[Path]:
    return some(sorted(path.parent for path in data.glob("segment/*/words.txt")))


def counts_in(path: Path) -> dict[str, int]:
    return counted_words(path.read_text("utf-8").splitlines())[0]


def words_in(path: Path) -> list[str]:
    return [word for word, _ in segmented(path)]


def labels(folder: Path, count: int) -> list[list[str]]:
    return [alternatives[0] for _, alternatives in segmented(folder / "train.tsv")][:count]


def morfessor_on(words: list[str]) -> Split:
    """With its defaults, on types."""
    random.seed(0)
    model = morfessor.BaselineModel(forcesplit_list=["-"])
    model.load_data([(1, word) for word in words])
    model.train_batch()
    return lambda given: [model.viterbi_segment(word)[0] for word in given]


def flatcat_from(analyses: list[list[str]], threshold: float) -> Split:
    """It starts from Morfessor's analyses, and trains as its command does."""
    usage = flatcat.MorphUsageProperties(ppl_threshold=threshold)
    model = flatcat.FlatcatModel(usage, forcesplit=["-"], ml_emissions_epoch=0)
    model.add_corpus_data((1, tuple(morphs)) for morphs in analyses)
    model.initialize_hmm()
    model.train_batch(max_epochs=4, max_resegment_iterations=2)
    return lambda given: [list(model.viterbi_segment(word)[0]) for word in given]


def f1(gold: Path, split: Split) -> float:
    return score_morphs(gold, split(words_in(gold))).f1


def exported(segmenter: Segmenter) -> Split:
    tokenizer = to_tokenizer(segmenter)

    def split(words: list[str]) -> list[list[str]]:
        found = zip(words, tokenizer.encode_batch(words), strict=True)
        cuts = (
            (word, sorted({0, len(word), *(end for _, end in own.offsets)})) for word, own in found
        )
        return [[word[i:j] for i, j in pairwise(own)] for word, own in cuts]

    return split


def accuracy(data: Path, split: str) -> Table:
    folders = languages(data)

    def own(folder: Path, count: int = 0, without: set[str] = frozenset()) -> Segmenter:
        counts = {w: n for w, n in counts_in(folder / "words.txt").items() if w not in without}
        return Segmenter().fit(counts, labeled=labels(folder, count) or None)

    yield ["boundary F1", *(folder.name for folder in folders), "mean"]
    models = list(map(own, folders))
    yield row("fewform", (model.score(f / split) for model, f in zip(models, folders, strict=True)))
    if not OPTIONS.quick:
        yield row("networks fitted without the language", tune_segmenter.left_out(data, split))
    unseen = [own(folder, 0, set(words_in(folder / split))) for folder in folders]
    yield row(
        "test words not in the list",
        (m.score(f / split) for m, f in zip(unseen, folders, strict=True)),
    )
    for count in 100, 1000:
        yield row(
            f"{count:,} labels", (own(folder, count).score(folder / split) for folder in folders)
        )
    yield row(
        "Morfessor",
        (f1(f / split, morfessor_on(list(counts_in(f / "words.txt")))) for f in folders),
    )
    for name, own_models in ("listed", models), ("new", unseen):
        pairs = [
            (model, words_in(folder / split))
            for model, folder in zip(own_models, folders, strict=True)
        ]
        agreement = (score_morphs(m.predict(words), exported(m)(words)).f1 for m, words in pairs)
        yield row(f"tokenizer.json against fewform, {name} words", agreement)
    folders = [folder for folder in folders if len(words_in(folder / "test.tsv")) >= 2000]
    yield []
    yield ["a list of the 2,000 test words", *(folder.name for folder in folders), "mean"]
    for name, train in (
        ("fewform", lambda words: Segmenter().fit(words).predict),
        ("Morfessor", morfessor_on),
    ):
        yield row(name, (f1(folder / split, train(words_in(folder / split))) for folder in folders))


def morfessors(folder: Path, split: str) -> tuple[float, float]:
    """The F1 of Morfessor Baseline, and of FlatCat with its best threshold on the dev words."""
    words = list(counts_in(folder / "words.txt"))
    baseline = morfessor_on(words)
    analyses = baseline(words)
    tried = (flatcat_from(analyses, threshold) for threshold in some(PERPLEXITY_THRESHOLDS))
    best = max(tried, key=lambda own: f1(folder / "dev.tsv", own))
    return f1(folder / split, baseline), f1(folder / split, best)


def paper_settings(data: Path, split: str) -> Table:
    folders = [data / "segment" / name for name in ("hebrew", "arabic")]
    yield ["--method loglinear", "hebrew", "arabic", "mean"]
    for name, settings, count in (
        ("the whole model", {}, 0),
        ("no priors", {"lexicon_weight": 0, "corpus_weight": 0}, 0),
        ("the corpus prior alone", {"lexicon_weight": 0}, 0),
        ("the lexicon prior alone", {"corpus_weight": 0}, 0),
        ("no context features", {"context": 0}, 0),
        *(
            (f"{share}% of the training words labelled", {}, 30 * share)
            for share in (25, 50, 75, 100)
        ),
    ):
        models = (
            Segmenter(method="loglinear", **settings).fit(
                f / "words.txt", labeled=labels(f, count) or None
            )
            for f in folders
        )
        yield row(name, (model.score(f / split) for model, f in zip(models, folders, strict=True)))
    baseline, categories = zip(*(morfessors(folder, split) for folder in folders), strict=True)
    yield row("Morfessor Baseline", baseline)
    yield row("Morfessor FlatCat", categories)


def speed(data: Path, split: str) -> Table:
    large = data / "segment/finnish/words-large.txt"
    lines = large.read_text("utf-8").splitlines(keepends=True)
    yield ["finnish, one core", "fewform, s", "peer, s", "speed-up"]
    with one_core() as scratch:
        third, model, peer = scratch / "third", scratch / "model", scratch / "peer"
        third.write_text("".join(lines[:: 60 if OPTIONS.quick else 3]), "utf-8")
        own = fewform_cost("train", "segmenter", third, "-o", model, runs=3).seconds
        script = Path(sys.executable).with_name("morfessor-train")
        other = cost(script, "--traindata-list", "--dampening", "ones", "-s", peer, third).seconds
        yield compared("training command on every third word, against Morfessor", own, other)

        new, segmenter = [line.split()[1] for line in lines[1::3]], fewform.load(model)
        baseline, pieces = morfessor.MorfessorIO().read_binary_model_file(str(peer)), io.BytesIO()
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter(counts_in(third)),
            model_writer=pieces,
            vocab_size=2000,
            minloglevel=2,
        )
        processor, own = (
            sentencepiece.SentencePieceProcessor(model_proto=pieces.getvalue()),
            seconds(lambda: segmenter.predict(new)),
        )
        for name, job in (
            ("Morfessor", lambda: [baseline.viterbi_segment(word)[0] for word in new]),
            ("SentencePiece", lambda: processor.encode(new, out_type=str, num_threads=1)),
        ):
            yield compared(f"{len(new):,} new words, against {name}", own, seconds(job, 2))
        whole = fewform_cost("train", "segmenter", large, "-o", model)
        yield [
            f"training command on all the words ({whole.megabytes:.0f} MB)",
            f"{whole.seconds:.3g}",
            "",
            "",
        ]
