"""Prints the rows of the Parquet file on standard input as JSON Lines. Run by parquet.c."""

import sys

NO_PYARROW = 3


def main() -> int:
    # With -c, Python looks in the current folder first, and that may be full of a log's files.
    sys.path[:] = [folder for folder in sys.path if folder]
    import json

    try:
        import pyarrow.parquet  # type: ignore[import-not-found, import-untyped, unused-ignore]
    except ImportError:
        return NO_PYARROW
    try:
        for batch in pyarrow.parquet.ParquetFile(sys.stdin.buffer).iter_batches(batch_size=64):
            for row in batch.to_pylist():
                print(json.dumps(row, default=str))
    except Exception as error:
        print(error, file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
