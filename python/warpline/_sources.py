"""Lists and labels the samples of a loader."""

import os
import re
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

from . import _core
from ._errors import InputError, UsageError, warn
from ._fields import is_path, path_bytes
from ._samples import is_many

NO_LABEL = -1
ARRAY_EXTENSIONS = ("npy", "npz", "mat", "h5", "hdf5")
# The name, the start and the size of a member of an archive.
Member = tuple[str, int, int]


def is_picture_name(name: str) -> bool:
    """A format that warpline does not read counts too, so that such a file fails by name.

    Beside pictures, an array usually holds labels or boxes. A hidden file is the system's.
    """
    stem, _, extension = name.rpartition(".")
    if not stem or stem.startswith(".") or extension.lower() in ARRAY_EXTENSIONS:
        return False
    return _core.is_data_extension(os.fsencode(extension))


def is_readable_name(name: str) -> bool:
    return _core.is_input_extension(os.fsencode(name.rpartition(".")[2]))


def shards_named(path: str) -> list[str]:
    """Expands WebDataset's ranges, as in "train-{000..127}.tar", unless a file has that very name."""
    found = re.search(r"\{(\d{1,6})\.\.(\d{1,6})\}", path)
    if found is None or os.path.exists(path):
        return [path]
    before, after, width = path[: found.start()], path[found.end() :], len(found[1])
    numbers = range(int(found[1]), int(found[2]) + 1)
    return [shard for number in numbers for shard in shards_named(f"{before}{number:0{width}}{after}")]


def is_archive(path: Any) -> bool:
    name = os.fsdecode(path).lower() if is_path(path) else ""
    if name.endswith((".tar.gz", ".tgz", ".tar.zst", ".tar.xz", ".tar.bz2")):
        raise UsageError(
            f"{os.fsdecode(path)}: shards are read in any order, so they must be plain tar files"
        )
    return name.endswith(".tar") and not os.path.isdir(path)


def unreadable(error: OSError) -> InputError:
    return InputError(f"{error.filename}: {error.strerror}", "unreadable")


def pictures_under(top: str) -> list[str]:
    """Returns them in the order of torchvision's ImageFolder, and follows no link that makes a loop."""

    def walk(folder: str, above: set[str]) -> Iterator[tuple[str, list[str]]]:
        real = os.path.realpath(folder)
        if real not in above:
            folders, files = entries_of(folder)
            yield folder, files
            for name in folders:
                yield from walk(os.path.join(folder, name), above | {real})

    return [os.path.join(folder, name) for folder, files in sorted(walk(top, set())) for name in files]


def entries_of(folder: str) -> tuple[list[str], list[str]]:
    """Returns the sorted names of its folders and of its pictures."""
    try:
        with os.scandir(folder) as listing:
            entries = sorted(
                (entry.name, entry.is_dir()) for entry in listing if not entry.name.startswith(".")
            )
    except OSError as error:
        raise unreadable(error) from None
    return [n for n, is_dir in entries if is_dir], [
        n for n, is_dir in entries if not is_dir and is_picture_name(n)
    ]


def read_members(archive: str, members: Sequence[Member]) -> list[bytes]:
    try:
        with open(archive, "rb", buffering=0) as file:
            return [os.pread(file.fileno(), size, start) for _, start, size in members]
    except OSError as error:
        raise unreadable(error) from None


def extension_in_sample(name: str) -> str:
    """WebDataset's members of one sample share their name up to the first dot, and this is the rest."""
    return os.path.basename(name).partition(".")[2]


class ShardSample(NamedTuple):
    picture: Member
    label: int
    others: list[Member]
    # This is set if the sample is bad whatever its picture holds.
    fault: InputError | None = None


def index_of(archive: str) -> list[ShardSample]:
    try:
        members = _core.list_archive(path_bytes(archive))
    except InputError as error:
        raise InputError(f"{archive}: {error}", error.code) from None
    groups: dict[str, list[Member]] = {}
    for member in members:
        if not os.path.basename(member[0]).startswith("."):
            groups.setdefault(member[0].removesuffix("." + extension_in_sample(member[0])), []).append(member)
    labelled = [member for member in members if extension_in_sample(member[0]) == "cls"]
    texts = dict(zip(labelled, read_members(archive, labelled), strict=True))
    return [sample for group in groups.values() if (sample := sample_of(group, texts))]


