"""A real notebook, in a real kernel."""

import nbformat
from nbclient import NotebookClient


def test_a_notebook_trains_and_draws(training, models, tmp_path, monkeypatch):
    for name in "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR":
        monkeypatch.setenv(name, str(tmp_path / name))
    text, listed = map(str, training[2::2])
    # Each cell, and what its HTML holds.
    cells = {
        f"import fewform\nfewform.Tagger().fit({text!r}, prototypes={listed!r})": "What this",
        "tagger = _\nnext(tagger.annotate(['the <b> dog']))": "&lt;",
        f"fewform.make_report(tagger, {text!r})": "What this",
        f"fewform.load({str(models('parser'))!r}).predict(['the dog sees .'])[0]": "<svg",
        f"fewform.load({str(models('fields'))!r}).transform(['Mr Bo Daki ;'])": "<td>Mr Bo Daki",
        "fewform.Segmenter()": "",
    }
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells)))
    NotebookClient(notebook, timeout=300, resources={"metadata": {"path": tmp_path}}).execute()
    for cell, expected in zip(notebook.cells, cells.values(), strict=True):
        (output,) = cell.outputs
        assert expected in output.data.get("text/html", "")
    assert output.data.keys() == {"text/plain"}
    assert output.data["text/plain"].startswith("Segmenter(")
