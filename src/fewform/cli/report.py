"""`fewform report`."""

from typing import Any

import click

from fewform.cli import options, wildcards
from fewform.cli.console import note, reporting, results
from fewform.cli.files import Files, refuse


@click.command(cls=wildcards.Command)
@click.argument("model_path", metavar="MODEL", type=options.FILE)
@click.option("--text", multiple=True, type=options.FILE, help="Where examples come from.")
@click.option("--gold", type=options.FILE, help="Right answers to compare with.")
@click.option("--source", type=options.FILE, help="For a bilingual model: the text's translation.")
@click.option("--links", type=options.FILE, help="Their links. Without it, they are aligned.")
@click.option("-o", "--output", required=True, metavar="PAGE", help="The HTML file to write.")
@options.text_options
@options.common_options
def report(
    model_path: str,
    text: tuple[str, ...],
    gold: str | None,
    source: str | None,
    links: str | None,
    output: str,
    quiet: bool,
    **given: Any,
) -> None:
    """Write one page that shows what MODEL learnt, and what to do next."""
    from fewform.report import page

    with reporting(quiet):
        options.check_output(output, [model_path, *text, gold, source, links])
        model = options.loaded(model_path, given)
        files = Files(given, text, [gold, links], also_text=[source] if source else [])
        if model.KIND != "bilingual" or not text:
            for name in "source", "links":
                refuse({"source": source, "links": links}, name, "a bilingual model and --text")
        if source and given["unit"] != "line":
            refuse(given, "unit", "text without --source, beside which a line is a sentence")
        if links:
            refuse(given, "word_characters", "text without --links, which count between spaces")
        found = page.make_report(
            model,
            files.text(text) or None,
            files.named(gold),
            source=files.named(source),
            links=files.named(links),
        )
        with results(output) as write:
            write(found.html())
        note(f"Wrote {output}.")
