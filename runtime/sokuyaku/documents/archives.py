"""Zipped documents, read within limits and written back with every other part as it was."""

import io
import zipfile
import zlib
from collections.abc import Mapping

from sokuyaku.documents.job import MAX_BYTES
from sokuyaku.errors import InputError

_MAX_PARTS = 10_000


def unpacked_size(data: bytes) -> int:
    """As an archive states it, or else the data's own."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            return max(len(data), sum(member.file_size for member in archive.infolist()))
    except (zipfile.BadZipFile, RuntimeError, ValueError):
        return len(data)


class Archive:
    def __init__(self, data: bytes) -> None:
        try:
            with zipfile.ZipFile(io.BytesIO(data)) as archive:
                self._members = members = list({member.filename: member for member in archive.infolist()}.values())
                if len(members) > _MAX_PARTS or sum(member.file_size for member in members) > MAX_BYTES:
                    raise InputError(f"It unpacks to over {MAX_BYTES // 10**6} MB or {_MAX_PARTS:,} parts; divide it.")
                if any(member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for member in members):
                    raise InputError("It is packed in a way that its format does not use.")
                # Reading a stated size inflates no more than that, even if the size is a lie.
                self.parts = {one.filename: archive.open(one).read(one.file_size + 1) for one in members}
        except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError) as cause:
            raise InputError(f"It is damaged, has a password, or is in an old format such as .doc: {cause}.") from cause

    def packed(self, changed: Mapping[str, bytes]) -> bytes:
        with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
            for member in self._members:
                archive.writestr(member, changed.get(member.filename, self.parts[member.filename]))
        return packed.getvalue()
