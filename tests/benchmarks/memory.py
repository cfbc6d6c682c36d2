"""Time and peak memory on many made-up photos, each job in a process of its own. For Linux."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from PIL import Image

CLASSIFY = "import sys; from metacourse.cli import main; sys.exit(main())"
LOAD = "import metacourse as mc; mc.tasks.mini_imagenet().train.sample(4)"


def photos(folder, names, size):
    """Every name is a link to one JPEG, which has about the detail of a photo."""
    folder.mkdir(parents=True)
    noise = np.random.default_rng(0).integers(256, size=(24, 32, 3), dtype=np.uint8)
    Image.fromarray(noise).resize(size).save(folder / names[0])
    for name in names[1:]:
        (folder / name).symlink_to(names[0])
    return folder


def measure(label, code, *arguments, **environment):
    command, start = [sys.executable, "-c", code, *arguments], time.perf_counter()
    job = subprocess.Popen(command, env=os.environ | environment, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(job.pid, 0)
    assert status == 0, f"{label} failed"
    print(
        f"{label}: {time.perf_counter() - start:.1f} s, {usage.ru_maxrss / 1e6:.2f} GB", flush=True
    )


def classify(scratch):
    for label in "abcde":
        photos(scratch / "examples" / label, [f"{n}.jpg" for n in range(5)], (640, 480))
    for count in (100, 10_000):
        new = photos(scratch / str(count), [f"{n}.jpg" for n in range(count)], (640, 480))
        measure(f"classify, {count:,} photos", CLASSIFY, "classify", scratch / "examples", new)


def mini_imagenet(scratch):
    home = scratch / "mini-imagenet"
    photos(home / "images", [f"{n}.jpg" for n in range(60_000)], (84, 84))
    for name, first, last in [("train", 0, 64), ("val", 64, 80), ("test", 80, 100)]:
        rows = (f"{n}.jpg,n{n // 600}\n" for n in range(600 * first, 600 * last))
        (home / f"{name}.csv").write_text("filename,label\n" + "".join(rows))
    folders = {"METACOURSE_DATA": str(scratch), "METACOURSE_CACHE": str(scratch / "cache")}
    for label in ("decoded", "from the cache"):
        measure(f"60,000 images at 84 pixels, {label}", LOAD, **folders)


if __name__ == "__main__":
    for job in (mini_imagenet, classify):
        if job.__name__ in sys.argv[1:] or not sys.argv[1:]:
            with tempfile.TemporaryDirectory() as scratch:
                job(Path(scratch))
