"""From files to output. Parts are read, annotated and rendered apart, and joined in order."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from fewform.data.sentence import Sentence
from fewform.errors import warn
from fewform.formats.lines import STANDARD_INPUT, is_a_stream
from fewform.formats.names import DOCUMENT_FORMATS
from fewform.formats.parts import Part, gap_after
from fewform.formats.reading import TextFile
from fewform.formats.writing import Writer
from fewform.model.base import Pipeline
from fewform.runtime import progress
from fewform.runtime.parallel import single_threaded_blas
from fewform.runtime.remote import Executor, process_map, using


@dataclass(frozen=True)
class _Job:
    pipeline: Pipeline
    writer: Writer

    def __call__(self, part: Part) -> tuple[Any, int, int]:
        sentences = self.pipeline(part)
        fallbacks = sum(sentence.tree.fallback for sentence in sentences if sentence.tree)
        return (
            self.writer.render(sentences, gap_after(part)),
            sum(map(len, sentences)),
            fallbacks,
        )


def written(
    pipeline: Pipeline,
    files: Sequence[TextFile],
    writer: Writer,
    workers: int | None,
    executor: Executor | None,
) -> Iterator[str | bytes]:
    if writer.format in DOCUMENT_FORMATS:
        document = files[0].document(pipeline.models[0].tokenizer)
        bare = (Sentence(sentence.words, sentence.text) for sentence in document.sentences)
        found = pipeline.annotate(bare, executor)
        tagged = "tags" in pipeline.layers
        return iter(
            [document.with_guesses([s if tagged else replace(s, labels=None) for s in found])]
        )
    # Workers read ahead, so they would hold back the answer to a line that someone has typed.
    if any(file.path == STANDARD_INPUT for file in files) and is_a_stream():
        workers = 1

    is_by_line = pipeline.models[0].tokenizer.unit == "line" or all(f.tokenized for f in files)
    writer = replace(writer, mends_lines=is_by_line and writer.can_mend_lines)
    parts = pipeline.parts(files, writer.mends_lines)

    def rendered() -> Iterator[Any]:
        job, total = _Job(pipeline, writer), 0
        with progress.step("Tokens") as advance, using(executor), single_threaded_blas():
            for piece, tokens, fallbacks in process_map(job, parts, workers):
                advance(tokens)
                total += fallbacks
                yield piece
        if total:
            warn(f"{total:,} sentence(s) got a fallback tree. JSON Lines output flags them.")

    return writer.join(rendered())
