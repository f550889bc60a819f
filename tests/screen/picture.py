"""Takes the README's picture: the real browser, on an example log and its recorded counters.

Needs tmux, Pillow and DejaVu Sans Mono.
"""

import re
import sys
import tempfile
import unicodedata
from pathlib import Path

import recorded
from PIL import Image, ImageDraw, ImageFont
from screen.terminal import Terminal
from support import Warpback

WIDTH, HEIGHT, MARGIN = 12, 24, 12
FONTS = {
    (False, False): "DejaVuSansMono.ttf",
    (True, False): "DejaVuSansMono-Bold.ttf",
    (False, True): "DejaVuSansMono-Oblique.ttf",
    (True, True): "DejaVuSansMono-BoldOblique.ttf",
}
# Terminals draw these as rectangles that join up: left, top, right and bottom, as parts of a cell.
SHAPES = {
    "─": (0, 0.48, 1, 0.52),
    "│": (0.42, 0, 0.5, 1),
    "▐": (0.5, 0, 1, 1),
    "▖": (0, 0.5, 0.5, 1),
}
SHAPES.update({c: (0, 0, (i + 1) / 8, 1) for i, c in enumerate("▏▎▍▌▋▊▉█")})
SHAPES.update({c: (0, 1 - (i + 1) / 8, 1, 1) for i, c in enumerate("▁▂▃▄▅▆▇")})


def colour(number):
    if number < 16:
        return tuple(205 * (number >> bit & 1) for bit in range(3))
    if number >= 232:
        return (8 + 10 * (number - 232),) * 3
    levels = ((number - 16) // 36, (number - 16) // 6 % 6, (number - 16) % 6)
    return tuple(55 + 40 * level if level else 0 for level in levels)


def restyle(style, codes):
    while codes:
        code = codes.pop(0)
        if code == 0:
            style.clear()
        elif code in (38, 48):
            style[code] = colour(codes[1])
            del codes[:2]
        elif code in (39, 49):
            style.pop(code - 1, None)
        elif 30 <= code < 48:
            style[code // 10 * 10 + 8] = colour(code % 10)
        else:
            style[code] = True


def cells(capture):
    style = {}
    for y, line in enumerate(capture.splitlines()):
        x = 0
        for codes, character in re.findall(r"\033\[([\d;]*)m|(.)", line):
            if not character:
                restyle(style, [int(code or 0) for code in codes.split(";")])
                continue
            yield x, y, character, dict(style)
            x += 2 if unicodedata.east_asian_width(character) == "W" else 1


def render(capture, path):
    ink, paper = (218, 218, 218), (24, 24, 27)
    grid = list(cells(capture))
    columns, rows = (1 + max(cell[axis] for cell in grid) for axis in (0, 1))
    image = Image.new("RGB", (columns * WIDTH + 2 * MARGIN, rows * HEIGHT + 2 * MARGIN), paper)
    draw = ImageDraw.Draw(image)
    fonts = {kind: ImageFont.truetype(name, 20) for kind, name in FONTS.items()}
    for x, y, character, style in grid:
        front, back = style.get(38, ink), style.get(48, paper)
        if 7 in style:
            front, back = back, front
        left, top = MARGIN + x * WIDTH, MARGIN + y * HEIGHT
        draw.rectangle((left, top, left + WIDTH - 1, top + HEIGHT - 1), fill=back)
        if character in SHAPES:
            a, b, c, d = SHAPES[character]
            box = (left + a * WIDTH, top + b * HEIGHT, left + c * WIDTH, top + d * HEIGHT)
            draw.rectangle(
                (box[0], box[1], max(box[2] - 1, box[0]), max(box[3] - 1, box[1])), front
            )
        else:
            draw.text((left, top), character, front, fonts[1 in style, 3 in style])
    image.quantize(128).save(path, optimize=True)


def capture_screen(folder):
    warpback = Warpback(folder)
    recorded.store(warpback, name="softmax")
    terminal = Terminal(warpback, 160, 44)
    try:
        terminal.start("softmax:k4")
        terminal.press("d", "C")
        terminal.see("Why k3 → k4", "machine code")
        return terminal.tmux("capture-pane", "-e", "-p", "-N")
    finally:
        terminal.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        render(capture_screen(Path(scratch)), sys.argv[1])
