"""Draws a terminal's screens as one SVG that shows them in turn."""

from dataclasses import dataclass
from html import escape
from itertools import groupby

import pyte

COLUMNS, ROWS = 96, 26
CELL_WIDTH, CELL_HEIGHT, MARGIN = 9, 18, 12
PAPER, INK = "#16181d", "#d8dce3"
NAMED_COLOURS = {"red": "#f47067", "green": "#6bc46d", "brown": "#e3b341", "blue": "#6cb6ff"}
# Few fonts have these two signs of Claude Code's.
LOOK_ALIKES = str.maketrans("⎿⏵", "└▸")


@dataclass(frozen=True)
class Frame:
    """One screen, with its escape sequences, and how long it is shown."""

    screen: str
    seconds: float


def colour(name: str, usual: str) -> str:
    """pyte gives a colour as a name, or as six hexadecimal digits."""
    is_digits = all(letter in "0123456789abcdef" for letter in name)
    return f"#{name}" if is_digits else NAMED_COLOURS.get(name, usual)


def draw(frame: Frame) -> str:
    screen = pyte.Screen(COLUMNS, ROWS)
    pyte.Stream(screen).feed(frame.screen.rstrip("\n").replace("\n", "\r\n"))
    shapes = []
    for row in range(ROWS):
        x, y = MARGIN, MARGIN + row * CELL_HEIGHT
        cells = (screen.buffer[row][column] for column in range(COLUMNS))
        for style, run in groupby(cells, lambda cell: cell._replace(data="")):
            letters = [cell.data for cell in run]
            text, width = "".join(letters), len(letters) * CELL_WIDTH
            ink, paper = colour(style.fg, INK), colour(style.bg, PAPER)
            if style.reverse:
                ink, paper = paper, ink
            if paper != PAPER:
                size = f'width="{width}" height="{CELL_HEIGHT}"'
                shapes.append(f'<rect x="{x}" y="{y}" {size} fill="{paper}"/>')
            if shown := text.rstrip().translate(LOOK_ALIKES):
                place = f'x="{x}" y="{y + 14}" textLength="{len(shown) * CELL_WIDTH}"'
                weight = ' font-weight="bold"' if style.bold else ""
                shapes.append(f'<text {place} fill="{ink}"{weight}>{escape(shown)}</text>')
            x += width
    return "\n".join(shapes)


def to_svg(frames: list[Frame]) -> str:
    """The frames stand side by side on a strip, which moves by one screen at a time."""
    width, height = COLUMNS * CELL_WIDTH + 2 * MARGIN, ROWS * CELL_HEIGHT + 2 * MARGIN
    total = sum(frame.seconds for frame in frames)
    steps, screens, start = [], [], 0.0
    for number, frame in enumerate(frames):
        steps.append(f"{start / total:.1%}{{transform:translateX({-number * width}px)}}")
        screens.append(f'<g transform="translate({number * width})">\n{draw(frame)}\n</g>\n')
        start += frame.seconds
    return f"""\
<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" xml:space="preserve">
<style>
text{{font-family:Menlo,Consolas,"DejaVu Sans Mono",monospace;font-size:15px;white-space:pre}}
#strip{{animation:play {total}s step-end infinite}}
@keyframes play{{{"".join(steps)}}}
</style>
<rect width="100%" height="100%" rx="8" fill="{PAPER}"/>
<g id="strip">
{"".join(screens)}</g>
</svg>
"""
