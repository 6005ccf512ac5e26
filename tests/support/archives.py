"""Tar archives, made and read by Python's own tarfile."""

import io
import tarfile

import numpy as np
from PIL import Image


def tar_bytes(members, kind=tarfile.PAX_FORMAT):
    """Each member is (name, bytes), or a TarInfo that has no content."""
    file = io.BytesIO()
    with tarfile.open(fileobj=file, mode="w", format=kind, errors="surrogateescape") as archive:
        for member in members:
            if isinstance(member, tarfile.TarInfo):
                archive.addfile(member)
                continue
            header = entry(member[0], size=len(member[1]), mtime=1_600_000_000, mode=0o640, uname="ann")
            archive.addfile(header, io.BytesIO(member[1]))
    return file.getvalue()


def entry(name, **fields):
    header = tarfile.TarInfo(name)
    for field, value in fields.items():
        setattr(header, field, value)
    return header


def headers_of(content):
    with tarfile.open(fileobj=io.BytesIO(content)) as archive:
        return archive.getmembers()


def members_of(content):
    """The regular files, as (name, bytes) in their order."""
    with tarfile.open(fileobj=io.BytesIO(content)) as archive:
        return [(each.name, archive.extractfile(each).read()) for each in archive if each.isreg()]


def names_in(path):
    return [header.name for header in headers_of(path.read_bytes())]


def pixels(content):
    return np.asarray(Image.open(io.BytesIO(content)))
