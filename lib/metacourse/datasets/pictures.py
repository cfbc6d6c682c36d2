"""Image files as people have them, decoded to squares of bytes."""

import warnings
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from pathlib import Path
from typing import IO, TYPE_CHECKING, TypeVar

import numpy as np
import torch

if TYPE_CHECKING:
    from PIL.Image import Image

FORMATS = ("JPEG", "PNG", "WEBP", "BMP", "GIF", "TIFF")  # none of which calls another program
MOST_PIXELS = 150_000_000
# How a picture becomes a square, and the channels that this gives.
KINDS = {"photo": 3, "squeezed": 3, "drawing": 1}
ORIENTATION = 0x0112  # the EXIF tag
TURNS = {2: "FLIP_LEFT_RIGHT", 3: "ROTATE_180", 4: "FLIP_TOP_BOTTOM", 5: "TRANSPOSE"}
TURNS |= {6: "ROTATE_270", 7: "TRANSVERSE", 8: "ROTATE_90"}
Source = TypeVar("Source")


def read_pictures(
    sources: Sequence[Source],
    size: int,
    kind: str,
    opener: Callable[[Source], Path | IO[bytes]] = lambda source: Path(str(source)),
    progress: bool = False,
) -> np.ndarray:
    """Pictures × channels × size × size, as uint8. Only the result is ever held whole.

    A "photo" is cropped to its centre, and one that is "squeezed" keeps all of itself. A "drawing"
    is padded, and has ink 255 on paper 0 whichever of them was the darker.
    """
    from PIL import Image  # here, so that importing the library stays quick
    from tqdm import tqdm

    pictures = np.empty((len(sources), KINDS[kind], size, size), np.uint8)

    def decode(place: int) -> None:
        try:
            with Image.open(opener(sources[place]), formats=FORMATS) as image:
                square = np.asarray(_square(image, size, kind))
            pictures[place] = np.moveaxis(np.atleast_3d(square), -1, 0)
        except Image.DecompressionBombError:
            raise ValueError(f"{sources[place]} has more than {MOST_PIXELS:,} pixels.") from None
        except Image.UnidentifiedImageError:
            known = f"{', '.join(FORMATS[:-1])} or {FORMATS[-1]}"
            raise ValueError(f"{sources[place]} is not a readable {known} image.") from None
        except (OSError, SyntaxError, ValueError) as error:
            cause = getattr(error, "strerror", None) or error
            raise ValueError(f"{sources[place]} cannot be read: {cause}.") from None

    pool = ThreadPoolExecutor(min(8, torch.get_num_threads()))
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="PIL")  # on sizes below our limit, and on odd EXIF
        try:
            # A share at a time, since a waiting job takes a tenth of a small picture's memory.
            places = range(len(sources))
            done = chain.from_iterable(
                pool.map(decode, places[n : n + 1000]) for n in places[::1000]
            )
            quiet = None if progress else True
            for _ in tqdm(done, "Decoding images", len(sources), leave=False, disable=quiet):
                pass
        finally:
            pool.shutdown(cancel_futures=True)
    return pictures


def _square(image: "Image", size: int, kind: str) -> "Image":
    from PIL import Image, ImageOps

    if image.width * image.height > MOST_PIXELS:
        raise Image.DecompressionBombError
    image.draft(None, (2 * size, 2 * size))  # a large JPEG is decoded at a fraction of its size
    # Not `exif_transpose`, which also rewrites the other tags, and fails on a camera's odd ones.
    image.load()  # at which a TIFF turns itself
    if (turn := TURNS.get(image.getexif().get(ORIENTATION, 1))) is not None:
        image = image.transpose(Image.Transpose[turn])
    if image.mode in ("I", "F"):
        raise ValueError("its 32-bit values have no fixed range. Save it with 8 or 16 bits")
    if image.mode.startswith("I;16"):  # converting would clip it at 255
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    if kind == "drawing":
        return ImageOps.pad(_ink(image), (size, size), Image.Resampling.LANCZOS, color=0)
    if image.has_transparency_data:
        image = _on_paper(image.convert("RGBA"), "white")
    if kind == "squeezed":
        return image.convert("RGB").resize((size, size), Image.Resampling.LANCZOS)
    return ImageOps.fit(image.convert("RGB"), (size, size), Image.Resampling.BICUBIC)


def _on_paper(image: "Image", paper: str) -> "Image":
    from PIL import Image

    return Image.alpha_composite(Image.new("RGBA", image.size, paper), image)


def _ink(image: "Image") -> "Image":
    """How far each pixel lies from the paper, which is the shade of most of the margin."""
    from PIL import ImageStat

    if image.has_transparency_data:
        image = image.convert("RGBA")
        alpha = image.getchannel("A")
        light = ImageStat.Stat(image.convert("L"), alpha).median[0] > 127
        is_paper = _margin(np.asarray(alpha)) > 127  # or else only the ink is opaque
        image = _on_paper(image, "white" if light == is_paper else "black")
    grey = image.convert("L")
    pixels = np.asarray(grey)
    paper = _margin(pixels)
    ink = max(pixels.min(), pixels.max(), key=lambda shade: abs(shade - paper))
    shades = (np.arange(256) - paper) / ((ink - paper) or np.inf)
    return grey.point((255 * shades.clip(0, 1)).round().astype(int).tolist())


def _margin(pixels: np.ndarray) -> float:
    """The median of the outer tenth, which a thin frame does not sway."""
    down, across = (max(1, side // 10) for side in pixels.shape)
    bands = pixels[:down], pixels[-down:], pixels[:, :across], pixels[:, -across:]
    return float(np.median(np.concatenate(bands, None)))
