"""Lists and labels the samples of a loader."""

import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from . import _core
from ._errors import InputError, UsageError, warn
from ._fields import is_path, path_bytes
from ._samples import is_many

NO_LABEL = -1
# The name, the start and the size of a member of an archive.
Member = tuple[str, int, int]


def is_picture_name(name: str) -> bool:
    """Beside pictures, an array usually holds labels or boxes. A hidden file is the system's."""
    stem, _, extension = name.rpartition(".")
    is_wanted = bool(stem) and not stem.startswith(".") and extension.lower() != "npy"
    return is_wanted and _core.is_input_extension(os.fsencode(extension))


def is_archive(path: Any) -> bool:
    return is_path(path) and os.fsdecode(path).lower().endswith(".tar") and not os.path.isdir(path)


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


def index_of(archive: str) -> list[tuple[Member, int, list[Member]]]:
    """Returns the picture, the label and the other members of each sample."""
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
    samples = []
    for group in groups.values():
        pictures = [member for member in group if is_picture_name(os.path.basename(member[0]))]
        if not pictures:
            continue
        # A mask such as NAME.seg.png yields to NAME.jpg.
        picture = min(pictures, key=lambda member: extension_in_sample(member[0]).count("."))
        labels = [label_in(texts[member], f"{archive}/{member[0]}") for member in group if member in texts]
        samples.append(
            (picture, labels[0] if labels else NO_LABEL, [other for other in group if other != picture])
        )
    return samples


def label_in(content: bytes, name: str) -> int:
    try:
        return int(content.decode("utf-8-sig"))
    except ValueError:
        raise InputError(
            f"{name}: a label must be a whole number, and this is {content[:20]!r}", "damaged"
        ) from None


class Source:
    """What a loader reads: `samples` has a name and a label for each item of `dataset`."""

    def __init__(self, source: Any) -> None:
        self.dataset = _core.Dataset()
        self.samples: list[tuple[str, Any]] = []
        self.classes: list[str] = []
        # For each sample of an archive, this has that archive and the sample's other members.
        self.others: list[tuple[str, list[Member]]] = []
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
            self.add_archives(archives) if archives else self.add_entries(entries)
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
            self.add_file(os.fsdecode(path), label)
        if all(isinstance(label, str) for _, label in self.samples):
            self.classes = sorted({label for _, label in self.samples})
            numbered = {name: number for number, name in enumerate(self.classes)}
            self.samples = [(path, numbered[label]) for path, label in self.samples]

    def add_archives(self, archives: list[str]) -> None:
        with ThreadPoolExecutor() as pool:
            for archive, index in zip(archives, pool.map(index_of, archives), strict=True):
                for (name, start, size), label, others in index:
                    self.dataset.add_member(os.fsencode(archive), os.fsencode(name), start, size)
                    self.samples.append((f"{archive}/{name}", label))
                    self.others.append((archive, others))

    def extras_of(self, item: int) -> dict[str, bytes]:
        if not self.others:
            return {}
        archive, members = self.others[item]
        names = [extension_in_sample(name) for name, _, _ in members]
        return dict(zip(names, read_members(archive, members), strict=True))
