#!/usr/bin/python3
"""Renders a tmux pane as a picture. Needs Debian's python3-pil and fonts-dejavu-core.

Usage: tmux capture-pane -epN | screenshot.py OUT.png [--light]
"""
import re
import sys

from PIL import Image, ImageDraw, ImageFont

FONT = "/usr/share/fonts/truetype/dejavu/DejaVuSansMono%s.ttf"
WIDTH, HEIGHT, MARGIN = 9, 18, 10
BASIC = [(0, 0, 0), (205, 49, 49), (13, 188, 121), (229, 229, 16), (36, 114, 200), (188, 63, 188),
         (17, 168, 205), (229, 229, 229)]


def colour(number):
    if number < 16:
        return BASIC[number % 8]
    if number >= 232:
        return (8 + 10 * (number - 232),) * 3
    steps = (0, 95, 135, 175, 215, 255)
    return tuple(steps[(number - 16) // divisor % 6] for divisor in (36, 6, 1))


def apply(style, codes):
    while codes:
        code = codes.pop(0)
        side = "back" if code // 10 == 4 else "fore"
        if code == 0:
            style.clear()
        elif code in (38, 48):
            style[side] = colour(codes[1])
            del codes[:2]
        elif code in (39, 49):
            style.pop(side, None)
        elif 30 <= code <= 47:
            style[side] = colour(code % 10)
        elif code in (1, 22):
            style["bold"] = code == 1
        elif code in (7, 27):
            style["reverse"] = code == 7


def cells(lines):
    style = {}
    for row, line in enumerate(lines):
        column = 0
        for codes, character in re.findall(r"\x1b\[([0-9;]*)m|(.)", line):
            if character:
                yield row, column, character, style
                column += 1
            else:
                apply(style, [int(code or 0) for code in codes.split(";")])


def draw_cell(draw, x, y, character, fore, font):
    """Blocks are drawn as terminals draw them: filling their cell exactly."""
    right, bottom = x + WIDTH - 1, y + HEIGHT - 1
    if "▁" <= character <= "█":
        draw.rectangle((x, bottom + 1 - HEIGHT * (ord(character) - 0x2580) // 8, right, bottom), fore)
    elif "▉" <= character <= "▏":
        draw.rectangle((x, y, x + WIDTH * (0x2590 - ord(character)) // 8 - 1, bottom), fore)
    else:
        draw.text((x, y), character, fore, font)


def main():
    paper, ink = ((255, 255, 255), (30, 30, 30)) if "--light" in sys.argv else ((24, 26, 31), (215, 218, 224))
    fonts = [ImageFont.truetype(FONT % weight, 15) for weight in ("", "-Bold")]
    lines = sys.stdin.buffer.read().decode(errors="replace").split("\n")[:-1]
    columns = 1 + max(column for _, column, _, _ in cells(lines))
    picture = Image.new("RGB", (columns * WIDTH + 2 * MARGIN, len(lines) * HEIGHT + 2 * MARGIN), paper)
    draw = ImageDraw.Draw(picture)
    for row, column, character, style in cells(lines):
        x, y = MARGIN + column * WIDTH, MARGIN + row * HEIGHT
        fore, back = style.get("fore", ink), style.get("back", paper)
        if style.get("reverse"):
            fore, back = back, fore
        draw.rectangle((x, y, x + WIDTH - 1, y + HEIGHT - 1), back)
        draw_cell(draw, x, y, character, fore, fonts[style.get("bold", False)])
    picture.save(sys.argv[1], optimize=True)


main()
