"""Real folders: writing PNG, training arrays, a site's pictures, and a million files."""

import io
import shutil
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from multiprocessing import Pool
from pathlib import Path

import folders
import numpy as np
from folders import FOLDERS
from harness import Harness, json_of, print_table
from numpy.typing import NDArray
from PIL import Image, ImageCms, ImageDraw, ImageFont

MEAN, STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
WIDTHS = (1600, 800, 400)


def page_of_text(seed: int) -> Image.Image:
    page, rng = Image.new("RGB", (1600, 1200), "white"), np.random.default_rng(seed)
    for top in range(0, 1200, 22):
        line = "".join(rng.choice(list("abcdefghijklmnopqrstuvwxyz     "), 150))
        ImageDraw.Draw(page).text((20, top), line, (0, 0, top % 200), ImageFont.load_default(16))
    return page


def png(harness: Harness) -> None:
    """The encoder alone, on one thread."""
    photos = [Image.open(path).convert("RGB") for path in sorted(harness.photos.glob("*_3mp.jpg"))]
    rows = [["PNG against Pillow's default", "Speed", "Size", "Speed with `--optimize`", "Size"]]
    for name, pictures in {
        "Photos of 3 MP": photos,
        "The same at a third": [photo.reduce(3) for photo in photos],
        "Pages of text": [page_of_text(seed) for seed in range(10)],
    }.items():
        inputs = harness.work / "png"
        shutil.rmtree(inputs, ignore_errors=True)
        inputs.mkdir(parents=True)
        seconds, size = 0.0, 0
        for index, picture in enumerate(pictures):
            np.save(inputs / str(index), np.asarray(picture))
            file, start = io.BytesIO(), time.perf_counter()
            picture.save(file, "PNG")
            seconds, size = seconds + time.perf_counter() - start, size + file.tell()
        rows.append([name])
        for flags in ([], ["--optimize"]):
            record = harness.warpline(
                "resize", inputs, "--scale", 1, "--format", "png", "--threads", 1, *flags
            )
            ours = sum(path.stat().st_size for path in (harness.work / "out").iterdir())
            rows[-1] += [
                f"{seconds / record['stages']['encode']['busy_seconds']:.1f}x",
                f"{ours / size:.2f}x",
            ]
    print_table(rows)


def pillow_row(source: Path) -> NDArray[np.float32]:
    pixels = np.asarray(Image.open(source).resize((224, 224), Image.Resampling.LANCZOS), np.float32)
    normalised: NDArray[np.float32] = (pixels / np.float32(255) - np.array(MEAN, "f")) / np.array(STD, "f")
    return np.ascontiguousarray(normalised.transpose(2, 0, 1))


def stack(harness: Harness) -> None:
    inputs = folders.make(FOLDERS["small"], 1000 * harness.cores, harness.photos, harness.work)
    normalise = ["--mean", ",".join(map(str, MEAN)), "--std", ",".join(map(str, STD)), "--layout", "chw"]
    variants = {"u8": [], "normalised f16": [*normalise, "--dtype", "f16"], "normalised f32": normalise}
    rows = [["small files a second, into one array of 224x224", *variants]]

    def rate(device: str, flags: list[str]) -> str:
        job = ["resize", inputs, "--stack", "--size", "224x224", "--fit", "fill", "--device", device, *flags]
        record = harness.warpline(*job, name="all.npy")
        return f"{record['files'] / record['process_seconds']:,.0f}"

    # Memory that has never been touched is slow in a virtual machine.
    rate(harness.devices[-1], normalise)
    rows += [
        [f"warpline `--device {d}`", *(rate(d, flags) for flags in variants.values())]
        for d in harness.devices
    ]
    sources = sorted(inputs.iterdir())[: 250 * harness.cores]
    harness.fresh_output().mkdir()
    with Pool(harness.cores) as pool, (harness.work / "out/all.npy").open("wb") as file:
        start = time.perf_counter()
        for row in pool.imap(pillow_row, sources, 8):
            file.write(row.data)
        rows.append(["Pillow and NumPy", "", "", f"{len(sources) / (time.perf_counter() - start):,.0f}"])
    print_table(rows)


