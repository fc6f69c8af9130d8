"""Constructed Chinese services: the statistics portal, its ten-day bulletins, and a list of loan rates."""

import json

from tests.loopback import Reply

CHALLENGE = "<html><body><noscript>Please enable JavaScript and refresh the page.</noscript></body></html>"
THIRDS = {"上": 14, "中": 24, "下": 4}  # and the day on which each is released


def serve_portal(site, tables):
    """`tables` maps (cid, indicator) to its name, its unit and its values by period code."""

    def answer(request):
        query = json.loads(request.body)
        if query["daCatalogId"] != "" or len(query["rootId"]) != 32 or len(query["das"][0]["value"]) != 12:
            return Reply("", 400)
        [indicator], (first, last) = query["indicatorIds"], query["dts"][0].split("-")
        label, unit, history = tables.get((query["cid"], indicator), ("", "", {}))
        cell = {"_id": indicator, "i_showname": f"{label} ", "du_name": unit}
        data = [
            {"code": code, "values": [cell | {"value": str(value)}]}
            for code, value in sorted(history.items(), reverse=True)
            if first <= code <= last
        ]
        return json.dumps({"data": data or [{"code": last, "values": []}], "success": True, "state": 20000})

    site.routes["/stream/esData"] = answer


def serve_loan_rates(site, history, page=20):
    rows = [{"TRADE_DATE": f"{month}-20 00:00:00", "LPR1Y": rate} for month, rate in history.items()]

    def answer(request):
        if ("sortColumns" in request.query) != ("sortTypes" in request.query):
            return json.dumps({"result": None, "success": False})
        first = (int(request.query["pageNumber"]) - 1) * page
        return json.dumps({"result": {"pages": -(-len(rows) // page), "data": rows[first : first + page]}})

    site.routes["/api/data/v1/get"] = answer


def article(title, released, prices):
    rows = "".join(
        f"<tr><td><p><span>{name[:2]}</span><span>{name[2:]}</span></p></td>"
        f"<td>吨</td><td>{price}</td><td>-1.5</td><td>-0.1</td></tr>"
        for name, price in prices.items()
    )
    tables = (
        '<table class="trs_word_table"><tr><td>产品名称</td><td>单位</td>'
        "<td><p>本期价格</p><p>（元）</p></td><td>比上期价格涨跌（元）</td><td>涨跌幅（%）</td></tr>"
        f"<tr><td>一、黑色金属</td><td></td><td></td><td></td><td></td></tr>{rows}</table>"
        '<table class="trs_word_table"><tr><td>序号</td><td>监测产品</td><td>规格型号</td><td>说明</td></tr>'
        "<tr><td>1</td><td>螺纹钢</td><td>Φ20mm</td><td>屈服强度≥400MPa</td></tr></table>"
    )
    return (
        f'<html><head><meta charset="utf-8"><title>{title} - 国家统计局</title>'
        f'<meta name="PubDate" content="{released} 09:30"></head><body><h1></h1>'
        f'<div class="detail-text-content">{tables}</div><div class="mobile">{tables}</div></body></html>'
    )


class Bulletins:
    """A list, newest first, in which other news lies between the bulletins."""

    def __init__(self, site, page=2):
        self.site, self.page, self.items = site, page, []

    def publish(self, month, third, prices):
        year, number = int(month[:4]), int(month[5:])
        title = f"{year}年{number}月{third}旬流通领域重要生产资料市场价格变动情况"
        if third == "下":
            year, number = year + number // 12, number % 12 + 1
        path = f"{year}{number:02}/t{year}{number:02}{THIRDS[third] - 1:02}_{month[5:]}.html"
        self.site.routes[f"/sj/zxfb/{path}"] = article(
            title, f"{year}/{number:02}/{THIRDS[third]:02}", prices
        )
        link = f'<a href="./{path}" title="{title}">{title[:12]}...</a>'
        item = f'<li>{link}{link}</li><li><a href="./news_{path}">经济运行情况</a></li>'
        if item not in self.items:
            self.items.insert(0, item)
        for index, first in enumerate(range(0, len(self.items), self.page)):
            items = "".join(self.items[first : first + self.page])
            name = f"index_{index}.html" if index else ""
            self.site.routes[f"/sj/zxfb/{name}"] = f'<html><meta charset="utf-8"><ul>{items}</ul></html>'
        return f"/sj/zxfb/{path}"
