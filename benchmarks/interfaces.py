"""Every feature through every interface, and the kernels beside the machine's limits."""

import json
import shutil
import time
from collections import deque
from functools import partial
from pathlib import Path
from unittest import mock

import numpy as np
from common import OPTIONS, Table, fewform_cost, one_core, seconds
from speed import novels

import fewform
from fewform.formats.names import DOCUMENT_FORMATS, OUTPUT_FORMATS
from fewform.runtime.parallel import single_threaded_blas

# A parser is given fewer tokens.
TOKENS = {"tagger": 500_000, "fields": 500_000, "segmenter": 500_000, "parser": 20_000}


def training_lines(data: Path) -> dict[str, tuple]:
    def listed(folder: Path) -> tuple:
        return folder / "text.txt", "--tokenized", "--prototypes", folder / "prototypes.txt"

    return {
        "tagger": listed(data / "tag/english"),
        "fields": listed(data / "fields/headers"),
        "segmenter": (data / "segment/english/words.txt",),
        "parser": (data / "parse/gum-small/train.mrg",),
    }


def as_documents(sentences: list[list[str]], scratch: Path) -> dict[str, Path]:
    """The same words in each input format that fewform cannot write from nothing."""
    from xml.sax.saxutils import escape

    lines = [" ".join(words) for words in sentences]
    phrase = '<phrase><item type="txt" lang="x">{}</item></phrase>'
    note = '<ANNOTATION><ALIGNABLE_ANNOTATION ANNOTATION_ID="a{}"><ANNOTATION_VALUE>{}'
    note += "</ANNOTATION_VALUE></ALIGNABLE_ANNOTATION></ANNOTATION>"
    notes = "".join(note.format(i, escape(line)) for i, line in enumerate(lines))
    contents = {
        "jsonl": "\n".join(json.dumps({"text": line}) for line in lines),
        "csv": "\n".join(["text", *('"' + line.replace('"', '""') + '"' for line in lines)]),
        "flextext": f"<document>{''.join(phrase.format(escape(x)) for x in lines)}</document>",
        "eaf": f'<ANNOTATION_DOCUMENT><TIER TIER_ID="tx">{notes}</TIER></ANNOTATION_DOCUMENT>',
        "toolbox": "".join(f"\\ref {i}\n\\tx {line}\n\n" for i, line in enumerate(lines)),
    }
    for name, content in contents.items():
        (scratch / f"in.{name}").write_text(content, "utf-8")
    return {name: scratch / f"in.{name}" for name in contents}


