"""`crop` against Pillow, on each device."""

import csv
import json

import numpy as np
import pytest
import tifffile
from archives import members_of, pixels, tar_bytes
from pictures import MODES, assert_same, codes, image, pillow_resize, read, tree
from PIL import Image

TABLE = "file,x1,y1,x2,y2\na.png,1,2,11,22\nsub/b c.png,-5,20,9.5,99\na.png,30,0,40,1\n"
BOXES = {"a-0": ("a", 1, 2, 11, 22), "a-1": ("a", 30, 0, 40, 1), "sub/b c-0": ("sub/b c", 0, 20, 10, 30)}


def report(warpline, *arguments, code=0):
    return {record["input"]: record for record in warpline.records(*arguments, code=code)}


def test_the_centre_rounds_half_to_even(on_device, inputs, out):
    starts = {10: 0, 11: 0, 12: 1, 13: 2, 15: 2, 17: 4}
    for side in starts:
        for mode in MODES:
            image((side, side), mode).save(inputs / f"{side}{mode}.png")
    on_device.on("crop", inputs, "-o", out, "--size", "10x10")
    for side, at in starts.items():
        for mode in MODES:
            assert_same(
                read(out / f"{side}{mode}.png"),
                np.asarray(image((side, side), mode))[at : at + 10, at : at + 10],
            )


def test_arrays_keep_their_type_and_pictures_their_bands_and_palette(on_device, inputs, out):
    rng = np.random.default_rng(0)
    arrays = {dtype: rng.integers(0, 99, (2, 9, 8, 3)).astype(dtype) for dtype in ["i8", "f2", "u2", "?"]}
    for dtype, array in arrays.items():
        np.save(inputs / dtype, array)
    bands = rng.integers(0, 9999, (9, 8, 6), np.uint16)
    tifffile.imwrite(inputs / "bands.tif", bands, photometric="minisblack", planarconfig="contig")
    image().quantize(7).save(inputs / "mask.png")
    on_device.on("crop", inputs, "-o", out, "--size", "3x4", "--at", "5,1")
    for dtype, array in arrays.items():
        assert_same(np.load(out / f"{dtype}.npy"), array[:, 1:5, 5:])
    assert_same(tifffile.imread(out / "bands.tif"), bands[1:5, 5:])
    assert_same(read(out / "mask.png"), read(inputs / "mask.png")[1:5, 5:8])


@pytest.mark.parametrize(
    ("flags", "left", "top"), [([], -2, 5), (["--at", "-3,25"], -3, 25), (["--at", "99,0"], 99, 0)]
)
def test_a_box_that_leaves_the_picture_needs_a_background(on_device, inputs, out, flags, left, top):
    image().save(inputs / "a.png")
    call = ["crop", inputs, "-o", out, "--size", "45x20", *flags]
    (record,) = report(on_device, *call, code=1).values()
    assert (record["error_code"], "--background" in record["error"]) == ("mismatch", True)
    for name, mode in [("black", "RGB"), ("transparent", "RGBA")]:
        on_device.on(*call, "--background", name)
        assert_same(
            read(out / "a.png"), np.asarray(image().convert(mode).crop((left, top, left + 45, top + 20)))
        )


@pytest.mark.parametrize(
    "first",
    [
        "resize --size 57x41 --fit fill",
        "resize --size 33x33 --fit cover --linear",
        "resize --size 50x50 --fit contain",
        "resize --scale 1.7 --filter nearest",
        "resize --scale 1",
        "rotate --angle 270",
        "rotate --angle 20",
        "crop --size 31x29",
    ],
)
def test_a_chain_equals_its_steps_one_by_one(on_device, inputs, tmp_path, first):
    for mode in MODES:
        image((40, 30), mode).save(inputs / f"{mode}.png")
    Image.fromarray(np.asarray(image(mode="L")).astype("u2") * 250).save(inputs / "deep.png")
    if "fill" in first:
        image((3, 400)).save(inputs / "tall.png")
    on_device.on("run", inputs, "-o", "chained", "--step", first, "--step", "crop --size 20x17 --at 9,5")
    on_device.on("run", inputs, "-o", "between", "--step", first)
    on_device.on("crop", "between", "-o", "apart", "--size", "20x17", "--at", "9,5")
    assert tree(tmp_path / "chained") == tree(tmp_path / "apart")


