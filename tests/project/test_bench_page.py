"""The benchmark's way from tables to the performance page and its charts. Nothing is timed here."""

import re
import sys
from pathlib import Path
from xml.etree import ElementTree

import bench
import charts
import headlines
import page
import pytest
import results
import tables
from conftest import BINARY, ROOT
from parts import PARTS
from results import Result

REAL_PAGE = ROOT / "docs/performance.md"
HERE, THERE = "2 cores.\nThe peers: Pillow 12.3.0.", "16 cores and a GPU."
OLD = [["Job", "Rate"], ["warpline `--device cpu`", "1,234"], ["A peer", ""]]
NEW = [["Job", "Rate"], ["warpline `--device cpu`", "2,345"]]


def page_of(*names):
    return "".join(f"On {name}.\n\n<!-- begin {name} -->\n<!-- end {name} -->\n\n" for name in names)


def outside_blocks(text):
    return page.BLOCK.sub("", text)


@pytest.mark.parametrize(
    ("value", "text"),
    [(0.1234, "0.123"), (1, "1.00"), (9.996, "10.0"), (99.96, "100"), (21578.4, "21,578")],
)
def test_a_figure_has_three_digits_and_reads_back(value, text):
    assert tables.figure(value) == text
    assert tables.number_in(f"{text} (5 ms)") == pytest.approx(value, rel=0.005)


def test_a_column_that_lacks_a_row_has_an_empty_cell():
    table = tables.of_columns("", {"x": {"a": "1"}, "y": {"b": "2", "a": "3"}})
    assert table == [["", "x", "y"], ["a", "1", "3"], ["b", "", "2"]]
    assert tables.parse(tables.markdown(table)) == table


def test_results_come_back_from_the_page_and_from_a_file(tmp_path):
    measured = {"a": Result(HERE, [OLD, NEW]), "b": Result(HERE, [NEW])}
    blank = page_of("machine", "a", "b", "c")
    text = page.updated(blank, measured)
    assert page.read(text) == measured
    assert outside_blocks(text) == outside_blocks(blank)
    assert page.updated(text, {}) == text
    results.save(measured, tmp_path / "run.json")
    assert results.load(tmp_path / "run.json") == measured


def test_only_a_part_from_another_machine_names_its_own():
    text = page.updated(page_of("machine", *"abc"), dict.fromkeys("abc", Result(THERE, [OLD])))
    for moved, usual, odd in [("a", THERE, "a"), ("b", HERE, "c")]:
        text = page.updated(text, {moved: Result(HERE, [NEW])})
        blocks = page.blocks(text)
        assert blocks.pop("machine") == [page.MEASURED_ON + usual]
        assert [name for name, paragraphs in blocks.items() if len(paragraphs) > 1] == [odd]
    assert [result.machine for result in page.read(text).values()] == [HERE, HERE, THERE]


@pytest.mark.parametrize(("present", "missing"), [("machine", "a"), ("a", "machine")])
def test_a_missing_block_is_named(present, missing):
    with pytest.raises(LookupError, match=f"no block for {missing}$"):
        page.updated(page_of(present), {"a": Result(HERE, [NEW])})


def test_a_part_that_fails_or_needs_a_gpu_keeps_its_old_table(tmp_path, monkeypatch):
    parts = {"fails": lambda _: 1 / 0, "gpu": lambda _: [], "works": lambda _: [NEW]}
    old, path, saved = Result(THERE, [OLD]), tmp_path / "page.md", tmp_path / "run.json"
    path.write_text(page.updated(page_of("machine", *parts), dict.fromkeys(parts, old)))
    arguments = ["--build", BINARY.parent, "--work", tmp_path / "work", "--page", path, "--save", saved]
    monkeypatch.setattr(bench, "PARTS", parts)
    monkeypatch.setattr(bench.cv2, "setNumThreads", lambda _: None)
    monkeypatch.setattr(sys, "argv", ["bench.py", *map(str, arguments)])
    with pytest.raises(SystemExit, match=r"stand: fails$"):
        bench.main()
    shown = page.read(path.read_text())
    assert (shown["fails"], shown["gpu"], shown["works"].tables) == (old, old, [NEW])
    assert results.load(saved) == {"works": shown["works"]}


def test_the_real_page_has_one_block_for_each_part():
    names = [block["name"] for block in page.BLOCK.finditer(REAL_PAGE.read_text())]
    assert sorted(names) == sorted([page.MACHINE, page.HEADLINES, *PARTS])


def test_the_real_page_leads_with_figures_from_its_own_tables():
    text = REAL_PAGE.read_text()
    shown = tables.parse(page.blocks(text)[page.HEADLINES][0])
    assert shown == headlines.table_of(page.read(text))
    assert all(all(row) for row in shown)


def test_a_headline_takes_no_other_figure_for_a_column_that_was_not_measured():
    without_gpu = [["", headlines.CPU, "OpenCV, area", "Pillow"], ["PNG hd, to PNG", "400", "174", "69.4"]]
    without_hd = [["", "small", "camera"], [headlines.CPU, "10,084", "214"]]
    measured = {"formats": Result(HERE, [without_gpu]), "resize-rates": Result(HERE, [without_hd])}
    shown = [row for row in headlines.table_of(measured)[1:] if any(row[1:4])]
    assert shown == [["Resize hd PNGs to PNGs", "", "400", "174", "OpenCV"]]


def test_the_charts_are_those_of_the_page_and_depend_on_the_figures_alone(tmp_path):
    table = [
        ["Job", "small", "hd", "camera"],
        ["warpline `--device cpu`", "1,234", "1.50 (0.470 ms)", "3.00"],
        ["A peer", "56.7", "8.00", ""],
        ["Files", "999", "9", "9"],
    ]
    drawn = []
    for folder in (tmp_path / "first", tmp_path / "second"):
        charts.write(dict.fromkeys(PARTS, Result(HERE, [table])), folder)
        drawn.append({path.name: path.read_text() for path in folder.iterdir()})
    assert drawn[0] == drawn[1]
    links = re.findall(r"\]\((charts/\S+)\)", REAL_PAGE.read_text())
    assert {Path(link).name for link in links} == drawn[0].keys()
    words = {text.strip() for text in ElementTree.fromstring(drawn[0]["resize.svg"]).itertext()}
    assert {"warpline --device cpu", "1,234", "1.50", "56.7"} <= words
    assert not {"Files", "999"} & words
