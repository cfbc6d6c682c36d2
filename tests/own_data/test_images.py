"""Image files and folders as people have them."""

import io
import struct
import zlib

import numpy as np
import pytest
import torch
from PIL import Image, ImageOps

import metacourse as mc
from metacourse.datasets.class_folders import class_files
from metacourse.datasets.pictures import read_pictures

INK = np.zeros((32, 32), np.uint8)
INK[4:28, 8:12] = INK[24:28, 8:24] = 255  # an L, which no turn or mirror leaves alone
DARK = Image.fromarray(255 - INK)


def read(image, kind="drawing", size=32, format="PNG", **options):
    image.save(file := io.BytesIO(), format, **options)
    return read_pictures(["image"], size, kind, lambda _: io.BytesIO(file.getvalue()))[0].astype(
        int
    )


def only_ink(colour):
    image = Image.new("RGBA", (32, 32), colour)
    image.putalpha(Image.fromarray(INK))
    return image


@pytest.mark.parametrize(
    "image",
    [
        *(DARK.convert(mode) for mode in ("1", "L", "P", "LA", "RGB", "RGBA")),
        Image.fromarray(INK),
        Image.fromarray((255 - INK).astype(np.uint16) * 200),
        ImageOps.colorize(DARK, "blue", "lightgrey"),
        only_ink("black"),
        only_ink("white"),
    ],
    ids=lambda image: image.mode,
)
def test_any_drawing_has_ink_255_on_paper_0(image):
    assert np.array_equal(read(image)[0], INK)


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP"])
@pytest.mark.parametrize("kind", ["photo", "drawing"])
def test_an_exif_rotation_is_undone(format, kind):
    exif = Image.Exif()
    exif[0x0112] = 6  # to be shown a quarter turn clockwise
    found = read(DARK.rotate(90), kind, format=format, exif=exif, quality=95)
    assert abs(found - (INK if kind == "drawing" else 255 - INK)).max() < 30


@pytest.mark.parametrize("format", ["PNG", "TIFF"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_every_orientation_is_read_as_pillow_shows_it(orientation, format):
    exif = Image.Exif()
    exif[0x0112] = orientation
    DARK.save(file := io.BytesIO(), format, exif=exif)
    shown = ImageOps.exif_transpose(Image.open(file))
    assert np.array_equal(read(DARK, "photo", format=format, exif=exif)[0], shown)


def test_neither_a_frame_nor_much_ink_is_taken_for_paper():
    assert np.array_equal(read(ImageOps.expand(DARK, 1), size=34)[0, 1:-1, 1:-1], INK)
    solid = ImageOps.expand(Image.new("RGBA", (26, 26), "black"), 3, (0, 0, 0, 0))
    assert read(solid).sum() == 255 * 26**2


def test_a_photo_is_cropped_and_a_drawing_is_padded():
    wide = ImageOps.expand(DARK, (16, 0), "white")
    assert np.array_equal(read(wide, "photo")[0], 255 - INK)
    assert np.array_equal(read(wide, size=64)[0], np.pad(INK, 16))


def test_photos_keep_16_bit_shades_and_lie_on_white():
    assert read(Image.fromarray(np.full((4, 4), 0x4040, np.uint16)), "photo").max() == 0x40
    assert np.array_equal(read(only_ink("black"), "photo")[1], 255 - INK)
    assert read(Image.new("CMYK", (8, 8), (0, 255, 255, 0)), "photo", format="JPEG")[0].min() > 250


def test_a_blank_page_has_no_ink():
    assert not read(Image.new("L", (9, 9), 200)).any()


@pytest.mark.parametrize("side", [12_500, 60_000])
def test_a_huge_image_is_refused_from_its_header(side, tmp_path):
    DARK.save(file := io.BytesIO(), "PNG")
    png = bytearray(file.getvalue())
    png[16:24] = struct.pack(">II", side, side)
    png[29:33] = struct.pack(">I", zlib.crc32(png[12:29]))
    (tmp_path / "huge.png").write_bytes(png)
    with pytest.raises(ValueError, match="huge.png has more than 150,000,000 pixels"):
        read_pictures([tmp_path / "huge.png"], 8, "photo")


@pytest.fixture
def folder(tmp_path):
    for shade, name in enumerate(["cafe\u0301 au lait", "=1+1", "zebra"]):
        (own := tmp_path / "examples" / name / "more").mkdir(parents=True)
        for file in ("a.JPG", "b b.PNG", "more/é.webp"):
            Image.new("RGB", (9 + len(file), 9), (100 * shade,) * 3).save(own.parent / file)
        for junk in (".DS_Store", "Thumbs.db", "._a.JPG", "desktop.ini"):
            (own.parent / junk).write_text("junk")
        for parent in (own, own.parents[1]):
            (parent / ".ipynb_checkpoints").mkdir(exist_ok=True)
            DARK.save(parent / ".ipynb_checkpoints" / "a-checkpoint.png")
    return tmp_path / "examples"


def test_a_folder_gives_its_classes_and_nothing_else(folder):
    tasks = mc.tasks.image_folder(folder, 3, 1, 2, size=4)
    assert tasks.class_names == {0: "=1+1", 1: "café au lait", 2: "zebra"}
    assert [len(files) for files in class_files(folder).values()] == [3, 3, 3]
    batch = tasks.sample(5)
    shades = torch.tensor([100.0, 0, 200])[batch.classes.gather(1, batch.query_y)]
    torch.testing.assert_close(255 * batch.query_x.mean((2, 3, 4)), shades, atol=2, rtol=0)


def test_a_link_back_to_the_folder_is_no_trap(folder):
    (folder / "zebra" / "again").symlink_to(folder / "zebra")
    assert len(class_files(folder)["zebra"]) == 3


def test_faults_are_named(folder):
    with pytest.raises(ValueError, match="need 4 examples.*'=1\\+1'.*only 3"):
        mc.tasks.image_folder(folder, 3, 2, 2)
    with pytest.raises(ValueError, match="two or more classes"):
        mc.tasks.image_folder(folder / "zebra")
    whole = (folder / "zebra" / "b b.PNG").read_bytes()
    for name, content in {"cut.png": whole[:45], "phone.HEIC": b"\0\0\0 ftypheic"}.items():
        (folder / "zebra" / name).write_bytes(content)
        with pytest.raises(ValueError, match=name):
            mc.tasks.image_folder(folder, 3)
        (folder / "zebra" / name).unlink()
    (folder / "empty").mkdir()
    with pytest.raises(ValueError, match="'empty'.*no images"):
        mc.tasks.image_folder(folder, 3)