@pytest.fixture
def boxed(inputs, tmp_path):
    (inputs / "sub").mkdir()
    for seed, name in enumerate(["a", "sub/b c", "boxless"]):
        image(seed=seed).save(inputs / f"{name}.png")
    (tmp_path / "t.csv").write_text(TABLE)
    return {name: Image.open(inputs / f"{source}.png").crop(box) for name, (source, *box) in BOXES.items()}


def assert_crops(out, expected):
    assert sorted(tree(out, with_records=False)) == sorted(f"{name}.png" for name in expected)
    for name, crop in expected.items():
        assert_same(read(out / f"{name}.png"), np.asarray(crop), name)


def test_each_row_gives_a_file_from_one_decode(on_device, boxed, out):
    done = on_device.on("crop", "in", "-o", out, "--boxes", "t.csv", "--bench-json", "-")
    assert_crops(out, boxed)
    assert sum(json.loads(done.stdout)["decoded"].values()) == 2
    assert "1 passed over" in done.stderr


@pytest.mark.parametrize(
    "saved",
    [
        TABLE.partition("\n")[2].encode(),
        ("\ufeff" + TABLE.replace(",", ";").replace("9.5", "9,5").replace("\n", "\r\n")).encode(),
        TABLE.replace(",", "\t").replace("sub/", ".\\sub\\").encode("utf-16"),
        b'# boxes\n"a.png" 1 2 11 22 cat\n"sub/b c.png" -5 20 9.5 99 dog\n\n./a.png 30 0 40 1 cat\n',
        b",file,x1,y1,x2,y2\n0,a.png,1,2,11,22\n1,sub/b c.png,-5,20,9.5,99\n2,a.png,30,0,40,1\n",
        b"class,filename,width,height,xmax,xmin,ymin,ymax\nc,a.png,40,30,11,1,2,22\n"
        b"d,sub/b c.png,40,30,9.5,-5,20,99\nc,a.png,40,30,40,30,0,1\n",
        b"top,right,bottom,left,path\n2,11,22,1,a.png\n20,9.5,99,-5,sub/b c.png\n0,40,1,30,a.png",
    ],
    ids=["bare", "german", "windows", "labelled", "pandas", "voc", "edges"],
)
def test_a_table_is_read_as_people_save_it(warpline, boxed, out, tmp_path, saved):
    (tmp_path / "t.csv").write_bytes(saved)
    warpline.on("crop", "in", "-o", out, "--boxes", "t.csv")
    assert_crops(out, boxed)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("file,x,y,w,h\na.png,1,2,3,4", "not a width"),
        ("file,xc,yc,bw,bh\na.png,1,2,3,4", "not a width"),
        ("file,bbox-0,bbox-1,bbox-2,bbox-3\na.png,1,2,3,4", "name them x1"),
        ("a.png,7,1,2,3,4", "add a header"),
        ("1,2,3,5", "no cell names a file"),
        ("image_id,x1,y1,x2,y2\n001,1,2,3,5", "needs its extension"),
        ("image_id,x1,y1,x2,y2\na,1,2,3,5", "need their extension"),
        ("", "no line has four numbers"),
        ("other.png,1,2,3,4", "holds no such file"),
    ],
)
def test_a_table_that_cannot_be_understood_is_refused(warpline, boxed, out, tmp_path, text, cause):
    (tmp_path / "t.csv").write_text(text)
    assert cause in warpline.on("crop", "in", "-o", out, "--boxes", "t.csv", code=2).stderr
    assert not out.exists()


