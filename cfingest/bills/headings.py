"""Which field each heading of a bill or an orders file stands for."""

import re
from collections.abc import Mapping

from cfingest.batch import SourceError
from cfingest.parsing.cells import fold
from cfingest.tables.vocabulary import TaxBasis, tax_basis

IGNORE = "ignore"  # for --column: a heading that is no field

# Each field's other headings, the likeliest first.
_SHARED = {
    "item": "description, item description, item name, name, material, material name, 材料名称, 项目名称"
    ", 名称, 名称及规格, 材料, 项目",
    "specification": "spec, size, grade, 规格型号, 型号规格, 规格及型号, 规格, 型号",
    "code": "cost code, wbs, wbs code, account code, 项目编码, 清单编码, 成本编码, 科目编码, 编码",
    "material_code": "item code, product code, series code, sku, 材料编码, 材料编号, 材料代码",
    "quantity": "qty, 数量, 工程量",
    "unit": "units, uom, 单位, 计量单位",
    "unit_price": "unit cost, unit rate, price per unit, price, rate, 投标单价, 单价, 综合单价, 材料单价, 价",
    "amount": "lump sum, total, cost, total cost, total price, line total, sum, value, 合价, 金额, 总价",
    "currency": "ccy, 币种, 货币",
}
BILL = _SHARED | {
    "series": "price series, series name, price index, index, 价格序列, 序列, 价格指数, 指数",
    "start": "start date, start month, from, 开始, 开始日期, 开始月份, 开工日期, 开工",
    "end": "end date, end month, finish, finish date, to, 结束, 结束日期, 结束月份"
    ", 竣工日期, 完工日期, 竣工, 完工",
    "curve": "spend curve, spend profile, spending, spend, profile",
    "default_curve": "",
    "price_date": "price month, quote date, 价格日期, 报价日期",
    "fixed_until": "fixed to, fixed through",
    "annual_rate": "yearly rate, escalation rate",
    "carrying_cost": "holding cost",
    "clause": "adjustment clause, 调价条款, 调差条款, 条款",
}
ORDERS = _SHARED | {
    "date": "order date, ordered, ordered on, po date, month, 日期, 订单日期, 订货日期, 采购日期"
}

_DECORATION = re.compile(
    r"[(\[].*|/.*|[$€£¥]|[\W_]|(?:usd|eur|gbp|cny|rmb|sgd|jpy|aud|cad|chf|inr)$|除税|不?含税|税前|未税"
    r"|(?:ex|excl|excluding|inc|incl|including|before|with|without)\W?(?:tax|vat|gst)"
)


def key(heading: str) -> str:
    """`Unit price (€/t)` and `unit_price` are the same heading."""
    return _DECORATION.sub("", fold(heading[:100]))


def candidates(
    headings: list[str], fields: Mapping[str, str], named: Mapping[str, str]
) -> dict[str, list[int]]:
    """The columns that each field could be, the likeliest first. `named` gives a heading's field outright."""
    given = {fold(heading): field for heading, field in named.items()}
    told = [given.get(fold(heading)) for heading in headings]
    keys = [key(heading) if field is None else "" for heading, field in zip(headings, told, strict=True)]
    found = {}
    for field, others in fields.items():
        spellings = [key(spelling) for spelling in (field, *others.split(",")) if spelling]
        columns = [column for column, its_field in enumerate(told) if its_field == field] or [
            column for spelling in spellings for column, its_key in enumerate(keys) if its_key == spelling
        ]
        if columns:
            found[field] = columns
    return found


def choose(headings: list[str], found: Mapping[str, list[int]], tax: TaxBasis | None) -> dict[str, int]:
    """One column for each field. Where prices are given with and without tax, `tax` says which."""
    chosen = {}
    for field, columns in found.items():
        bases = {column: tax_basis(headings[column]) for column in columns}
        columns = [c for c in columns if bases[c] == tax] or [c for c in columns if not bases[c]] or columns
        best = columns[0]
        if field == "unit_price":
            if tax and bases[best] not in (tax, None):
                raise SourceError(f"the prices under '{headings[best]}' should have tax {tax}, and do not")
            if len({bases[column] for column in columns}) > 1:
                raise SourceError(
                    "prices are given with and without tax; give --tax excluded or --tax included"
                )
            tax = tax or bases[best]  # so that the amounts are on the same basis
        if any(key(headings[c]) == key(headings[best]) and bases[c] == bases[best] for c in columns[1:]):
            raise SourceError(f"two columns are headed {field}; rename one")
        chosen[field] = best
    return chosen
