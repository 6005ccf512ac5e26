"""The pages and stacks of TIFFs, against Pillow and tifffile."""

import struct

import numpy as np
import pytest
from calls import COPY
from pictures import assert_same, codes, image, read, tree
from PIL import Image, ImageSequence
from sequences import EACH, animate, resized, shown, stack

tifffile = pytest.importorskip("tifffile")


def pages_of(path):
    with tifffile.TiffFile(path) as file:
        return [page.asarray() for page in file.pages]


def write_stack(path, array, **options):
    tifffile.imwrite(path, array, **{"photometric": "minisblack", **options})


def test_real_pages_stay_pages(on_device, data, out):
    paths = [data / "cases/three_frames.tif", data / "formats/tiff/multipage.tiff"]
    for record in on_device.report(*paths, "-o", out, *COPY).values():
        assert "warnings" not in record
    for path in paths:
        with Image.open(out / path.name) as result, Image.open(path) as source:
            assert result.n_frames == 3
            for pages in zip(ImageSequence.Iterator(result), ImageSequence.Iterator(source), strict=True):
                assert_same(*(np.asarray(page.convert("RGB")) for page in pages))


@pytest.mark.parametrize("options", [{}, {"bigtiff": True, "byteorder": ">"}], ids=["classic", "big"])
def test_pages_may_differ_and_thumbnails_and_masks_are_none(on_device, inputs, out, options):
    pages = [stack((30, 40, 3)), stack((21, 15), np.uint16), stack((8, 9)).astype(np.float32)]
    with tifffile.TiffWriter(inputs / "a.tif", **options) as file:
        file.write(pages[0][::4, ::4], subfiletype=1)
        file.write(pages[0], compression="zlib")
        file.write(pages[0][..., 0] > 9, subfiletype=4, photometric="mask")
        file.write(pages[1], tile=(16, 16), resolution=(300, 150))
        file.write(pages[1][::2, ::2], subfiletype=1)
        file.write(pages[2])
    on_device.resize(inputs, "-o", out, *COPY)
    on_device.resize(inputs, "-o", out, *COPY, *EACH, "--format", "npy")
    for number, (result, page) in enumerate(zip(pages_of(out / "a.tif"), pages, strict=True)):
        assert_same(result, page)
        assert_same(read(out / f"a-{number}.npy"), page)
    with tifffile.TiffFile(out / "a.tif") as file:
        assert file.pages[1].resolution == (300, 150)


def test_each_page_has_its_own_colours_and_orientation(warpline, inputs, out):
    rgb, inks = stack((6, 8, 3)), stack((6, 8, 4))
    with tifffile.TiffWriter(inputs / "a.tif") as file:
        file.write(rgb)
        file.write(inks, photometric="separated")
        file.write(rgb, extratags=[(0x0112, "H", 1, 6)])
    warpline.resize(inputs, "-o", out, *COPY)
    expected = [rgb, np.asarray(Image.frombytes("CMYK", (8, 6), inks).convert("RGB")), np.rot90(rgb, -1)]
    for result, page in zip(pages_of(out / "a.tif"), expected, strict=True):
        assert_same(result, page)


def test_a_scan_in_black_and_white_stays_group_4(warpline, inputs, out):
    pages = [image(mode="L", seed=seed).convert("1") for seed in range(3)]
    animate(inputs / "a.tif", pages, compression="group4")
    warpline.resize(inputs, "-o", out, *COPY)
    for result, page in zip(ImageSequence.Iterator(Image.open(out / "a.tif")), pages, strict=True):
        assert result.info["compression"] == "group4"
        assert_same(np.asarray(result), np.asarray(page))


@pytest.mark.parametrize("channels", [(), (3,)], ids=["gray", "rgb"])
def test_pages_give_a_batch_and_a_batch_gives_pages(on_device, inputs, tmp_path, channels):
    pages = stack((5, 30, 40, *channels))
    write_stack(inputs / "a.tif", pages, photometric="rgb" if channels else "minisblack")
    on_device.resize("in/a.tif", "-o", "batch.npy", "--size", "20x15")
    expected = resized(pages, (20, 15))
    assert_same(read(tmp_path / "batch.npy"), expected.reshape(5, 15, 20, -1))
    on_device.resize("batch.npy", "-o", "pages.tif", *COPY)
    assert_same(np.stack(pages_of(tmp_path / "pages.tif")), expected)