def test_a_bad_row_fails_its_own_file(on_device, boxed, inputs, out, tmp_path):
    rows = {
        "blank.png,,,,": "not a finite number",
        "nan.png,1,nan,3,4": "not a finite number",
        "short.png,1,2,3": "not a finite number",
        "empty.png,5,5,5,9": "is empty",
        "inverted.png,9,5,5,9": "is inverted",
        "beyond.png,40,0,50,9": "holds no pixel of the 40x30 picture",
        "fraction.png,0.1,0.1,1.003,0.9": "must be in pixels",
    }
    for row in rows:
        image().save(inputs / row.partition(",")[0])
    image().save(tmp_path / "outside.png")
    missing = "gone.png,1,2,3,4\n../outside.png,1,2,3,4\n"
    (tmp_path / "t.csv").write_text("\n".join([*rows, TABLE.partition("\n")[2], missing]))
    records = report(on_device, "crop", "in", "-o", out, "--boxes", "t.csv", code=1)
    assert_crops(out, boxed)
    for line, (row, cause) in enumerate(rows.items(), 1):
        error = records[f"in/{row.partition(',')[0]}"]["error"]
        assert f"line {line}:" in error
        assert cause in error
    assert [codes(records)[name] for name in ["gone.png", "outside.png"]] == ["unreadable"] * 2


def test_names_may_be_absolute_or_begin_as_comments_do(warpline, boxed, inputs, out, tmp_path):
    for name in ["#1", "%20x"]:
        image().save(inputs / f"{name}.png")
    rows = "#1.png,1,2,11,22\n# boxless.png,1,2,3,4\n#boxless.png,1,2,3,4\n%20x.png,1,2,11,22\n"
    (tmp_path / "t.csv").write_text(rows + TABLE.partition("\n")[2].replace("sub/", f"{inputs}/sub/"))
    warpline.on("crop", "in", "-o", out, "--boxes", "t.csv")
    assert_crops(out, {**boxed, "#1-0": boxed["a-0"], "%20x-0": boxed["a-0"]})


@pytest.mark.parametrize("separator", [",", " ", "\t", " ; "])
def test_a_quoted_name_keeps_its_blanks(warpline, inputs, out, tmp_path, separator):
    pictures = {name: image(seed=seed) for seed, name in enumerate(["a", " a", "\u00a0a"])}
    rows = [[" file ", " x1", " y1", "x2 ", "y2 "]]
    for name, picture in pictures.items():
        picture.save(inputs / f"{name}.png")
        rows.append([f"{name}.png", " 1", "2 ", " 11 ", "22"])
    lines = [separator.join(f'"{cell}"' for cell in row) for row in rows]
    (tmp_path / "t.csv").write_text("\n".join(lines), encoding="utf-8")
    warpline.on("crop", "in", "-o", out, "--boxes", "t.csv")
    assert_crops(out, {f"{name}-0": picture.crop((1, 2, 11, 22)) for name, picture in pictures.items()})


def test_each_doubled_quote_in_a_name_stands_for_one(warpline, inputs, out, tmp_path):
    for name in ['a"b', 'a""b']:
        image().save(inputs / f"{name}.png")
    (tmp_path / "t.csv").write_text('"a""b.png",1,2,11,22\n"a""""b.png",0,0,5,5\n')
    warpline.on("crop", "in", "-o", out, "--boxes", "t.csv")
    assert_crops(out, {'a"b-0': image().crop((1, 2, 11, 22)), 'a""b-0': image().crop((0, 0, 5, 5))})


@pytest.mark.parametrize("quote", ["'", '"'])
@pytest.mark.parametrize("separator", [",", " "])
def test_only_the_quote_around_a_name_is_doubled_in_it(warpline, inputs, out, tmp_path, quote, separator):
    boxes = {name: (i, 2, 11, 22) for i, name in enumerate(["a'b", "a''b", 'a"b', 'a""b', "'a, b'"])}
    with open(tmp_path / "t.csv", "w", newline="") as table:
        writer = csv.writer(table, delimiter=separator, quotechar=quote)
        for name, box in boxes.items():
            image().save(inputs / f"{name}.png")
            writer.writerow([f"{name}.png", *box])
    warpline.on("crop", "in", "-o", out, "--boxes", "t.csv")
    assert_crops(out, {f"{name}-0": image().crop(box) for name, box in boxes.items()})


