import base64
import io
import tempfile
from contextlib import closing

import openpyxl
import pytest
from bs4 import BeautifulSoup

from costcast import Project
from costcast.web.basket import MOST_MEGABYTES
from tests.reports import CHINESE, chromium, overflows

HEAD = "item,series,quantity,unit_price,start,end\n"
BILL = f"{HEAD}<img src=x>,rebar,100,700,2025-03,2025-08\n钢筋,{CHINESE},20,3500,2025-06,2026-01\n"


def send(web, content=BILL, **fields):
    return web.post("/basket", files={"file": ("bill.csv", content)}, data={"base": "2024-12"} | fields)


def total_row(soup):
    return [cell.text for cell in soup.select("tr")[-1] if cell.text]


@pytest.mark.parametrize("fields", [{}, {"curve": "midpoint", "by": "series", "percentile": ""}])
def test_the_result_is_that_of_costcast_basket(awkward, web, tmp_path, fields):
    (tmp_path / "bill.csv").write_text(BILL, encoding="utf-8")
    options = {name: value for name, value in fields.items() if value}
    total = Project(awkward.root).basket(tmp_path / "bill.csv", base="2024-12", **options).iloc[-1]
    soup = BeautifulSoup(send(web, **fields).raise_for_status().text, "lxml")
    assert total_row(soup) == ["total", *(f"{total[key]:,.0f}" for key in ("base_cost", "p50", "p80", "p90"))]
    assert not soup.main.img
    content = base64.b64decode(soup.select_one("a[download]")["href"].partition(",")[2])
    figures = [
        row[1] for row in openpyxl.load_workbook(io.BytesIO(content), data_only=True)["Summary"].values
    ]
    assert pytest.approx(total["p80"]) in figures


@pytest.mark.parametrize(
    ("content", "fields", "words"),
    [
        (BILL.replace("rebar", "rebbar"), {}, "Did you mean 'rebar'"),
        (BILL, {"base": ""}, "Give the month"),
        (BILL, {"base": "<script>soon"}, "not '<script>soon'"),
        (BILL, {"assume": "rebar=+5%\r\ncpi=more"}, "'cpi=more' is not a change"),
        (b"", {}, "bill.csv"),
        (b"PK\x03\x04" + bytes(range(256)), {}, "bill.csv"),
    ],
)
def test_a_bad_bill_comes_back_to_the_form_with_its_cause(web, content, fields, words):
    reply = send(web, content, **fields)
    soup = BeautifulSoup(reply.text, "lxml")
    assert (reply.status_code, words in soup.select_one("[role=alert]").text) == (400, True)
    assert soup.select_one("[name=base]")["value"] == fields.get("base", "2024-12")


def test_a_form_without_a_file_is_refused(web):
    assert "Choose a bill" in web.post("/basket", data={"base": "2024-12"}).text
    assert web.post("/basket", data={"base": "2024-12", "file": "bill.csv"}).status_code == 400


def test_an_upload_past_the_limit_is_refused_with_or_without_a_length(web):
    request = web.build_request(
        "POST", "/basket", files={"file": ("a.csv", b"x" * ((MOST_MEGABYTES + 1) << 20))}
    )
    for content in (request.read(), iter([request.read()])):
        reply = web.post(
            "/basket", content=content, headers={"Content-Type": request.headers["Content-Type"]}
        )
        assert reply.status_code == 413


def test_nothing_of_a_bill_is_kept(awkward, web, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    before = set(awkward.root.rglob("*"))
    spooled = BILL + f"{'y' * 2000},,1,1,2025-03,2025-03\n" * 600
    assert send(web, spooled).status_code == 200
    assert (list(tmp_path.iterdir()), set(awkward.root.rglob("*"))) == ([], before)


@pytest.mark.slow
@pytest.mark.parametrize("width", [360, 1280])
def test_a_browser_prices_a_bill_and_downloads_its_workbook(web, width):
    with chromium() as browser, closing(browser.new_page(viewport={"width": width, "height": 800})) as page:
        page.goto(f"{web.base_url}/basket")
        page.set_input_files("#file", {"name": "塔楼.csv", "mimeType": "text/csv", "buffer": BILL.encode()})
        page.get_by_label("Base month").fill("2024-12")
        page.get_by_role("button", name="Price the bill").click()
        with page.expect_download() as download:
            page.get_by_role("link", name="Download the workbook").click()
        assert download.value.suggested_filename == "塔楼-priced.xlsx"
        assert "Summary" in openpyxl.load_workbook(io.BytesIO(download.value.path().read_bytes()))
        assert ("140,000" in page.inner_text("#summary"), overflows(page)) == (True, False)