def test_pages_of_several_sizes_make_a_batch_only_once_they_have_one(warpline, data, out):
    path = data / "formats/tiff/multipage.tiff"
    assert codes(warpline.report(path, "-o", out, *COPY, "--format", "npy", code=1)) == {
        path.name: "mismatch"
    }
    assert tree(out) == {}
    warpline.resize(path, "-o", out, "--size", "8x8", "--format", "npy")
    assert read(out / "multipage.npy").shape == (3, 8, 8, 3)


@pytest.mark.parametrize("extension", ["jpg", "png", "webp", "bmp"])
def test_pages_fit_no_other_format_and_the_error_says_what_to_do(warpline, data, out, extension):
    arguments = [data / "cases/three_frames.tif", "-o", out, *COPY, "--format", extension]
    (record,) = warpline.report(*arguments, code=1).values()
    assert record["error_code"] == "mismatch"
    assert "{n}" in record["error"]
    assert "--frames" in record["error"]
    assert tree(out) == {}
    warpline.resize(*arguments, *EACH)
    assert sorted(tree(out)) == [f"three_frames-{n}.{extension}" for n in range(3)]


def test_n_is_0_for_a_single_picture_and_may_name_a_folder(warpline, inputs, out):
    image().save(inputs / "a.png")
    write_stack(inputs / "b.tif", stack((2, 6, 7)))
    warpline.resize(inputs, "-o", out, *COPY, "--name", "{stem}/{n}")
    assert sorted(tree(out)) == ["a/0.png", "b/0.tif", "b/1.tif"]


def test_frames_first_takes_one_frame_or_page(on_device, data, out):
    paths = [data / "cases/three_frames.gif", data / "cases/three_frames.tif"]
    flags = [*COPY, "--frames", "first", "--format", "png", "--name", "{name}"]
    for record in on_device.report(*paths, "-o", out, *flags).values():
        assert "warnings" not in record
    for path in paths:
        assert_same(shown(out / f"{path.name}.png")[0], shown(path)[0][:1])


@pytest.mark.parametrize("name", ["three_frames.gif", "three_frames.tif"])
def test_max_pixels_counts_all_the_frames_that_are_taken(warpline, data, name):
    arguments = [data / "cases" / name, "-o", "out", "--size", "6x4", "--max-pixels"]
    assert codes(warpline.report(*arguments, 3 * 48 * 32 - 1, code=1)) == {name: "too_large"}
    warpline.resize(*arguments, 3 * 48 * 32)
    warpline.resize(*arguments, 48 * 32, "--frames", "first")


@pytest.mark.parametrize("unit", ["um", "furlong"])
@pytest.mark.parametrize("one_directory", [False, True])
def test_a_hyperstack_keeps_its_axes_and_its_pixel_size(on_device, inputs, out, unit, one_directory):
    values = stack((2, 3, 2, 10, 14), np.uint16)
    notes = {"axes": "TZCYX", "unit": unit, "spacing": 1.5, "finterval": 0.25, "min": 3.0, "max": 900.0}
    options = {"resolution": (8, 4), "metadata": notes, "truncate": one_directory, "byteorder": ">"}
    tifffile.imwrite(inputs / "a.tif", values, imagej=True, **options)
    on_device.resize(inputs, "-o", out, "--scale", 0.5, "--filter", "nearest")
    with tifffile.TiffFile(out / "a.tif") as file:
        assert (file.series[0].axes, len(file.pages)) == ("TZCYX", 12)
        assert_same(file.asarray(), values[..., 1::2, 1::2])
        assert {"axes": "TZCYX", **file.imagej_metadata}.items() >= notes.items()
        assert (file.pages[0].resolution, file.pages[0].resolutionunit) == ((4, 2), 1)
        # ImageJ itself reads all the pixels from the first page's offset on.
        assert np.diff([page.dataoffsets[0] for page in file.pages]).tolist() == [70] * 11
    on_device.resize(inputs, "-o", out, *COPY, "--depth", 8, "--compression", "deflate")
    with tifffile.TiffFile(out / "a.tif") as file:
        assert (file.asarray().shape, "max" in file.imagej_metadata) == (values.shape, False)


