"""What headings, units and notes say, in English, Chinese and the larger European languages."""

import re
import unicodedata
from functools import lru_cache
from typing import Literal

from cfingest.parsing.cells import tidy

TaxBasis = Literal["included", "excluded"]

# A heading has the first role whose words it consists of.
_ROLES = {
    "published": r"publi(shed|cation)( (at|on|date))?|release(d| date| time)( (at|on))?|available at"
    r"|date (published|released)|vintage( date)?|realtime start|发布(日期|时间)",
    "note": r"notes?|remarks?|comments?|source|url|(last )?updated?( (at|on))?|valid (to|until)|realtime end"
    r"|(quote|order|invoice|po) (no|number|id|ref)|ref|dataflow|freq(uency)?|bemerkung(en)?|备注|说明"
    r"|更新(日期|时间)",
    "year": r"years?|yr|jahr|année|año|anno|年份?|年度",
    "month": r"months?|mon|monat|mois|mes|mese|maand|月份?|月度",
    "quarter": r"quarters?|qtr|quartal|trimestre|季度?",
    "day": r"day|tag|jour|日",
    "period": r"(time |ref(erence)? )?p[eé]riod[eo]?|year ?month|month year|yyyymm|ds|week|zeitraum"
    r"|时间|年月|期间|期数",
    "date": r"((observation|quote|price|effective|trade|ref|order|invoice) )?date|date ?time|time(stamp)?"
    r"|datum|fecha|week (ending|of)|month end(ing)?|as of|valid from|.{0,2}日期",
    "serial": r"#|no|nr|s/n|pos|row|line|unnamed: \d+|序号?",
    "code": r"((material|item|product|series|article|commodity) ?)?(code|id)|(item|part|article) (no|number)"
    r"|sku|cdid|mnemonic|artikelnummer|.{0,2}(编码|代码|编号)",
    "name": r"(data ?)?series( name)?|(material|item|product|commodity|indicator|article)s?( name)?|name"
    r"|unique id|variable|baustoff|artikel|produ[ki]t|producto|matériau"
    r"|.{0,4}名称(及规格|及型号)?|材料|品名|品种|产品|指标|项目",
    "title": r"((series|item|material|product) )?(title|description)|label|bezeichnung|désignation",
    "spec": r"spec(ification)?s?|size|grade|model|diameter|dimensions?|strength|thickness"
    r"|规格.{0,5}|型号.{0,3}|材质|牌号|(强度)?等级",
    "seller": r"(supplier|vendor)( (name|id|code))?|seller|merchant|manufacturer|brand|mill|plant|lieferant"
    r"|fournisseur|proveedor|供应商.{0,2}|供货.{1,2}|.{0,2}厂家|厂商|品牌|报价单位",
    "region": r"region|city|area|location|site|market|country|state|province|county|district|geo|ref area"
    r"|地区|城市|区域|省份|产地|区县",
    "unit": r"units?( of measure(ment)?)?|uom|per|price unit|einheit|unité|unidad|(计量|计价)?单位",
    "currency": r"currency|ccy|währung|devise|币种",
    "tax": r"(tax|vat) (basis|included|status)|tax|是否含税",
    "status": r"((obs|conf) )?(status|flag)s?|(is )?provisional|preliminary|footnote( code)?s?",
}
_ROLE_PATTERNS = {role: re.compile(words) for role, words in _ROLES.items()}
PERIOD_ROLES = ("period", "month", "quarter", "date", "day", "year")  # by preference
KEY_ROLES = ("code", "name", "title", "spec", "seller", "region")

