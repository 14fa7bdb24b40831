"""Parquet."""

import itertools
from collections.abc import Iterator
from pathlib import Path

from tgod.errors import TgodError, first_line
from tgod.tables.formats.base import Record, Source, as_cell, as_values, header_among
from tgod.tables.formats.json_lines import check_names

ROWS_PER_BATCH = 2048


def read(path: Path, key_column: str) -> Source:
    import pyarrow
    from pyarrow import parquet, types

    def unreadable(error: Exception) -> TgodError:
        return TgodError(f"Cannot read {path} as Parquet: {first_line(error)}.")

    try:
        file = parquet.ParquetFile(path, buffer_size=1 << 20, pre_buffer=False)
    except pyarrow.ArrowException as error:
        raise unreadable(error) from error
    schema = file.schema_arrow
    header_among(path, [schema.names], key_column)

    def records() -> Iterator[Record]:
        try:
            with file:
                batches = (
                    [column.to_pylist() for column in batch.columns] for batch in file.iter_batches(ROWS_PER_BATCH)
                )
                for number, row in enumerate((row for batch in batches for row in zip(*batch, strict=True)), 1):
                    yield number, [as_cell(value.decode() if isinstance(value, bytes) else value) for value in row]
        except pyarrow.ArrowException as error:
            raise unreadable(error) from error

    numeric: dict[str, type] = {
        field.name: int for field in schema if types.is_integer(field.type) and field.type != "uint64"
    }
    numeric |= {field.name: float for field in schema if types.is_floating(field.type)}
    return Source(schema.names, records(), numeric=numeric)


def write(path: Path, source: Source) -> None:
    import pyarrow
    from pyarrow import parquet

    check_names(source.header)
    numeric = [name in source.numeric for name in source.header]
    kinds = [{int: "int64", float: "float64", str: "string"}[source.numeric.get(name, str)] for name in source.header]
    schema = pyarrow.schema(zip(source.header, kinds, strict=True))
    with parquet.ParquetWriter(path, schema) as writer:
        while rows := [as_values(cells, numeric) for _, cells in itertools.islice(source.records, ROWS_PER_BATCH)]:
            columns = zip(kinds, zip(*rows, strict=True), strict=True)
            # Arrow takes no large whole number for a float.
            typed = [
                [own and float(own) for own in cells] if kind == "float64" else list(cells) for kind, cells in columns
            ]
            writer.write_table(pyarrow.table(typed, schema=schema))
