"""Results as fragments of HTML that a notebook shows."""

from fewform.data.sentence import Sentence
from fewform.data.trees import Tree
from fewform.draw.pictures import templates


def shown(sentence: Sentence | None, tree: Tree | None) -> str:
    return templates().get_template("result.html").render(sentence=sentence, tree=tree)