def test_a_real_stack_with_one_directory(on_device, data, out):
    path = data / "cases/imagej_one_ifd_stack.tif"
    on_device.resize(path, "-o", out, *COPY, "--format", "tiff,npy")
    assert_same(tifffile.imread(out / path.name), tifffile.imread(path))
    assert_same(read(out / f"{path.stem}.npy"), tifffile.imread(path)[..., None])


def test_one_page_of_a_stack_does_not_claim_to_be_the_stack(warpline, data, out):
    path = data / "cases/imagej_one_ifd_stack.tif"
    warpline.resize(path, "-o", out, *COPY, *EACH, "--metadata", "keep")
    warpline.resize(path, "-o", out, *COPY, "--frames", "first", "--metadata", "keep")
    assert len(tree(out)) == 6
    assert not any(b"images=" in content for content in tree(out).values())


@pytest.mark.parametrize(
    ("options", "kept"),
    [
        ({}, ""),
        ({"ome": True}, ""),
        ({"imagej": True, "resolution": (4, 4), "metadata": {"unit": "um"}}, ""),
        ({"description": "shape=(20,30)", "metadata": None}, ""),
        ({"description": '{"axes": "YX", "shape": [20, 30]}', "metadata": None}, ""),
        ({"description": "A cell's shape"}, "A cell's shape"),
    ],
    ids=["tifffile", "ome", "imagej", "old tifffile", "sorted keys", "words"],
)
def test_a_single_page_loses_a_description_of_its_old_shape(warpline, inputs, out, caplog, options, kept):
    values = stack((20, 30))
    tifffile.imwrite(inputs / "a.tif", values, extratags=[(315, "s", 0, "A microscope")], **options)
    warpline.resize(inputs, "-o", out, "--scale", 0.5, "--filter", "nearest", "--metadata", "keep")
    with tifffile.TiffFile(out / "a.tif") as file:
        assert_same(file.asarray(), values[1::2, 1::2])
        assert (file.series[0].kind, caplog.messages) == ("uniform", [])
        assert (file.pages[0].description, file.pages[0].tags["Artist"].value) == (kept, "A microscope")


def test_a_single_page_with_a_stacks_description_is_read_with_a_warning(warpline, inputs):
    image(mode="L").save(inputs / "a.tif", description="ImageJ=1.54\nimages=2000000000\n")
    assert "holds one" in warpline.report("in", "-o", "out", *COPY)["in/a.tif"]["warnings"][0]


def test_a_damaged_later_page_fails_the_file_and_is_named(warpline, inputs, out):
    pages = stack((3, 20, 30))
    write_stack(inputs / "short.tif", pages, imagej=True, truncate=True)
    (inputs / "short.tif").write_bytes((inputs / "short.tif").read_bytes()[:-9])
    write_stack(inputs / "cut.tif", pages, compression="zlib")
    whole = (inputs / "cut.tif").read_bytes()
    with tifffile.TiffFile(inputs / "cut.tif") as file:
        first, second, third = file.pages
        link, pixels = second.offset + 2 + 12 * len(second.tags), third.dataoffsets[0]
    (inputs / "cut.tif").write_bytes(whole[: third.offset + 5])
    (inputs / "loop.tif").write_bytes(whole[:link] + struct.pack("<I", first.offset) + whole[link + 4 :])
    (inputs / "strip.tif").write_bytes(whole[: pixels + 50] + bytes(9) + whole[pixels + 59 :])
    for record in warpline.report(inputs, "-o", out, *COPY, code=1).values():
        assert (record["error_code"], record["error"].count("page 2")) == ("damaged", 1), record
    assert tree(out) == {}
    warpline.resize(inputs, "-o", out, *COPY, "--frames", "first")
    assert len(tree(out)) == 4