_PRICE = re.compile(
    r"price|cost|\brate\b|value|\bquote\b|preis|prix|precio|prezzo|prijs|wert|价|均值|区间|数值"
)
_BARE_PRICE = re.compile(
    r"(obs |unit )?(price|value|cost|rate|index|amount|y|preis|prix|precio|价格|单价|数值)"
)
_BESIDE_PRICE = re.compile(
    r"\bchange|\bchg|\bdiff|previous|\bprev\b|\bprior\b|last (month|week|year)|\b[my]o[my]\b|quantity|\bqty"
    r"|volume|total|(tax|vat|exchange|fx) (rate|amount)|discount|menge"
    r"|涨跌|上期|上月|环比|同比|税率|数量|(?<!综)合价|金额|增减"
)
_BOUND = re.compile(r"\b(min|max)(imum)?\b|\b(low|high)(est)?\b|range|区间|最[高低]")
_TAX = r"(tax(es)?|vat|gst|mwst)"
_EXCLUDED = re.compile(
    rf"\b(ex(cl?(uding|usive of)?)?|before|net of|without|pre|ohne|zzgl) {_TAX}|{_TAX} excl|\bnetto"
    r"|除税|不含税|税前|未税"
)
_INCLUDED = re.compile(rf"含税|\b(in[ck]l?(uding|usive of)?|with|after) {_TAX}|{_TAX} incl|\bbrutto")
_CUMULATIVE = re.compile(r"累计(?!增|同比)|(accumulated|cumulative|year to date|\bytd\b)(?!.*(growth|%))")
_UNIT = re.compile(
    r"[$€£¥%元吨]|=\s*100|平方米|立方米|^(t|kg|m[23]?|mt|lb|each|ea)$|^[a-z]{3}\s*/\s*[a-z]+[23]?$"
    r"|\b(usd|eur|gbp|cny|rmb|sgd|yuan|dollars?|cents|euros?|tonnes?|tons?|per|index|percent)\b"
    r"|\b(million|billion|thousand)\b"
)
_BRACKETED = re.compile(r"[(（\[]([^()（）\[\]]+)[)）\]]")
_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z][a-z])")
_SEPARATORS = str.maketrans("-_.", "   ")
TOTAL = re.compile(
    r"((grand|sub) ?)?totals?\b.*|sum(me)?|gesamt|annual|((annual|year(ly)?) )?(average|avg|mean)"
    r"|half ?[12]|h[12]|[合总小]计|(年?平均|均)[值价]?|全年"
)


@lru_cache(maxsize=1 << 12)
def words(text: str) -> str:
    """Lower-case words with single blanks between them."""
    text = _CAMEL_HUMP.sub(" ", unicodedata.normalize("NFKC", tidy(text[:300])))
    return " ".join(text.casefold().translate(_SEPARATORS).split()).rstrip(": ")


@lru_cache(maxsize=1 << 12)
def role_of(heading: str) -> str | None:
    text = re.sub(r" ?[(\[].*", "", words(heading))
    return next((role for role, pattern in _ROLE_PATTERNS.items() if pattern.fullmatch(text)), None)


def role_within(heading: str) -> str | None:
    """The key that a column of text holds, by a word of its heading: `Steel grade`, `Delivery region`."""
    roles = {role_of(word) for word in re.split(r"[ /]", words(heading))}
    return next((role for role in ("note", "seller", "region", "spec", "name") if role in roles), None)


def is_price(heading: str) -> bool:
    text = words(heading)
    return bool(_PRICE.search(text) or tax_basis(heading)) and not _BESIDE_PRICE.search(text)


def is_bare_price(heading: str) -> bool:
    """Whether a heading says only that the column holds the values, and not of what."""
    return bool(_BARE_PRICE.fullmatch(re.sub(r" ?[(\[].*", "", words(heading))))


def is_beside_price(heading: str) -> bool:
    return bool(_BESIDE_PRICE.search(words(heading)))


def is_bound(heading: str) -> bool:
    return bool(_BOUND.search(words(heading)))


def is_cumulative(label: str) -> bool:
    return bool(_CUMULATIVE.search(words(label)))


def is_unit(text: str) -> bool:
    return len(text) <= 40 and bool(_UNIT.search(unicodedata.normalize("NFKC", text).lower().strip("()[] ")))


@lru_cache(maxsize=1 << 12)
def tax_basis(text: str) -> TaxBasis | None:
    """None where the text names neither basis, or both."""
    rest, is_excluded = _EXCLUDED.subn("", words(text))
    if bool(is_excluded) == bool(_INCLUDED.search(rest)):
        return None
    return "excluded" if is_excluded else "included"


def tax_answer(cell: str) -> TaxBasis | None:
    """What a cell under a heading such as `Tax included` says."""
    if words(cell) in ("yes", "y", "true", "是", "incl", "included", "gross"):
        return "included"
    return (
        "excluded"
        if words(cell) in ("no", "n", "false", "否", "excl", "excluded", "net")
        else tax_basis(cell)
    )


def join_units(money: str, measure: str) -> str:
    """`元` over the prices and `吨` in the row make `元/吨`."""
    if money and measure and "/" not in money + measure and money != measure and "=" not in money:
        return f"{money}/{measure.removeprefix('per ')}"
    return measure or money


def unit_in(label: str) -> str | None:
    """The unit in a label's brackets: `Cement (SGD/t)`."""
    units = list(filter(is_unit, _BRACKETED.findall(label)))
    return units[-1].strip() if units else None


def fact(notes: list[str], *roles: str) -> str | None:
    """What a note such as `Series Id: WPU1333` or `单位：元` states, for the first role that one does."""
    stated = [re.split(r"[:：]\s*", note, maxsplit=1) for note in notes]
    found = (pair[1] for role in roles for pair in stated if pair[1:] and role_of(pair[0]) == role)
    return next(filter(None, map(tidy, found)), None)
