"""Reads decks with python-pptx and renders them with LibreOffice.

Usage: deck.py DECK.pptx...

It prints the content of each deck as a line of JSON, with the faults that it finds in the layout.
Each PDF is left beside its deck.
"""

import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from itertools import combinations
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree import ElementTree

from pptx import Presentation
from pptx.enum.shapes import MSO_SHAPE_TYPE

EMU_PER_POINT = 12_700
XHTML = "{http://www.w3.org/1999/xhtml}"
SLACK = 2.0
# Of a word's box in type of 11 points.
LEAST_HEIGHT = 12.0


class Box(NamedTuple):
    name: str
    left: float
    top: float
    right: float
    bottom: float

    def holds(self, other: "Box") -> bool:
        before = min(other.left - self.left, other.top - self.top)
        return (
            min(before, self.right - other.right, self.bottom - other.bottom) > -SLACK
        )

    def core(self) -> "Box":
        """A word without the room above and below it, which neighbouring lines share."""
        margin = (self.bottom - self.top) / 6
        return self._replace(top=self.top + margin, bottom=self.bottom - margin)

    def overlaps(self, other: "Box") -> bool:
        across = min(self.right, other.right) - max(self.left, other.left)
        return (
            min(across, min(self.bottom, other.bottom) - max(self.top, other.top))
            > SLACK
        )


def box_of(shape: Any) -> Box:
    edges = shape.left, shape.top, shape.left + shape.width, shape.top + shape.height
    return Box(shape.name, *(edge / EMU_PER_POINT for edge in edges))


def rendered_words(deck: Path) -> list[list[Box]]:
    """The words of each page."""
    command = ["pdftotext", "-bbox", str(deck.with_suffix(".pdf")), "-"]
    pages = ElementTree.fromstring(subprocess.check_output(command)).iter(
        f"{XHTML}page"
    )
    edges = "xMin", "yMin", "xMax", "yMax"
    return [
        [
            Box(word.text or "", *(float(word.attrib[it]) for it in edges))
            for word in page
        ]
        for page in pages
    ]


def faults(slide: Any, whole: Box, words: list[Box]) -> Iterator[str]:
    boxes = [box_of(shape) for shape in slide.shapes]
    yield from (f"{it.name} leaves the slide" for it in boxes if not whole.holds(it))
    for one, other in [*combinations(boxes, 2), *combinations(map(Box.core, words), 2)]:
        if one.overlaps(other):
            yield f"{one.name} overlaps {other.name}"
    for word in words:
        if not any(box.holds(word.core()) for box in boxes):
            yield f"{word.name} overflows"
        # A word may be upright.
        if max(word.bottom - word.top, word.right - word.left) < LEAST_HEIGHT:
            yield f"{word.name} is too small"
    if not words:
        yield "nothing is rendered"
    for shape in slide.shapes:
        if shape.is_placeholder and shape.has_text_frame and not shape.text:
            yield f"{shape.name} is empty"


def content(slide: Any) -> dict[str, Any]:
    shapes = list(slide.shapes)
    figures = [it for it in shapes if it.shape_type == MSO_SHAPE_TYPE.GROUP]
    tables = [it.table for it in shapes if getattr(it, "has_table", False)]
    return {
        "layout": slide.slide_layout.name,
        "title": slide.shapes.title.text,
        "placeholders": {
            it.name: it.text for it in slide.placeholders if it.has_text_frame
        },
        "figures": [it.element.xpath("./*/p:cNvPr/@descr")[0] for it in figures],
        "tables": [
            [[cell.text for cell in row.cells] for row in it.rows] for it in tables
        ],
        "notes": slide.notes_slide.notes_text_frame.text
        if slide.has_notes_slide
        else "",
    }


def read(deck: Path) -> list[dict[str, Any]]:
    presentation: Any = Presentation(str(deck))
    size = presentation.slide_width, presentation.slide_height
    whole = Box("slide", 0, 0, *(it / EMU_PER_POINT for it in size))
    pages = zip(presentation.slides, rendered_words(deck), strict=True)
    return [
        content(it) | {"faults": list(faults(it, whole, words))} for it, words in pages
    ]


def main() -> None:
    decks = [Path(it) for it in sys.argv[1:]]
    with tempfile.TemporaryDirectory() as profile:
        office = [
            "soffice",
            f"-env:UserInstallation={Path(profile).as_uri()}",
            "--headless",
        ]
        convert = ["--convert-to", "pdf", "--outdir", decks[0].parent, *decks]
        subprocess.run([*office, *convert], check=True, stdout=subprocess.DEVNULL)
    for deck in decks:
        print(json.dumps(read(deck)))


if __name__ == "__main__":
    main()
