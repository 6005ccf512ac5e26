"""The generated blocks of the performance page.

A part's tables stand between `<!-- begin PART -->` and `<!-- end PART -->`. The block `machine` names the
machine that measured the most parts, and only a part from another machine names its own. The block
`headlines` is made from the others.
"""

import re
from collections import Counter

import headlines
import tables
from results import Result, Results

BLOCK = re.compile(r"^<!-- begin (?P<name>\S+) -->\n(?P<body>.*?)^<!-- end (?P=name) -->$", re.M | re.S)
MACHINE = "machine"
HEADLINES = "headlines"
MEASURED_ON = "Measured on "


def blocks(text: str) -> dict[str, list[str]]:
    """The paragraphs of each block."""
    return {
        block["name"]: [paragraph for paragraph in block["body"].strip().split("\n\n") if paragraph]
        for block in BLOCK.finditer(text)
    }


def read(text: str) -> Results:
    """The results that the page shows. An empty block has none."""
    found = blocks(text)
    usual = found.pop(MACHINE, [])
    found.pop(HEADLINES, None)
    results = {}
    for name, paragraphs in found.items():
        if shown := [tables.parse(paragraph) for paragraph in paragraphs if paragraph.startswith("|")]:
            notes = [paragraph for paragraph in paragraphs + usual if paragraph.startswith(MEASURED_ON)]
            results[name] = Result(notes[0].removeprefix(MEASURED_ON), shown)
    return results


def updated(text: str, new: Results) -> str:
    """The page with `new` in its blocks. Raises LookupError if it lacks one of them."""
    if missing := {MACHINE, *new} - blocks(text).keys():
        raise LookupError(f"the page has no block for {', '.join(sorted(missing))}")
    results = read(text) | new
    usual = [machine for machine, _ in Counter(r.machine for r in results.values()).most_common(1)]
    bodies = {MACHINE: [MEASURED_ON + machine for machine in usual]}
    bodies[HEADLINES] = [tables.markdown(headlines.table_of(results))]
    for name, result in results.items():
        note = [] if result.machine in usual else [MEASURED_ON + result.machine]
        bodies[name] = [*map(tables.markdown, result.tables), *note]

    def written(block: re.Match[str]) -> str:
        name = block["name"]
        if name not in bodies:
            return block[0]
        return "\n\n".join([f"<!-- begin {name} -->", *bodies[name], f"<!-- end {name} -->"])

    return BLOCK.sub(written, text)
