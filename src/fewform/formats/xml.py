"""Reading XML without entities or anything outside the file, and writing it back."""

from typing import Any

from lxml import etree

from fewform.errors import InputError
from fewform.formats.lines import Source, name_of, opened

Element = Any


def parse(path: Source, root: str, program: str) -> Element:
    """The file names its own encoding."""
    name = name_of(path)
    parser = etree.XMLParser(
        resolve_entities=False, load_dtd=False, no_network=True, strip_cdata=False
    )
    with opened(path) as stream:
        content = stream.read()
    try:
        top = etree.fromstring(content, parser)
    except etree.XMLSyntaxError as error:
        if b"<!ENTITY" in content:
            raise _entities(name) from None
        raise InputError(
            f"not well-formed XML ({error.msg}). Export it again.", name, error.lineno or 0
        ) from None
    declarations: Any = top.getroottree().docinfo.internalDTD
    if (declarations is not None and declarations.entities()) or next(
        top.iter(etree.Entity), None
    ) is not None:
        raise _entities(name)
    if top.tag != root:
        raise InputError(
            f"not a file of {program}: it begins <{top.tag!s}>, and not <{root}>.", name
        )
    return top


def _entities(name: str) -> InputError:
    return InputError(
        "declares or uses XML entities, which are refused. Write out their text.", name
    )


def text_of(element: Element | None) -> str:
    """On one line."""
    if element is None:
        return ""
    return " ".join((element.xpath("string()") if len(element) else element.text or "").split())


def new(tag: str, text: str | None = None, *children: Element, **attributes: str) -> Element:
    element = etree.Element(tag, attributes)
    element.text = text
    element.extend(children)
    return element


def put_after(sibling: Element, element: Element) -> None:
    """On a line of its own, indented as its sibling is."""
    before = sibling.getprevious()
    indent = (sibling.getparent().text if before is None else before.tail) or ""
    element.tail, sibling.tail = sibling.tail, indent if indent.isspace() else None
    sibling.addnext(element)


def written(top: Element) -> bytes:
    return bytes(etree.tostring(top.getroottree(), encoding="UTF-8", xml_declaration=True)) + b"\n"
