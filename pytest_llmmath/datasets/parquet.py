"""The one reader of Parquet."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from typing import IO, Any

from ..errors import InputError, LLMMathError, require
from ..text import one_line
from . import limits
from .table import from_float


class ParquetRows:
    """A file's rows with their places, read a few at a time. Numbers keep their digits."""

    def __init__(self, file: IO[bytes], source: str) -> None:
        require("data", "reading Parquet", "pyarrow")
        from pyarrow import parquet

        self._raw, self._source = file, source
        with self._reading():
            self._file = parquet.ParquetFile(file, buffer_size=2**20, pre_buffer=False)
            self._names = self._file.schema_arrow.names
        if len(set(self._names)) < len(self._names):
            raise InputError(f"{source} has two columns of one name. Rename one.")
        self.count: int = self._file.metadata.num_rows

    def __iter__(self) -> Iterator[tuple[str, dict[str, Any]]]:
        with self._reading():
            batches = (map(_cells, batch.columns) for batch in self._file.iter_batches(64))
            rows = (cells for columns in batches for cells in zip(*columns, strict=True))
            for number, cells in enumerate(rows, 1):
                yield f"row {number}", dict(zip(self._names, cells, strict=True))

    def check_size(self) -> None:
        """Refuse a file that is too large to be held whole."""
        from pyarrow import parquet

        with self._reading():
            metadata = self._file.metadata
            _check_stated_size(metadata, self._source)
            # A dictionary stores a repeated value once, so the stated size says too little. Text
            # is read in that form here, which gives its full size without unpacking it.
            leaves = [metadata.schema.column(index) for index in range(metadata.num_columns)]
            text = [leaf.path for leaf in leaves if leaf.physical_type == "BYTE_ARRAY"]
            table = parquet.ParquetFile(self._raw, read_dictionary=text).read()
            size = sum(_full_size(chunk) for column in table.columns for chunk in column.chunks)
        limits.check(self._source, size, limits.BYTES, "bytes once unpacked")

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except LLMMathError:
            raise
        except Exception as error:  # pyarrow's errors derive from many built-in ones
            raise InputError(
                f"{self._source} is not a readable Parquet file ({one_line(str(error), 100)}). "
                "Download or write it again."
            ) from None


def _check_stated_size(metadata: Any, source: str) -> None:
    limits.check(source, metadata.num_rows, limits.ROWS, "rows")
    limits.check(source, metadata.num_columns, limits.COLUMNS, "columns")
    groups = [metadata.row_group(index) for index in range(metadata.num_row_groups)]
    chunks = [group.column(index) for group in groups for index in range(group.num_columns)]
    size = sum(chunk.total_uncompressed_size for chunk in chunks)
    limits.check(source, size, limits.BYTES, "bytes once unpacked")
    limits.check(source, sum(chunk.num_values for chunk in chunks), limits.CELLS, "cells")
    for index in range(metadata.num_columns):
        depth = metadata.schema.column(index).path.replace(".list.", ".").count(".") + 1
        limits.check(source, depth, limits.DEPTH, "levels of nesting")


def _full_size(array: Any) -> int:
    from pyarrow import compute, types

    if types.is_dictionary(array.type):
        lengths = compute.binary_length(array.dictionary).take(array.indices)
        return int(compute.sum(lengths).as_py() or 0)
    if types.is_struct(array.type):
        return sum(map(_full_size, array.flatten()))
    return _full_size(array.values) if types.is_nested(array.type) else int(array.nbytes)


def _cells(column: Any) -> list[Any]:
    from pyarrow import compute, types

    kind = column.type
    if types.is_floating(kind):
        # Arrow's own text is the shortest for the type: a float32 0.1 is not 0.10000000149.
        texts = column.cast("string").to_pylist()
        exact_below = 2**53 if types.is_float64(kind) else 2**24
        return [None if text in (None, "nan") else from_float(text, exact_below) for text in texts]
    cells: Iterator[Any]
    if types.is_struct(kind):
        names = [field.name for field in kind]
        rows = zip(*map(_cells, column.flatten()), strict=True)
        cells = (dict(zip(names, row, strict=True)) for row in rows)
    elif types.is_list(kind) or types.is_large_list(kind) or types.is_fixed_size_list(kind):
        items = iter(_cells(column.flatten()))
        cells = (
            list(islice(items, size or 0)) for size in compute.list_value_length(column).to_pylist()
        )
    else:  # older writers store text without saying so
        plain = column.to_pylist()
        return [c.decode(errors="replace") if isinstance(c, bytes) else c for c in plain]
    present = column.is_valid().to_pylist()
    return [cell if is_there else None for cell, is_there in zip(cells, present, strict=True)]
