"""The library names options by their fields, in backquotes, and leaves the spelling to the front end."""

import re

import pytest
from calls import subcommands
from conftest import ROOT, Warpline

TOKEN = re.compile(
    r"""//[^\n]* | /\*.*?\*/ | (?<!\w)'(?:\\.|[^'\\])+'
      | R"(?P<fence>\w*)\((?P<raw>.*?)\)(?P=fence)"
      | (?P<plain>(?:"(?:\\.|[^"\\\n])*"\s*)+)""",
    re.DOTALL | re.VERBOSE,
)
FLAG = re.compile(r"(?<![\w-])--[a-z]|(?<!\S)-[oqv]\b")
# These calls take the name of a field.
LOOKUP = re.compile(r'\b(?:spell_option|arguments\.has|needs|excludes)\("(\w+)"\)')


def strings_in(source):
    """Returns the string literals of C++ code, with adjacent ones joined as the compiler joins them."""
    tokens = [token for token in TOKEN.finditer(source) if token["raw"] or token["plain"]]
    return [token["raw"] or "".join(re.findall(r'"((?:\\.|[^"\\])*)"', token["plain"])) for token in tokens]


def helps(*command):
    text = Warpline(ROOT).run(*command, "--help").stdout
    yield text
    for name in subcommands(text):
        yield from helps(*command, name)


@pytest.fixture(scope="module")
def sources():
    paths = [path for path in (ROOT / "lib").rglob("*") if path.suffix in {".h", ".cpp"}]
    # This file is the shared library's own spelling, which puts any name between backquotes.
    paths.remove(ROOT / "lib/core/keyword_spelling.cpp")
    return {str(path.relative_to(ROOT)): path.read_text() for path in paths}


def test_strings_are_told_from_comments_and_letters():
    source = 'f("a `b" /* "no" */); // "no"\ng(\'"\', 1\'000, "c\\"" \n "d", R"x(e")x");'
    assert strings_in(source) == ["a `b", 'c\\"d', 'e"']


def test_every_option_that_the_library_names_is_a_flag(sources):
    flags = re.findall(r"^  (?:-\w,)?--([a-z0-9-]+)", "".join(helps()), re.M)
    # The probability of `random_flip` is a keyword of Python alone.
    fields = {flag.replace("-", "_") for flag in flags} | {"p"}
    named = {(path, name) for path, source in sources.items() for name in LOOKUP.findall(source)}
    for path, source in sources.items():
        for text in strings_in(source):
            assert text.count("`") % 2 == 0, (path, text)
            named.update((path, name) for name in text.split("`")[1::2])
    assert {"output", "max_pixels"} <= {name for _, name in named}
    assert {(path, name) for path, name in named if name not in fields} == set()


def test_no_string_of_the_library_spells_a_flag(sources):
    strings = [(path, text) for path, source in sources.items() for text in strings_in(source)]
    assert strings
    assert [(path, text) for path, text in strings if FLAG.search(text)] == []


def test_the_help_spells_every_option_that_it_names():
    assert [line for text in helps() for line in text.splitlines() if "`" in line] == []
