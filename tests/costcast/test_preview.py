"""What `preview` and `init` say about a table."""

import tomllib

import pytest

from costcast.new_project import create
from costcast.preview import read, source_block, source_name
from tests.cfingest.tables.reading import values
from tests.cfingest.tables.test_sheets import workbook

SHEETS = {
    "Prices": "Our prices\n\nmonth,site,sand\n2024-01,a,20\n2024-01,b,25",
    "Annual": "year,x\n2022,1\n2023,2",
}


def test_the_printed_block_reads_the_same_with_its_comments_switched_on(tmp_path):
    (tmp_path / "book.xlsx").write_bytes(workbook(SHEETS))
    declared = {"where": {"site": ["a", "c"]}, "missing": ["closed"]}
    batch = read("book.xlsx", tmp_path, declared)
    block = source_block("prices", "book.xlsx", declared, batch.recognised)
    assert tomllib.loads(block)["source"] == [
        {"name": "prices", "kind": "file", "path": "book.xlsx", **declared}
    ]
    (source,) = tomllib.loads(block.replace("# ", ""))["source"]
    settings = {key: value for key, value in source.items() if key not in ("name", "kind", "path")}
    assert settings == {**declared, "sheet": "Prices", "range": "A3:C", "header_rows": 1}
    assert values(read("book.xlsx", tmp_path, settings)) == values(batch) == {"a | sand": {"2024-01": 20}}


def test_init_names_a_table_that_it_leaves_out(tmp_path):
    (tmp_path / "book.xlsx").write_bytes(workbook(SHEETS))
    lines = create(tmp_path / "project", None, tmp_path / "book.xlsx", {})
    assert any("left out sheet 'Annual'" in line for line in lines)


@pytest.mark.parametrize(
    ("place", "declared", "name"),
    [
        ("in/Steel prices.xlsx", {}, "Steel_prices"),
        ("book.xlsx", {"sheet": "水泥"}, "book_水泥"),
        ("bulletins/*.pdf", {}, "bulletins"),
        ("https://me:secret@example.org/sand.html?key=secret", {"table": 2}, "sand_2"),
        ("https://example.org", {}, "prices"),
    ],
)
def test_the_printed_block_is_named_after_its_table(place, declared, name):
    assert source_name(place, declared) == name
