"""Tables of matches, as people save them."""

import json

import pytest
from matches import fit, synthetic

TABLE = synthetic(14, 12).round(2)


def rows(form, mark="."):
    return "".join(
        form.format(*(str(value).replace(".", mark) for value in row), i=i) for i, row in enumerate(TABLE)
    )


PLAIN = rows("{},{},{},{}\n")
SAME = {
    "plain": PLAIN,
    "header": "x1,y1,x2,y2\n" + PLAIN,
    "any header": "a,b,c,d\n" + PLAIN,
    "pandas with no names": "0,1,2,3\n" + PLAIN,
    "pandas with its index": ",0,1,2,3\n" + rows("{i},{},{},{},{}\n"),
    "R": '"a" "x1" "y1" "x2" "y2"\n' + rows('"{i}" 7 {} {} {} {}\n'),
    "title": "Matches of run 3, 2024\n14\n\n# 1,2,3,4\nx1,y1,x2,y2\n" + PLAIN.replace("\n", "\n\n,,,\n", 3),
    "savetxt": "# id x1 y1 x2 y2\n" + rows("{i} {} {} {} {}\n"),
    "decimal commas": "sep=;\nx1;y1;x2;y2\n" + rows("{};{};{};{};\n", ","),
    "quoted decimal commas": rows('"{}","{}","{}","{}"\r\n', ","),
    "tabs": rows("{}\t{}\t{}\t{}\r", ","),
    "spaces": rows("  {}   {} \t{} {}  \n").rstrip(),
    "commas and spaces": rows("{}, {}, {}, {}\n"),
    "text": rows('"a, ""b""\nc",{},{},{},{},it\'s {i}\n'),
    "ragged text": rows("{} {} {} {} good\n").replace("good", "very good # 2", 1),
    "columns in another order": "score,dst_y,src_x,src_y,dst_x\n" + rows("0.5,{3},{0},{1},{2}\n"),
    "by axis": "X1 (px),X2 (px),Y1 (px),Y2 (px)\n" + rows("{0},{2},{1},{3}\n"),
    "rows and columns": "row1,col1,row2,col2\n" + rows("{1},{0},{3},{2}\n"),
    "names that repeat": "y,x,y,x\n" + rows("{1},{0},{3},{2}\n"),
    "names with units": "dst_pt_x_px,dst_pt_y_px,src_pt_x_px,src_pt_y_px\n" + rows("{2},{3},{0},{1}\n"),
    "ditto marks": rows('{},{},{},{},"\n'),
    "u and v": "index,x,y,u,v,value\n" + rows("{i},{},{},{},{},1\n"),
    "ids with a hash": "# run 3\n#id,x1,y1,x2,y2\n" + rows("#{i},{},{},{},{}\n") + "# 14,1,2,3,4\n",
    "ids with a hash and no header": rows("#{i} {} {} {} {}\n"),
    "some ids with a hash": rows("p{i},{},{},{},{}\n").replace("p0", "#0").replace("p7", "#7"),
    "a match as a comment": "#1,2,3,4\n" + PLAIN + "#5,6,7,9\n",
    "a match with a score as a comment": "x1,y1,x2,y2,score\n#1,2,3,4,1\n" + rows("{},{},{},{},1\n"),
    "a total": "id,x1,y1,x2,y2\n" + rows("{i},{},{},{},{}\n") + "Total,1,2,3,4\n",
    "a total with gaps": PLAIN + "TOTAL:,,14,\n",
    "a total in any language": rows("p{i};{};{};{};{}\n")
    + "Summe;{};{};{};{}\n".format(*TABLE.sum(0).round(1)),
    "ImageJ's summary": " ,Label,x1,y1,x2,y2\n"
    + rows("{i},max,{},{},{},{}\n")
    + "".join(f"15,{label},1,2,3,5\n" for label in ["Mean", "SD", "Min", "Max"]),
    "the name of a method": rows("median,{},{},{},{}\n").replace("median", "sift", 5),
    "a fence": f"Here they are:\n```csv\nx1,y1,x2,y2\n{PLAIN}```\n",
    "Markdown": "~~~\n| x1 | y1 | x2 | y2 |\n|---|--:|---|---|\n" + rows("| {} | {} | {} | {} |\n") + "~~~",
    "byte order mark": ("\ufeff" + PLAIN).encode(),
    "UTF-16": ("x1\ty1\tx2\ty2\r\n" + rows("{}\t{}\t{}\t{}\r\n")).encode("utf-16"),
    "UTF-16, big-endian": ("\ufeff" + PLAIN).encode("utf-16-be"),
    "Latin-1": ("Größe\n" + PLAIN).encode("latin-1"),
}