def every_interface(data: Path, split: str) -> Table:
    """Rates count start-up. Each model trains on its own data, and runs on novels."""
    with one_core() as scratch:
        yield ["command, one core", "training, s", "a sentence, s", "compiling first, s"]
        (line := scratch / "line").write_text("She walked to the old town in 1998.")
        for kind, arguments in training_lines(data).items():
            training = fewform_cost("train", kind, *arguments, "-o", scratch / kind).seconds
            warm = fewform_cost("run", scratch / kind, line, runs=3).seconds
            cold = fewform_cost("run", scratch / kind, line, NUMBA_CACHE_DIR=str(scratch / "c"))
            shutil.rmtree(scratch / "c", ignore_errors=True)
            yield [kind, *(f"{spent:.2f}" for spent in (training, warm, cold.seconds))]
        rates: dict[str, dict[str, str]] = {}
        for kind, tokens in TOKENS.items():
            sentences = [s.words for s in novels(data, tokens // (10 if OPTIONS.quick else 1))]
            for name, spent in timings(scratch / kind, sentences, scratch):
                rate = sum(map(len, sentences)) / spent / 1000
                rates.setdefault(name, {})[kind] = f"{rate:,.{rate < 10:d}f}"
        yield []
        yield ["thousand tokens a second", *TOKENS]
        yield from ([name, *(row.get(k, "") for k in TOKENS)] for name, row in rates.items())


def timings(path: Path, sentences: list[list[str]], scratch: Path):
    import spacy
    from spacy.tokens import Doc

    from fewform.integrations.nltk import NltkParser, NltkTagger
    from fewform.review.listfile import ListFile
    from fewform.review.session import Session

    def once(job) -> float:
        return seconds(job, 1)

    model, text, output = fewform.load(path), scratch / "text", scratch / "output"
    text.write_text("\n".join(map(" ".join, sentences)), "utf-8")
    model.predict(sentences[:1])
    yield "`predict`", once(lambda: model.predict(sentences))
    yield "`annotate`", once(lambda: deque(model.annotate(sentences), 0))
    few = sentences[::10]
    yield "`predict`, a sentence a call", 10 * once(lambda: [model.predict([one]) for one in few])
    if model.LAYER == "tags":
        yield "NLTK", once(partial(NltkTagger(model).tag_sents, sentences))
    if model.LAYER == "trees":
        yield "NLTK", once(lambda: list(NltkParser(model).parse_sents(sentences)))
    else:
        nlp = spacy.blank("en")
        nlp.add_pipe(f"fewform_{model.KIND}", config={"model": str(path)})
        documents = [Doc(nlp.vocab, words) for words in sentences]
        yield "spaCy", once(lambda: deque(nlp.pipe(documents), 0))
        (listed := scratch / "list").write_text("")
        given = [fewform.Sentence(words, " ".join(words)) for words in sentences]
        # A field extractor relearns first, and can only on a text that has its prototypes.
        if model.LAYER != "fields":
            session = partial(Session, model, given, ListFile(listed))
            yield "`review`, to its first question", once(lambda: session().state())
    yield "`report`", fewform_cost("report", path, "--text", text, "--tokenized", "-o", output)[0]
    yield "`run`, raw text", fewform_cost("run", path, text, "-o", output).seconds
    for name, layers in OUTPUT_FORMATS.items():
        if model.LAYER in layers and name not in DOCUMENT_FORMATS:
            line = "run", path, text, "--tokenized", "--format", name, "-o", scratch / f"out.{name}"
            yield f"`run`, to {name}", fewform_cost(*line).seconds
    if model.LAYER == "tags":
        files = {name: scratch / f"out.{name}" for name in ("tsv", "conllu")}
        for name, file in (files | as_documents(sentences, scratch)).items():
            line = "run", path, file, "--format", name if name in DOCUMENT_FORMATS else "tsv"
            yield f"`run`, from {name}", fewform_cost(*line, "-o", output).seconds


def kernels(data: Path, split: str) -> Table:
    """Each kernel's calls in a real job are timed. Its work is what its recurrence needs."""
    from fewform.bilingual import hmm
    from fewform.chain import kernels as chain
    from fewform.chain import spans
    from fewform.parse import kernels as parse
    from fewform.segment import lattice

    def in_parser(edges, biases, roots, shapes, *rest) -> int:
        return 3 * int(shapes[edges[:, 1], :3].prod(axis=1, dtype=np.int64).clip(0).sum())

    tagged = data / "tag/english"
    text = [line.split() for line in (tagged / "text.txt").read_text("utf-8").splitlines()]
    tagger = fewform.Tagger().fit(text, prototypes=tagged / "prototypes.txt")
    headers, novel = data / "fields/headers", data / "parallel/1984"
    records = fewform.TextFile(headers / "text.txt", tokenized=True)
    jobs = {
        "tagging": (
            chain,
            "decode",
            lambda _, ids, __, moves, *rest: 2 * len(ids) * len(moves) ** 2,
            lambda: tagger.predict(text),
        ),
        "learning fields": (
            spans,
            "_forward_backward",
            lambda _, roles, moves, *rest: len(roles) * len(moves) * (3 * len(moves) + 15),
            lambda: fewform.FieldExtractor().fit(records, prototypes=headers / "prototypes.txt"),
        ),
        "learning morphs": (
            lattice,
            "_sweep",
            lambda *a: 3 * 8 * len(a[2]),
            lambda: fewform.Segmenter().fit(data / "segment/turkish/words.txt"),
        ),
        "aligning": (
            hmm,
            "align_pairs",
            lambda *a: len(a[0]) * 2 * (2 if a[7] else 3 * 16),
            lambda: fewform.align(novel / "en.train.tsv", novel / "bg.train.tsv"),
        ),
        "learning a grammar": (
            parse,
            "inside_outside",
            in_parser,
            lambda: fewform.Parser(method="latent", iterations=5).fit(
                data / "parse/gum-small/train.mrg"
            ),
        ),
    }
    with one_core():
        square = np.ones((1024, 1024), np.float32)
        with single_threaded_blas():
            limit = 1024**3 / seconds(lambda: square @ square, 5)
        yield ["one core", "billion multiply-adds a second", "share of BLAS"]
        yield ["BLAS on large matrices", f"{limit / 1e9:.1f}", ""]
        for name, (module, kernel, work, job) in jobs.items():
            own, rates = getattr(module, kernel), []

            def timed(*arguments, own=own, work=work, rates=rates):
                start, found = time.perf_counter(), own(*arguments)
                rates.append((time.perf_counter() - start, work(*arguments)))
                return found

            with mock.patch.object(module, kernel, timed):
                job()
            spent, done = np.sum(rates[1:], axis=0)  # The first call loads the kernel.
            yield [name, f"{done / spent / 1e9:.1f}", f"{done / spent / limit:.0%}"]
