from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

NOTEBOOKS = sorted((Path(__file__).parents[1] / "notebooks").glob("*.ipynb"))


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_notebook_runs_to_a_result(path):
    notebook = NotebookClient(nbformat.read(path, as_version=4), timeout=200).execute()
    assert notebook.cells[-1].outputs[-1].output_type == "execute_result"