def fit_text(warpline, text, *flags, code=0):
    (warpline.folder / "t.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    return warpline.on("homography", "t.csv", *flags, code=code)


@pytest.mark.parametrize("name", SAME)
def test_every_form_gives_the_same_fit(warpline, name):
    assert json.loads(fit_text(warpline, SAME[name]).stdout) == fit(warpline, TABLE)


@pytest.mark.parametrize("marks", [",.", ".,", " ,", "\xa0,", "\u202f,", "'.", "\u2019."])
@pytest.mark.parametrize("form", ["{};{};{};{}\n", '"{}","{}","{}","{}"\n'])
def test_marks_for_thousands_are_read_where_they_are_certain(warpline, marks, form):
    table = (TABLE * 10 - 2000).round(1)
    # Whole numbers such as 1,234 are known only from the other cells.
    table[::2] = table[::2].round()
    spelling = str.maketrans(",.", marks)
    text = "".join(form.format(*(f"{value:,g}".translate(spelling) for value in row)) for row in table)
    flags = ["--threshold", 30]
    assert json.loads(fit_text(warpline, text, *flags).stdout) == fit(warpline, table, *flags)


def test_a_match_that_is_the_sum_of_a_few_others_stays(warpline):
    text = "".join(
        f"{x},{y},{x},{y}\n" for x, y in [(0, 0), (90, 0), (0, 90), (90, 90), (70, 30), (250, 210)]
    )
    assert json.loads(fit_text(warpline, text).stdout)["matches"] == 6


@pytest.mark.parametrize("columns", ["0,1,3,4", "P,q,3,T"])
def test_columns_by_number_or_name(warpline, columns):
    text = "p q r s t w\n" + rows("{} {} 1 {} {} 1\n")
    assert json.loads(fit_text(warpline, text, "--columns", columns).stdout) == fit(warpline, TABLE)


@pytest.mark.parametrize(
    ("text", "flags", "message"),
    [
        ("", "", "no line has four numbers"),
        (b"\x89PNG\r\n\x1a\n\0\0", "", "--matrix"),
        ("title\n" + PLAIN + "1,nan,3,4\n", "", "line 16: 'nan'"),
        (PLAIN + "1,2,,4\n", "", "line 15"),
        (PLAIN + "#N/A,2,3,4\n", "", "line 15: '#N/A'"),
        (PLAIN + "1,2,3", "", "line 15: it has 3 cells"),
        (PLAIN + "1,2,3,4,5\n", "", "line 15: it has 5 cells"),
        ("1,2,x,4\n" + PLAIN, "", "line 1: 'x'"),
        ("5.5,NA,NA,4\n" + PLAIN, "", "line 1: 'NA'"),
        ("5;6;7;9\n" + PLAIN, "", "line 1"),
        ("door, left,5,6,7,9\n" + rows("a,{},{},{},{}\n"), "", "line 1"),
        ("x,y,dx,dy\n" + PLAIN, "", "offset"),
        ("389\t2.561\t659\t2.684\n" * 5, "", "thousands"),
        ("1,2,4\n" + PLAIN, "", "line 1: it has 3 cells"),
        (rows("{} {} {} {} 1\n"), "", "--columns 0,1,3,4"),
        (rows("{} {} {} {} 1\n") + "1 2 3 4\n", "--columns 0,1,2,3", "line 15"),
        (rows("{};{};{};{}\n") + "1,234;2;3;4\n", "", "line 15: '1,234'"),
        ("1,234\t20\t30\t40\n" * 5, "", "thousands"),
        ("1,234.5\t20,5\t30\t40\n" * 5, "", "line 1: '20,5'"),
        ("1,234,567\t1,234\t2,345\t3,456\n" * 5, "", "thousands"),
        (rows("p{i},{},{},{},{}\n").replace("p3", "#p3"), "", "line 4: its # may begin an id or a comment"),
        ("a,b,c,d\n" + PLAIN, "--columns a,b,c,e", "the header has a, b, c, d"),
    ],
)
def test_doubt_gets_a_message_with_the_cause(warpline, text, flags, message):
    errors = fit_text(warpline, text, *flags.split(), code=1).stderr
    assert "t.csv: " in errors
    assert message in errors
