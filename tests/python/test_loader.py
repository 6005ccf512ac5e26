"""The loader: its pixels against Pillow, its draws against torchvision's rule, and its order."""

import gc
import itertools
import json
import math
import os
import pickle
import warnings

import numpy as np
import pytest
import scipy.stats
from archives import tar_bytes
from package import MEAN, STD, host, normalized, wl
from pictures import assert_same, oriented, photo
from PIL import Image, ImageOps

TRAIN = (
    wl.Pipeline()
    .random_resized_crop(size=(24, 20))
    .random_flip()
    .normalize(MEAN, STD, dtype="f16", layout="chw")
)
COUNT = 61
BAD = {3: "damaged", 17: "unsupported", 18: "damaged", 60: "damaged"}
pytestmark = pytest.mark.filterwarnings("ignore::warpline.InputWarning")


def write_pictures(folder):
    """Three classes of JPEGs in every sampling and orientation, with a few files of other kinds."""
    rng = np.random.default_rng(0)
    for number in range(COUNT):
        path = (
            folder
            / ["cat", "dog", "emu"][number // 21]
            / f"{number:02}.{'png' if number % 10 == 5 else 'jpg'}"
        )
        path.parent.mkdir(exist_ok=True)
        picture = photo(rng, *rng.integers(30, 160, 2)).convert("L" if number % 7 == 6 else "RGB")
        picture.save(
            path,
            exif=oriented(number % 8 + 1),
            subsampling=number % 3,
            progressive=number % 11 == 4,
            restart_marker_rows=number % 13 == 0,
        )
    return sorted(folder.glob("*/*"))


@pytest.fixture(scope="module")
def good(tmp_path_factory):
    folder = tmp_path_factory.mktemp("good")
    write_pictures(folder)
    return folder


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("mixed")
    paths = write_pictures(folder)
    # The end of a picture is missing whether or not a crop reaches it.
    paths[3].write_bytes(paths[3].read_bytes()[:-60] + b"\xff\xd9")
    paths[17].write_text("<html>")
    paths[18].write_bytes(b"")
    paths[60].write_bytes(paths[60].read_bytes()[:700])
    return folder


def contents(batches):
    return [
        [host(getattr(batch, name)).tobytes() for name in ["indices", "labels", "boxes", "flipped", "images"]]
        for batch in batches
    ]


def indices(batches):
    return [index for batch in batches for index in batch.indices.tolist()]


def test_the_pixels_are_pillows_crop_and_resize(good, device):
    loader = wl.Loader(good, TRAIN, batch_size=16, shuffle=True, device=device)
    assert (loader.classes, len(loader.samples), len(loader)) == (["cat", "dog", "emu"], COUNT, 4)
    for batch in itertools.chain(loader, loader, loader):
        assert isinstance(batch.images, wl.Array if device == "cuda" else np.ndarray)
        assert_same(host(batch.labels), batch.indices // 21)
        for row, index, box, flipped in zip(
            host(batch.images), batch.indices, batch.boxes, batch.flipped, strict=True
        ):
            upright = ImageOps.exif_transpose(Image.open(loader.samples[index][0])).convert("RGB")
            resized = upright.crop(tuple(box)).resize((24, 20), Image.Resampling.BILINEAR)
            assert_same(row, normalized(ImageOps.mirror(resized) if flipped else resized), (index, box))


def test_real_photos_are_cropped_as_by_pillow(data, device):
    paths = sorted((data / "photos").iterdir())
    for batch in wl.Loader(paths, wl.Pipeline().random_resized_crop(224, filter="bicubic"), 8, device=device):
        for row, index, box in zip(host(batch.images), batch.indices, batch.boxes, strict=True):
            upright = ImageOps.exif_transpose(Image.open(paths[index])).convert("RGB")
            assert_same(
                row, np.asarray(upright.crop(tuple(box)).resize((224, 224), Image.Resampling.BICUBIC))
            )


def test_every_picture_is_read_as_8_bit_rgb(inputs, device):
    picture = photo(np.random.default_rng(0), 40, 30)
    gray = picture.convert("L")
    Image.fromarray(np.asarray(gray).astype(np.uint16) * 257).save(inputs / "a.png")
    picture.quantize(9).save(inputs / "b.gif", save_all=True, append_images=[gray])
    picture.save(inputs / "c.tif", save_all=True, append_images=[gray])
    picture.convert("RGBA").save(inputs / "d.png")
    [batch] = wl.Loader(inputs, wl.Pipeline().resize(size=(20, 15)), 4, device=device)
    expected = [
        one.convert("RGB").resize((20, 15), Image.LANCZOS)
        for one in [gray, picture.quantize(9), picture, picture]
    ]
    assert_same(host(batch.images), np.stack(expected))
    assert (host(batch.labels).tolist(), batch.boxes.tolist()) == ([-1] * 4, [[0, 0, 40, 30]] * 4)


def torchvisions_box(rng, width, height):
    """The rule that torchvision documents for RandomResizedCrop."""
    for _ in range(10):
        area, ratio = (
            width * height * rng.uniform(0.08, 1),
            math.exp(rng.uniform(math.log(3 / 4), math.log(4 / 3))),
        )
        across, down = round(math.sqrt(area * ratio)), round(math.sqrt(area / ratio))
        if 0 < across <= width and 0 < down <= height:
            return rng.integers(width - across + 1), rng.integers(height - down + 1), across, down
    across, down = min(width, round(height * 4 / 3)), min(height, round(width * 4 / 3))
    return (width - across) // 2, (height - down) // 2, across, down


@pytest.mark.parametrize("size", [(100, 75), (24, 200), (400, 10)])
def test_the_draws_have_torchvisions_distribution(inputs, size):
    Image.new("L", size).save(inputs / "a.pgm")
    [batch] = wl.Loader(
        [inputs / "a.pgm"] * 4000, wl.Pipeline().random_resized_crop(2).random_flip(p=0.3), 4000
    )
    rng = np.random.default_rng(0)
    theirs = np.array([torchvisions_box(rng, *size) for _ in range(4000)])
    ours = np.hstack([batch.boxes[:, :2], batch.boxes[:, 2:] - batch.boxes[:, :2]])
    for measure in [
        *(lambda b, i=i: b[:, i] for i in range(4)),
        lambda b: b[:, 2] * b[:, 3],
        lambda b: b[:, 2] / b[:, 3],
    ]:
        assert scipy.stats.ks_2samp(measure(ours), measure(theirs), method="asymp").pvalue > 0.001
    assert scipy.stats.binomtest(int(batch.flipped.sum()), 4000, 0.3).pvalue > 0.001
    assert (
        scipy.stats.ks_2samp(ours[batch.flipped, 2], ours[~batch.flipped, 2], method="asymp").pvalue > 0.001
    )


def test_only_the_seed_the_epoch_and_the_sample_decide(mixed, device):
    def load(**options):
        return wl.Loader(mixed, TRAIN, **{"batch_size": 8, "shuffle": True, **options})

    def draws(loader):
        return {
            i: (*box, flip)
            for b in loader
            for i, box, flip in zip(b.indices, b.boxes, b.flipped, strict=True)
        }

    loader = load(threads=1)
    first, second = contents(loader), contents(loader)
    assert first != second
    assert first != contents(load(seed=1))
    assert (
        first
        == contents(load(threads=7, device=device))
        == contents(load(memory=1, device_memory="16M", device=device))
    )
    loader = load(device=device)
    loader.set_epoch(1)
    assert contents(loader) == second
    assert draws(load(batch_size=5, rank=1, world_size=3)).items() <= draws(load(shuffle=False)).items()


@pytest.mark.parametrize("ranks", range(1, 9))
@pytest.mark.parametrize("drop_last", [False, True])
def test_shuffled_ranks_get_as_many_full_batches_despite_bad_files(good, mixed, device, ranks, drop_last):
    def load(folder):
        options = {"shuffle": True, "world_size": ranks, "drop_last": drop_last, "device": device}
        return [wl.Loader(folder, TRAIN, 4, rank=rank, **options) for rank in range(ranks)]

    count = (math.floor if drop_last else math.ceil)(COUNT / 4 / ranks)
    planned = [indices(loader) for loader in load(good)]
    assert len(set().union(*planned)) == min(COUNT, 4 * count * ranks)
    for loader, plan in zip(load(mixed), planned, strict=True):
        batches = list(loader)
        assert [batch.images.shape[0] for batch in batches] == [4] * count == [4] * len(loader)
        assert all(
            got not in BAD and (got == own or own in BAD)
            for got, own in zip(indices(batches), plan, strict=True)
        )
        assert BAD.keys() & plan <= {failure.index for failure in loader.failures} <= BAD.keys()


@pytest.mark.parametrize("ranks", range(1, 9))
def test_ranks_in_order_see_each_good_sample_once(mixed, device, ranks):
    passes = [
        list(wl.Loader(mixed, TRAIN, 4, rank=rank, world_size=ranks, device=device)) for rank in range(ranks)
    ]
    assert sorted(indices(itertools.chain(*passes))) == [index for index in range(COUNT) if index not in BAD]
    assert all(len(batch) == 4 for batches in passes for batch in batches[:-1])
    dropping = wl.Loader(mixed, TRAIN, 4, world_size=ranks, drop_last=True, device=device)
    assert contents(dropping) == contents(batch for batch in passes[0] if len(batch) == 4)


def test_a_bad_file_warns_once_or_raises(mixed, device):
    loader = wl.Loader(mixed, TRAIN, 19, device=device)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        assert len(indices(loader) + indices(loader)) == 2 * (COUNT - len(BAD))
    assert [str(one.message).partition(": ")[0] for one in caught] == [
        loader.samples[index][0] for index in BAD
    ]
    assert {one.filename for one in caught} == {__file__}
    assert {failure.index: failure.code for failure in loader.failures} == BAD

    batches = iter(wl.Loader(mixed, TRAIN, 2, on_error="raise", device=device))
    assert next(batches).indices.tolist() == [0, 1]
    with pytest.raises(wl.InputError, match=r"03\.jpg"):
        next(batches)


def test_a_source_with_nothing_good_ends(inputs, device):
    missing = [inputs / f"{number}.jpg" for number in range(1000)]
    with pytest.raises(wl.InputError, match="every sample is bad"):
        list(wl.Loader(missing, TRAIN, 4, device=device))
    for source in [missing, missing[:1]]:
        with pytest.raises(wl.InputError, match="no good sample"):
            list(wl.Loader(source, TRAIN, 4, shuffle=True, device=device))


@pytest.mark.parametrize("shuffle", [False, True])
def test_a_state_resumes_exactly(mixed, device, shuffle):
    def load(**options):
        return wl.Loader(mixed, TRAIN, 7, **{"shuffle": shuffle, "seed": 5, "device": device, **options})

    loader, states, batches = load(), [], []
    loader.set_epoch(2)
    for batch in loader:
        batches.append(batch)
        states.append(json.dumps(loader.state_dict()))
    between, following = loader.state_dict(), contents(loader)
    for done, state in enumerate(states, 1):
        resumed = load(threads=3)
        resumed.load_state_dict(json.loads(state))
        if done % 2 == 0:
            resumed.set_epoch(2)
        assert contents(resumed) == contents(batches[done:])
    assert contents(resumed) == following
    resumed.load_state_dict(between)
    assert contents(resumed) == following
    with pytest.raises(wl.UsageError, match="`seed` 5"):
        load(seed=6).load_state_dict(between)


def test_a_loader_may_be_dropped_at_any_time_and_its_batches_stay(good, device):
    def threads():
        return len(os.listdir("/proc/self/task"))

    paths = sorted(good.glob("*/*")) * 50
    expected = contents(itertools.islice(wl.Loader(paths, TRAIN, 8, device=device), 3))
    before = threads()
    for taken in [0, 1, 3] * 4:
        passing = iter(wl.Loader(paths, TRAIN, 8, threads=4, device=device))
        kept = list(itertools.islice(passing, taken))
        del passing
        gc.collect()
        assert contents(kept) == expected[:taken]
    assert threads() < before + 4


def test_shards_give_labels_and_extras(good, tmp_path, device):
    paths = sorted(good.glob("*/*"))[:12]
    shards = [tmp_path / f"{number}.tar" for number in range(2)]
    for number, shard in enumerate(shards):
        members = [("README", b"text")]
        for label in range(6 * number, 6 * number + 6):
            name, path = f"./a.b/{label}", paths[label]
            members += [
                (f"{name}.seg.png", b"mask"),
                (f"{name}.cls", b"%d\n" % label),
                (name + path.suffix, path.read_bytes()),
            ]
        shard.write_bytes(tar_bytes(members))
    loader = wl.Loader(shards, TRAIN, 4, shuffle=True, device=device)
    batches = list(loader)
    assert loader.samples[7] == (f"{shards[1]}/a.b/7.jpg", 7)
    assert contents(batches) == contents(
        wl.Loader(zip(paths, range(12), strict=True), TRAIN, 4, shuffle=True)
    )
    assert batches[0].extras == [{"seg.png": b"mask", "cls": b"%d\n" % index} for index in batches[0].indices]
    shards[0].write_bytes(shards[0].read_bytes()[:3000])
    with pytest.raises(wl.InputError, match=r"0\.tar"):
        wl.Loader(shards[0], TRAIN)


def test_a_shards_sample_with_a_bad_label_or_no_readable_picture_fails_alone(good, tmp_path):
    jpeg = (good / "cat/00.jpg").read_bytes()
    shards = [
        [("a.jpg", jpeg), ("a.cls", b"cat"), ("b.cls", b"1"), ("c.jxl", b"\xff\x0a" + bytes(30))],
        [("d.exr", b"depth"), ("d.jpg", jpeg), ("d.cls", b"4")],
    ]
    for number, members in enumerate(shards, 9):
        (tmp_path / f"s{number:02}.tar").write_bytes(tar_bytes(members))
    loader = wl.Loader(tmp_path / "s{09..10}.tar", TRAIN, 4)
    [batch] = pickle.loads(pickle.dumps(list(loader)))
    assert (batch.labels.tolist(), batch.extras) == ([4], [{"exr": b"depth", "cls": b"4"}])
    label, missing, foreign = loader.failures
    assert (label.path[-5:], missing.path[-5:], foreign.code) == ("a.jpg", "b.cls", "unsupported")
    assert "b'cat'" in label.message
    assert "no picture" in missing.message
    for source, words in [(tmp_path / "s.tar.gz", "plain tar"), ([good, good], "is a folder")]:
        with pytest.raises(wl.UsageError, match=words):
            wl.Loader(source, TRAIN)


def test_a_folder_is_listed_as_by_imagefolder(inputs):
    names = ["B/z.JPG", "a/y.png", "a/z.jpg", "a/sub/a.jpeg", "c/1.webp"]
    for name in [*names, "a/._y.png", "a/notes.txt", ".cache/x.jpg", "loose.jpg"]:
        (inputs / name).parent.mkdir(exist_ok=True)
        (inputs / name).touch()
    (inputs / "c/loop").symlink_to(inputs / "c")
    with pytest.warns(wl.InputWarning, match="loose"):
        loader = wl.Loader(inputs, TRAIN)
    assert loader.samples == [(str(inputs / name), ["B", "a", "c"].index(name[0])) for name in names]
    named = wl.Loader([("x.jpg", "owl"), ("y.jpg", "hen")], TRAIN)
    assert (named.classes, named.samples) == (["hen", "owl"], [("x.jpg", 1), ("y.jpg", 0)])


@pytest.mark.parametrize(
    "options",
    [
        {"batch_size": 0},
        {"rank": 2, "world_size": 2},
        {"seed": -1},
        {"on_error": "skip"},
        {"threads": 0},
        {"memory": "much"},
        {"device_memory": "much"},
        {"device": "auto"},
        {"workers": 2},
    ],
    ids=lambda options: next(iter(options)),
)
def test_a_wrong_loader_names_the_keyword(good, options):
    with pytest.raises(wl.UsageError, match=f"`{next(iter(options))}`"):
        wl.Loader(good, TRAIN, **options)
