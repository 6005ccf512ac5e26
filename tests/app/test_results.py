"""A report's `results` tell what each output holds, also on a resumed run."""

import json

import cv2
import numpy as np
import pytest
from archives import members_of, tar_bytes
from calls import step_flags
from pictures import image, oriented, read
from PIL import Image, ImageOps


def centre_of_mass(pixels):
    y, x = np.indices(pixels.shape)
    return np.array([(x * pixels).sum(), (y * pixels).sum()]) / pixels.sum()


@pytest.mark.parametrize(
    "steps",
    [
        ["resize --size 77x77 --fit contain"],
        ["resize --size 61x90 --fit cover"],
        ["resize --size 50x --size 200x"],
        ["resize --short-side 71", "crop --size 64x64", "rotate --angle 90 --flip vertical"],
        ["crop --size 140x60 --at -9,20", "rotate --angle 33 --flip horizontal"],
        ["homography --matrix 1.1,0.1,-40,0,0.9,7,0.0002,0,1 --size auto"],
        ["tensor slice --axis 1 --start 11 --length 80", "dct", "idct"],
    ],
    ids=" | ".join,
)
def test_the_matrix_leads_from_the_upright_input_to_the_output(on_device, inputs, steps):
    y, x = np.indices((121, 90))
    spot = Image.fromarray((250 * np.exp(-((x - 40) ** 2 + (y - 66) ** 2) / 18)).astype("u1"))
    spot.save(inputs / "a.png", exif=oriented(6))
    source = centre_of_mass(np.asarray(ImageOps.exif_transpose(Image.open(inputs / "a.png"))))
    call = ["run", "in", "-o", "out", "--background", "black", "--resume", *step_flags(steps)]
    (fresh,), (resumed,) = on_device.records(*call), on_device.records(*call)
    assert (resumed["status"], resumed["outputs"], resumed["results"]) == ("skipped", [], fresh["results"])
    assert [result["path"] for result in fresh["results"]] == fresh["outputs"]
    for result in fresh["results"]:
        path = on_device.folder / result["path"]
        assert result["bytes"] == path.stat().st_size
        if path.suffix == ".png":
            assert (result["width"], result["height"]) == Image.open(path).size
            mapped = np.array(result["matrix"]) @ [*source, 1]
            np.testing.assert_allclose(centre_of_mass(read(path)), mapped[:2] / mapped[2], atol=0.05)


@pytest.mark.parametrize(
    ("call", "keys"),
    [
        ("dct --preview --block 8", ["", "height width", ""]),
        ("polar --mode unwrap", ["height width"]),
        ("resize --scale 0.5 --format npy,webp --layout chw", ["height matrix width"] * 2),
        ("resize --scale 0.5 --name {n}", ["height matrix width"] * 2),
    ],
)
def test_only_what_applies_is_given(warpline, inputs, call, keys):
    image().save(inputs / "a.tif", save_all="{n}" in call, append_images=[image((9, 9))] * ("{n}" in call))
    arguments = [*call.split(), "in", "-o", "out", "--resume"]
    (fresh,), (resumed,) = warpline.records(*arguments), warpline.records(*arguments)
    assert [" ".join(sorted(result.keys() - {"path", "bytes"})) for result in fresh["results"]] == keys
    assert (resumed["status"], resumed["results"]) == ("skipped", fresh["results"])
    for result in fresh["results"]:
        if "width" in result and not result["path"].endswith(".npy"):
            assert (result["width"], result["height"]) == Image.open(warpline.folder / result["path"]).size


def test_an_alignments_matrix_follows_the_steps_before_it(on_device, inputs, tmp_path):
    form = cv2.resize(
        np.random.default_rng(0).integers(0, 256, (30, 40), np.uint8),
        (240, 180),
        interpolation=cv2.INTER_CUBIC,
    )
    Image.fromarray(form).save(tmp_path / "form.png")
    Image.fromarray(form[8:, 20:]).save(inputs / "a.png")
    steps = ["--step", "crop --size 200x160 --at 6,3", "--step", "homography --reference form.png"]
    (fresh,), (resumed,) = (on_device.records("run", "in", "-o", "out", *steps, "--resume") for _ in range(2))
    np.testing.assert_allclose(fresh["results"][0]["matrix"], [[1, 0, 20], [0, 1, 8], [0, 0, 1]], atol=0.05)
    assert (resumed["status"], resumed["results"]) == ("skipped", fresh["results"])


def test_rows_members_and_pipes_have_results(warpline, inputs, tmp_path):
    image((40, 20)).save(inputs / "a.png")
    image((10, 20)).save(inputs / "b.png")
    fit = ["--size", "20x20", "--fit", "contain"]
    matrices = [[[0.5, 0, -0.25], [0, 0.5, 4.75], [0, 0, 1]], [[1, 0, 5], [0, 1, 0], [0, 0, 1]]]
    square = {"width": 20, "height": 20}
    rows = [line["results"] for line in warpline.records("resize", "in", "-o", "all.npy", "--stack", *fit)]
    size = (tmp_path / "all.npy").stat().st_size
    assert rows == [[{"path": "all.npy", "bytes": size, **square, "matrix": matrix}] for matrix in matrices]

    (tmp_path / "s.tar").write_bytes(tar_bytes([("a.png", (inputs / "a.png").read_bytes())]))
    (member,), (whole,) = (
        warpline.records("resize", "s.tar", "-o", "out", "--resume", *fit) for _ in range(2)
    )
    archive = (tmp_path / "out/s.tar").read_bytes()
    size = len(members_of(archive)[0][1])
    assert member["results"] == [{"path": "out/s.tar/a.png", "bytes": size, **square, "matrix": matrices[0]}]
    assert whole["results"] == [{"path": "out/s.tar", "bytes": len(archive)}]

    warpline.on("resize", "in/a.png", "-o", "-", "--report", "r.jsonl", *fit, errors="replace")
    assert json.loads((tmp_path / "r.jsonl").read_text())["results"] == [
        {**member["results"][0], "path": "-"}
    ]