@pytest.mark.parametrize("options", [{}, {"imagej": True, "truncate": True}], ids=["pages", "imagej"])
def test_a_stack_larger_than_memory_streams(on_device, inputs, out, options):
    pages = np.arange(160, dtype=np.uint8)[:, None, None] + stack((512, 512))
    write_stack(inputs / "a.tif", pages, **options)
    flags = [*COPY, "--format", "tiff,npy", "--memory", "16M"]
    assert "warnings" not in on_device.report("in", "-o", out, *flags)["in/a.tif"]
    assert np.array_equal(tifffile.imread(out / "a.tif"), pages)
    assert np.array_equal(read(out / "a.npy")[..., 0], pages)


@pytest.mark.parametrize("writer", ["tifffile", "MetaMorph"])
def test_a_stack_with_one_directory_keeps_its_pages(warpline, tmp_path, writer):
    pages = np.random.default_rng(0).integers(0, 256, (5, 24, 32), np.uint8)
    if writer == "tifffile":
        tifffile.imwrite(tmp_path / "a.tif", pages, truncate=True, photometric="minisblack")
    else:
        tifffile.imwrite(
            tmp_path / "a.tif", pages[0], metadata=None, extratags=[(33629, 5, 5, (1,) * 10, True)]
        )
        with (tmp_path / "a.tif").open("ab") as file:
            file.write(pages[1:].tobytes())
    warpline.resize("a.tif", "-o", "a.npy", "--scale", 1)
    assert_same(np.load(tmp_path / "a.npy"), pages[..., None])


def test_no_slice_of_a_volume_or_of_a_second_array_is_lost_unasked(warpline, tmp_path):
    pages = np.ones((5, 32, 32), np.uint8)
    tifffile.imwrite(tmp_path / "volume.tif", pages, volumetric=True, tile=(16, 16), photometric="minisblack")
    assert (
        warpline.report("volume.tif", "-o", "out", "--scale", 1, code=1)["volume.tif"]["error_code"]
        == "unsupported"
    )
    tifffile.imwrite(tmp_path / "a.tif", pages, photometric="minisblack")
    assert (
        "--frames first"
        in warpline.run("tensor", "multiply", "a.tif", "--with", "a.tif", "-o", "out", code=2).stderr
    )


def test_gray_pages_come_back_from_the_batch_of_their_spectra(on_device, tmp_path):
    pages = np.random.default_rng(0).integers(0, 256, (5, 24, 32), np.uint8)
    tifffile.imwrite(tmp_path / "a.tif", pages, photometric="minisblack")
    on_device.on("polar", "a.tif", "-o", "s.npy", "--mode", "spectrum")
    on_device.on("polar", "s.npy", "-o", "back.tif", "--mode", "spectrum", "--inverse", "--depth", 8)
    assert_same(tifffile.imread(tmp_path / "back.tif"), pages)


def test_each_page_keeps_its_names_and_its_number(warpline, tmp_path):
    pages = [{269: "Deeds", 285: f"Folio {number}", 297: (number, 2), 316: "Scanner"} for number in range(2)]
    with tifffile.TiffWriter(tmp_path / "a.tif") as file:
        for tags in pages:
            extra = [(tag, *(("H", 2) if tag == 297 else ("s", 0)), value) for tag, value in tags.items()]
            file.write(stack((8, 9)), extratags=extra, metadata=None)
    for choice, expected in [("keep", pages), ("strip", [{}, {}])]:
        warpline.resize("a.tif", "-o", "b.tif", "--scale", 0.5, "--metadata", choice)
        with tifffile.TiffFile(tmp_path / "b.tif") as file:
            assert [
                {t.code: t.value for t in page.tags if t.code in pages[0]} for page in file.pages
            ] == expected


def test_the_page_name_that_marks_levels_is_neither_replaced_nor_carried(warpline, tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", stack((8, 9)).astype(np.int32), extratags=[(285, "s", 0, "Folio")])
    warpline.resize("a.tif", "-o", "b.tif", "--scale", 0.5, "--metadata", "keep")
    assert Image.open(tmp_path / "b.tif").tag_v2[285] == "warpline: levels"
    warpline.resize("b.tif", "-o", "c.tif", *COPY, "--depth", 8, "--metadata", "keep")
    assert 285 not in Image.open(tmp_path / "c.tif").tag_v2