def pillow_sizes(source: Path, target: Path) -> None:
    photo: Image.Image = Image.open(source)
    ImageCms.profileToProfile(
        photo, io.BytesIO(photo.info["icc_profile"]), ImageCms.createProfile("sRGB"), inPlace=True
    )
    for width in WIDTHS:
        small = photo.resize((width, round(width * photo.height / photo.width)), Image.Resampling.LANCZOS)
        small.save(target.with_stem(f"{target.stem}-{width}"), quality=90)


def site(harness: Harness) -> None:
    """A phone's photos, in Display P3, to three sizes in sRGB."""
    profile = Image.open(harness.photos.parent / "formats/jpeg/apple_gainmap_old.jpg").info["icc_profile"]
    harness.work.mkdir(exist_ok=True)
    phone = []
    for seed, photo in enumerate(sorted(harness.photos.glob("*.jpg"))):
        phone.append(harness.work / f"phone-{seed}.jpg")
        folders.write_crop(photo, FOLDERS["camera"].source, seed, phone[-1], profile)
    sizes = [word for width in WIDTHS for word in ("--size", f"{width}x")]
    rows = [["12 MP photos a second, from Display P3 to three sizes in sRGB", ""]]
    for device in harness.devices:
        inputs = folders.link(
            phone, harness.cores * (200 if device == "cuda" else 12), harness.work / "phone"
        )
        record = harness.warpline("resize", inputs, *sizes, "--color", "srgb", "--device", device)
        rows.append([f"warpline `--device {device}`", f"{record['files'] / record['process_seconds']:,.0f}"])
    sources = sorted(inputs.iterdir())[: 3 * harness.cores]
    print_table([*rows, ["Pillow", f"{harness.peer_rate(pillow_sizes, sources):,.0f}"]])


def small_files(inputs: Path, first: int, end: int) -> None:
    """Folders of 1,000 distinct JPEGs of 64x48."""
    file = io.BytesIO()
    Image.effect_mandelbrot((64, 48), (-2, -1, 1, 1), 50).convert("RGB").save(file, "JPEG")

    for folder in range(first // 1000, end // 1000):
        (inputs / f"class{folder:04}").mkdir(parents=True)
        for index in range(1000):
            content = b"%s%d %d" % (file.getvalue(), folder, index)
            (inputs / f"class{folder:04}/photo_{index:04}.jpg").write_bytes(content)


def seconds_to_read(harness: Harness, *trees: Path) -> float:
    """With `cat`, on every core."""
    read = ["sh", "-c", 'find "$@" -type f -exec cat {} + >/dev/null', "sh"]
    parts = [part for tree in trees for part in tree.iterdir()]
    start = time.perf_counter()
    with ThreadPoolExecutor(harness.cores) as pool:
        shares = [parts[core :: harness.cores] for core in range(min(harness.cores, len(parts)))]
        list(pool.map(lambda share: subprocess.run([*read, *map(str, share)], check=True), shares))
    return time.perf_counter() - start


def scale(harness: Harness) -> None:
    inputs, counts = harness.work / "many", (100_000, 1_000_000)
    shutil.rmtree(inputs, ignore_errors=True)
    columns = []
    for first, count in zip((0, *counts), counts, strict=False):
        small_files(inputs, first, count)
        job = ["resize", inputs, "--size", "16x16", "--resume"]
        run = harness.warpline(*job)
        start = time.perf_counter()
        again = json_of(
            harness.build / "warpline", *job, "-o", harness.work / "out", "-q", "--bench-json", "-"
        )
        seconds = time.perf_counter() - start
        assert (run["files"], again["skipped"]) == (count, count)
        reading = seconds_to_read(harness, inputs, harness.work / "out")
        columns.append(
            {
                "Planning, s": f"{run['startup_seconds']:.2f}",
                "The whole run, s": f"{run['process_seconds']:.1f}",
                "Peak memory, bytes a file": f"{run['peak_host_bytes'] / count:,.0f}",
                "Again, unchanged: planning, s": f"{again['startup_seconds']:.2f}",
                "The whole of that run, s": f"{seconds:.1f}",
                "Its peak memory, bytes a file": f"{again['peak_host_bytes'] / count:,.0f}",
                "`cat` of the inputs and outputs, s": f"{reading:.1f}",
            }
        )
    shutil.rmtree(inputs)
    rows = [[name, *(column[name] for column in columns)] for name in columns[0]]
    print_table([["JPEGs of 64x48, with `--resume`", *(f"{count:,}" for count in counts)], *rows])
