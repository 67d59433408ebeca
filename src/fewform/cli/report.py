"""`fewform report`."""

from typing import Any

import click

from fewform.cli import options
from fewform.cli.console import note, reporting, results


@click.command()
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
    """Write one page that shows what MODEL learnt."""
    from fewform.report import page

    with reporting(quiet):
        options.check_output(output, [model_path, *text, gold, source, links])
        model, texts = options.loaded(model_path, given), options.text_files(text, given) or None
        others = {"gold": gold, "source": source, "links": links}
        found = page.make_report(
            model, texts, **{k: options.named_file(v, given) for k, v in others.items()}
        )
        with results(output) as write:
            write(found.html())
        note(f"Wrote {output}.")
