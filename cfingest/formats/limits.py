"""The sizes past which a file is refused."""

MAX_BYTES = 500 << 20  # of a file, and of a workbook once unpacked
MAX_CELLS = 50_000_000  # rows times columns, in one table
MAX_PAGES = 1000  # of a PDF
MAX_TABLES = 2000  # on one page or sheet