def sample_of(group: list[Member], label_texts: dict[Member, bytes]) -> ShardSample | None:
    """Members that have neither a picture nor a label, such as a README, are no sample."""
    pictures = [member for member in group if is_picture_name(os.path.basename(member[0]))]
    labelled = next((member for member in group if member in label_texts), None)
    if not pictures:
        return labelled and ShardSample(labelled, NO_LABEL, [], InputError("it has no picture", "damaged"))
    # A mask such as NAME.seg.png yields to NAME.jpg.
    picture = min(
        pictures, key=lambda one: (not is_readable_name(one[0]), extension_in_sample(one[0]).count("."))
    )
    others = [other for other in group if other != picture]
    if labelled is None:
        return ShardSample(picture, NO_LABEL, others)
    try:
        return ShardSample(picture, int(label_texts[labelled].decode("utf-8-sig")), others)
    except ValueError:
        fault = f"its label must be a whole number, and is {label_texts[labelled][:20]!r}"
        return ShardSample(picture, NO_LABEL, others, InputError(fault, "damaged"))


def extras_in(archive: str, members: list[Member]) -> dict[str, bytes]:
    names = [extension_in_sample(name) for name, _, _ in members]
    return dict(zip(names, read_members(archive, members), strict=True))


class Source:
    """What a loader reads: `samples` has a name and a label for each item of `dataset`."""

    def __init__(self, source: Any) -> None:
        self.dataset = _core.Dataset()
        self.samples: list[tuple[str, Any]] = []
        self.classes: list[str] = []
        # For each sample of an archive, this has that archive and the sample's other members.
        self.others: list[tuple[str, list[Member]]] = []
        # The dataset has these samples as empty files, so that they fail in their turn.
        self.faults: dict[int, InputError] = {}
        if is_path(source) and not is_archive(source):
            self.add_folder(os.fsdecode(source))
        elif not is_path(source) and not is_many(source):
            raise UsageError(
                "`source` takes a folder, tar archives, or a list of paths or of (path, label) pairs"
            )
        else:
            entries = [source] if is_path(source) else list(source)
            archives = [os.fsdecode(entry) for entry in entries if is_archive(entry)]
            if archives and len(archives) < len(entries):
                raise UsageError("`source` has archives among other entries; give one kind")
            shards = [shard for name in archives for shard in shards_named(name)]
            self.add_archives(shards) if archives else self.add_entries(entries)
        if not self.samples:
            raise UsageError(f"{os.fsdecode(source) if is_path(source) else '`source`'} has no pictures")

    def add_file(self, path: str, label: Any) -> None:
        self.dataset.add_file(path_bytes(path))
        self.samples.append((path, label))

    def add_folder(self, top: str) -> None:
        self.classes, loose = entries_of(top)
        for label, name in enumerate(self.classes):
            for path in pictures_under(os.path.join(top, name)):
                self.add_file(path, label)
        if not self.samples:
            self.classes = []
            for name in loose:
                self.add_file(os.path.join(top, name), NO_LABEL)
        elif loose:
            warn(f"{top}: {len(loose)} pictures in no class, such as {loose[0]}, are left out")

    def add_entries(self, entries: list[Any]) -> None:
        for entry in entries:
            path, label = entry if isinstance(entry, tuple | list) and len(entry) == 2 else (entry, NO_LABEL)
            if not is_path(path):
                raise UsageError(f"`source` takes paths or (path, label) pairs, and not {entry!r:.60}")
            if not is_readable_name(os.fsdecode(path)) and os.path.isdir(path):
                raise UsageError(
                    f"{os.fsdecode(path)} is a folder, and a list takes files; give one folder alone"
                )
            self.add_file(os.fsdecode(path), label)
        if all(isinstance(label, str) for _, label in self.samples):
            self.classes = sorted({label for _, label in self.samples})
            numbered = {name: number for number, name in enumerate(self.classes)}
            self.samples = [(path, numbered[label]) for path, label in self.samples]

    def add_archives(self, archives: list[str]) -> None:
        with ThreadPoolExecutor() as pool:
            for archive, index in zip(archives, pool.map(index_of, archives), strict=True):
                for (name, start, size), label, others, fault in index:
                    if fault:
                        self.faults[len(self.samples)] = fault
                    self.dataset.add_member(
                        os.fsencode(archive), os.fsencode(name), start, 0 if fault else size
                    )
                    self.samples.append((f"{archive}/{name}", label))
                    self.others.append((archive, others))