def test_a_crop_that_has_lost_its_row_is_named(warpline, boxed, out, tmp_path):
    assert "left from" not in warpline.on("crop", "in", "-o", out, "--boxes", "t.csv").stderr
    (tmp_path / "t.csv").write_text(TABLE.replace("a.png,1,2,11,22\n", ""))
    assert (
        "a-1.png is left from an earlier run"
        in warpline.on("crop", "in", "-o", out, "--boxes", "t.csv").stderr
    )


def test_an_archive_that_the_table_does_not_name_fails(warpline, boxed, inputs, out, tmp_path):
    (tmp_path / "s.tar").write_bytes(
        tar_bytes([("w/a.png", (inputs / "a.png").read_bytes()), ("w/a.cls", b"7")])
    )
    assert "such as w/a.png" in warpline.on("crop", "s.tar", "-o", out, "--boxes", "t.csv", code=1).stderr
    assert tree(out) == {}


def test_later_steps_work_on_each_box(on_device, boxed, out, tmp_path):
    (tmp_path / "t.csv").write_text(TABLE + "a.png,0,0,40,30\n")
    expected = {**boxed, "a-2": image()}
    steps = ["resize --scale 1", "crop --boxes t.csv", "resize --size 16x12 --fit fill", "crop --size 8x8"]
    on_device.on("run", "in", "-o", out, *(word for step in steps for word in ("--step", step)))
    assert_crops(out, {name: pillow_resize(crop, (16, 12))[2:10, 4:12] for name, crop in expected.items()})


def test_resume_follows_each_files_own_boxes(warpline, boxed, out, tmp_path):
    call = ["crop", "in", "-o", out, "--boxes", "t.csv", "--resume"]
    first = report(warpline, *call)
    (tmp_path / "t.csv").write_text("\n" + TABLE.replace("9.5", "12"))
    second = report(warpline, *call)
    assert [record["status"] for record in second.values()] == ["skipped", "ok"]
    assert second["in/a.png"]["results"] == first["in/a.png"]["results"]
    assert Image.open(out / "sub/b c-0.png").size == (12, 10)


def test_boxes_of_an_archive_and_of_pages(on_device, boxed, inputs, out, tmp_path):
    members = [(name, (inputs / name).read_bytes()) for name in ["a.png", "boxless.png"]]
    (tmp_path / "s.tar").write_bytes(tar_bytes([*members, ("a.cls", b"7")]))
    on_device.on("crop", "s.tar", "-o", out, "--boxes", "t.csv")
    written = dict(members_of((out / "s.tar").read_bytes()))
    assert list(written) == ["a-0.png", "a-1.png", "a.cls"]
    assert_same(pixels(written["a-1.png"]), np.asarray(boxed["a-1"]))

    stack = np.random.default_rng(0).integers(0, 256, (5, 30, 40), np.uint8)
    tifffile.imwrite(tmp_path / "p.tif", stack)
    (tmp_path / "p.csv").write_text("p.tif,1,2,11,22\np.tif,30,0,40,9\n")
    on_device.on("crop", "p.tif", "-o", out, "--boxes", "p.csv")
    assert_same(tifffile.imread(out / "p-0.tif"), stack[:, 2:22, 1:11])
    assert_same(tifffile.imread(out / "p-1.tif"), stack[:, :9, 30:])


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        ("in -o o", "needs either --size"),
        ("in -o o --size 4x4 --at 0.5,1", "whole pixels"),
        ("in -o o --boxes t.csv --name {stem}", "{n}"),
        ("in/a.png -o o.png --boxes t.csv", "has 2 boxes"),
        ("in -o o.npy --stack --boxes t.csv", "one row for each input"),
        ("in -o o --boxes t.csv --report t.csv --overwrite", "would overwrite the input"),
    ],
)
def test_wrong_calls(warpline, boxed, call, cause):
    assert cause in warpline.run("crop", *call.split(), code=2).stderr
