"""Words that many calls of the program share, and readers of what it prints."""

import json
import re

COPY = ["--scale", 1]
AS_ARRAYS = [*COPY, "--format", "npy"]
FOLDER_TO_ARRAYS = ["in", "-o", "out", *AS_ARRAYS]


def step_flags(steps):
    return [word for step in steps for word in ("--step", step)]


def json_lines(text):
    return [json.loads(line) for line in text.splitlines()]


def subcommands(help_text):
    return re.findall(r"^  (\w+)", help_text.partition("Subcommands:")[2].partition("Example")[0], re.M)
