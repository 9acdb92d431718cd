"""How large data may be, and when it is held sparse."""

import psutil

from svmbench.errors import UserError

MAX_CLASSES = 1_000
MAX_ENCODED_COLUMNS = 20_000_000
MAX_MAGNITUDE = 1e150  # its square, which a variance needs, is still a float64
ALWAYS_DENSE_CELLS = 10_000_000
DENSE_SHARE = 0.25
BLOCK_ROWS = 2048  # worked on at a time, where all rows at once would need a second copy
MEMORY_PER_FILE_BYTE = 4  # the bytes, their text, the cells and the numbers
MEMORY_PER_TEXT_COLUMN = 30_000  # Arrow's buffers, however few the rows


def stays_sparse(n_rows: int, n_columns: int, n_stored: int) -> bool:
    """Whether a matrix is both large and mostly zeros."""
    cells = n_rows * n_columns
    return bool(cells > ALWAYS_DENSE_CELLS and n_stored < DENSE_SHARE * cells)


def check_memory(source: str, n_bytes: int) -> None:
    available = psutil.virtual_memory().available
    if n_bytes > available:
        raise UserError(
            f"{source} needs at least {n_bytes / 1e9:.1f} GB of memory to read, and {available / 1e9:.1f} GB "
            "is free. Use a sample of its rows, or a machine with more memory."
        )


def check_width(source: str, n_encoded: int) -> None:
    if n_encoded > MAX_ENCODED_COLUMNS:
        raise UserError(
            f"{source} has {n_encoded:,} encoded columns, and the limit is {MAX_ENCODED_COLUMNS:,}. "
            "Number a LIBSVM file's features without gaps, or leave columns out with dataset.drop=[name]."
        )
