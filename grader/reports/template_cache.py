"""Keep compiled templates on disk, because compiling takes far longer than rendering."""

import contextlib
import os
import zlib
from io import BytesIO
from typing import IO, BinaryIO

import jinja2
from jinja2.bccache import Bucket

from grader.files.storage import cache_folder
from grader.fingerprint import code_fingerprint


class TemplateCache(jinja2.FileSystemBytecodeCache):
    """Jinja's cache, changed so that an unwritable folder or a damaged entry only costs time."""

    def __init__(self) -> None:
        # Compiled code depends on our settings and on Jinja's version, and Jinja checks neither.
        pattern = f"%s-{jinja2.__version__}-{code_fingerprint()[:16]}"
        super().__init__(str(cache_folder() / "templates"), pattern)

    def get_bucket(
        self, environment: jinja2.Environment, name: str, filename: str | None, source: str
    ) -> Bucket:
        key = self.get_cache_key(name, filename)
        bucket = _CheckedBucket(environment, key, self.get_source_checksum(source))
        with contextlib.suppress(OSError, zlib.error):
            self.load_bytecode(bucket)
        return bucket

    def set_bucket(self, bucket: Bucket) -> None:
        with contextlib.suppress(OSError):
            os.makedirs(self.directory, exist_ok=True)
            self.dump_bytecode(bucket)


class _CheckedBucket(Bucket):
    """An entry that is compressed for the sake of zlib's checksum. Jinja would run damaged code."""

    def load_bytecode(self, f: BinaryIO) -> None:
        super().load_bytecode(BytesIO(zlib.decompress(f.read())))

    def write_bytecode(self, f: IO[bytes]) -> None:
        entry = BytesIO()
        super().write_bytecode(entry)
        f.write(zlib.compress(entry.getvalue()))
