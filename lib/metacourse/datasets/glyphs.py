"""The built-in stand-in for Omniglot: letters of a font that matplotlib ships, drawn shakily."""

import re
import unicodedata
from functools import cache, reduce
from itertools import product
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F

from metacourse.datasets.characters import DRAWINGS, SIDE, Characters

GLYPHS = 200
CANVAS = 3 * SIDE  # letters are prepared at this size, then shrunk
LETTER = 54  # the longer side of a letter, in canvas pixels
PEN = 4.0  # the width of a stroke, likewise
# Words in the names of letters that differ from another only by a dot, a stroke or their size.
VARIANTS = r"\b(WITH|CANADIAN|ARABIC|OGHAM|SMALL CAPITAL|TAIL|HOOK|DESCENDER)\b"

# Standard deviations of the distortion. The image is 2 wide in these units.
SHIFT = 0.09
SKEW = 0.11  # of each entry of the matrix that turns, shears and stretches
WOBBLE = 0.06  # of a smooth field that bends the strokes


@cache
def make_glyphs() -> Characters:
    """200 letters of many scripts, no two alike under any quarter turn, named as in Unicode."""
    letters = _render_letters()
    names, canvases = list(letters), [_trace(letter) for letter in letters.values()]
    # Two letters are alike if they look so stretched to a square, or as they will be drawn.
    resemblance = np.maximum(_resemblance(list(letters.values()), 9), _resemblance(canvases, 18))
    chosen = sorted(_most_distinct(resemblance, GLYPHS))
    rng = np.random.default_rng(0)
    drawings = np.stack([_distort(canvases[i], rng) for i in chosen])
    return Characters(tuple(names[i] for i in chosen), drawings)


def _render_letters() -> dict[str, np.ndarray]:
    """The unaccented letters of DejaVu Sans, each cropped to its ink, by name."""
    import matplotlib  # here, so that importing the library stays quick
    from matplotlib.ft2font import FT2Font
    from PIL import Image, ImageDraw, ImageFont

    path = str(Path(matplotlib.get_data_path(), "fonts", "ttf", "DejaVuSans.ttf"))
    font = ImageFont.truetype(path, CANVAS, layout_engine=ImageFont.Layout.BASIC)
    letters = {}
    for letter in filter(_is_plain_letter, map(chr, sorted(FT2Font(path).get_charmap()))):
        page = Image.new("L", (3 * CANVAS, 2 * CANVAS))
        ImageDraw.Draw(page).text((1.5 * CANVAS, CANVAS), letter, 255, font, anchor="mm")
        ink = page.crop(page.getbbox())
        if min(ink.size) > 0.45 * max(ink.size) > 0.2 * CANVAS:  # neither a sliver nor a speck
            letters[unicodedata.name(letter)] = np.array(ink)
    return letters


def _is_plain_letter(character: str) -> bool:
    return (
        unicodedata.category(character) in ("Lu", "Ll", "Lo")
        and not unicodedata.decomposition(character)
        and not re.search(VARIANTS, unicodedata.name(character, ""))
    )


def _resize(image: np.ndarray, height: int, width: int) -> np.ndarray:
    batch = torch.from_numpy(image).float()[None, None]
    return F.interpolate(batch, (height, width), mode="bilinear", antialias=True)[0, 0].numpy()


def _resemblance(images: list[np.ndarray], side: int) -> np.ndarray:
    """How well each turn of each image correlates with each image: 4 × images × images."""
    small = np.stack([_resize(image, side, side) for image in images])
    small = np.pad(small, [(0, 0), (1, 1), (1, 1)])  # room to try every shift of one pixel
    small -= small.mean((1, 2), keepdims=True)
    small /= np.linalg.norm(small, axis=(1, 2), keepdims=True)
    turned = np.stack([np.rot90(small, turn, (1, 2)).reshape(len(small), -1) for turn in range(4)])
    shifted = (np.roll(small, shift, (1, 2)) for shift in product([-1, 0, 1], repeat=2))
    return reduce(np.maximum, (turned @ other.reshape(len(small), -1).T for other in shifted))


def _most_distinct(resemblance: np.ndarray, count: int) -> list[int]:
    """Choose, again and again, the letter that least resembles any turn of those chosen so far."""
    # A symmetric letter, such as O or N, starts out resembling its own turns.
    closest = resemblance[1:].max(0).diagonal()
    chosen = []
    for _ in range(count):
        chosen.append(int(closest.argmin()))
        closest = np.maximum(closest, resemblance[:, chosen[-1]].max(0))
    return chosen


def _trace(letter: np.ndarray) -> np.ndarray:
    """The letter in the middle of the canvas, its strokes thinned to the width of a pen."""
    from scipy import ndimage

    height, width = (round(LETTER * side / max(letter.shape)) for side in letter.shape)
    top, left = (CANVAS - height) // 2, (CANVAS - width) // 2
    ink = np.zeros((CANVAS, CANVAS), bool)
    ink[top : top + height, left : left + width] = _resize(letter, height, width) > 127
    depth = ndimage.distance_transform_edt(ink)
    core = ink & (depth > ndimage.maximum_filter(depth, 5) - PEN / 2)
    return ndimage.gaussian_filter(core.astype(np.float32), 0.9)  # or shrinking would alias


def _distort(canvas: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """20 drawings of one letter, each moved, skewed and bent in its own way."""
    affine = np.eye(2, 3) + rng.normal(0, [SKEW, SKEW, SHIFT], (DRAWINGS, 2, 3))
    wobble = rng.normal(0, WOBBLE, (DRAWINGS, 2, 5, 5))
    grid = F.affine_grid(torch.from_numpy(affine).float(), [DRAWINGS, 1, SIDE, SIDE], False)
    grid += F.interpolate(torch.from_numpy(wobble).float(), SIDE, mode="bicubic").movedim(1, -1)
    copies = torch.from_numpy(canvas).expand(DRAWINGS, 1, -1, -1)
    drawings = F.grid_sample(copies, grid, align_corners=False)[:, 0]
    return (255 * drawings).round().to(torch.uint8).numpy()
