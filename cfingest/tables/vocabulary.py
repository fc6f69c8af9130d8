"""What headings, units and notes say. Patterns match what `words` gives: lower case, no accents."""

import re
import unicodedata
from collections.abc import Container, Iterable
from functools import lru_cache
from typing import Literal

from cfingest.parsing.cells import fold, tidy
from cfingest.parsing.languages import name_key, period_words, unaccented, year_parts

TaxBasis = Literal["included", "excluded"]
JOINER = " | "

_CODE = r"(code|id|codigo|codice|cod|kodu?|код|コード|코드|รหัส)"
# A heading has the first role whose words it consists of.
_ROLES = {
    "published": r"publi(shed|cation)( (at|on|date))?|release(d| date| time)( (at|on))?|available at"
    r"|date (published|released)|vintage( date)?|realtime start|发布(日期|时间)",
    "created": r"(date )?created( ?(at|on|date|time))?|创建(日期|时间)",
    "note": r"notes?|remarks?|comments?|source|url|valid (to|until)|realtime end|series (start|end)"
    r"|(date |last )?(updat|modif|insert|scrap|fetch|retriev|download)"
    r"(e|ed|ied)?( ?(at|on|date|time))?"
    r"|(quote|order|invoice|po) ?(no|number|id|ref|#)|ref|dataflow|freq(uency)?"
    r"|bemerkung(en)?|备注|说明|更新(日期|时间)",
    "year": r"yr|annee|anno|年份?|年度|[년연]도?",
    "month": r"mon|月份?|月度|월",
    "quarter": r"季度?",
    "day": r"日|일",
    "period": r"(time |ref(erence)? )?period[eo]?|year ?month|month year|yyyymm|ds|week|zeit(raum)?"
    r"|时间|年月|期间|期数|時点|時間軸|시점|기간",
    "date": r"((observation|quote|price|effective|trade|ref|order|invoice|po|purchase) )?date|date ?time"
    r"|time(stamp)?|datum|fecha|data|tarih|дата|التاريخ|날짜|일자|日付|年月日|week (ending|of)"
    r"|month end(ing)?|as of|valid from|.{0,2}日期",
    "serial": r"#|n[or]?|s[/ ]?no?|s[lr] no|pos|row|line|unnamed: \d+|序号?",
    "code": rf"((material|item|product|series|article|comm(odity)?) ?)?{_CODE}|codigo d[oae]l? \w+"
    r"|(item|part|article) (no|number)|sku|cdid|mnemonic|artikelnummer|.{0,2}(编码|代码|编号|コード|코드)",
    "name": r"(data ?)?series( name)?|(material|item|product|comm(odity)?|indicator|article)s?( name)?|name"
    r"|unique id|variable|baustoff|artikel|produ[ki]t|produ[ct]+o|materiau|insumo|madde"
    r"|.{0,4}名称(及规格|及型号)?|材料|品名|品种|产品|指标|项目|品目|품목명?|품명",
    "title": r"((series|item|material|product|commodity) )?(title|description)|label|libelle|bezeichnung"
    r"|designation|descri(cao|pcion|zione)( d[oae]l? \w+)?",
    "spec": r"spec(ification)?s?|size|grade|model|diameter|dimensions?|strength|thickness"
    r"|[规規]格.{0,5}|型号.{0,3}|材质|牌号|(强度)?等级|규격",
    "seller": r"(supplier|vendor)( (name|id|code))?|seller|merchant|manufacturer|brand|mill|plant|lieferant"
    r"|fournisseur|proveedor|fornecedor|供应商.{0,2}|供货.{1,2}|.{0,2}厂家|厂商|品牌|报价单位",
    "region": r"region|city|area|location|site|market|country|state|province|county|district|geo|ref area"
    r"|地区|城市|区域|省份|产地|区县",
    "category": r"((material|item|product) )?(category|group|class)|.{0,2}(类别|分类)",
    "quantity": r"((order(ed)?|purchased?|invoiced?|delivered|received|net) )?(qty|quantity)( \w+)?|ton(ne)?s"
    r"|tonnage|menge|quantite|cantidad|quantidade|quantita|(采购|购买|进货)?数量|采购量|수량",
    "unit": r"units?( of measure(ment)?)?|uom|per|price unit|einheit|unite|unidade?( de medida)?|birim"
    r"|(计量|计价)?单位|單位|単位|단위",
    "currency": r"currency|ccy|wahrung|devise|币种",
    "tax": r"(tax|vat) (basis|included|status)|tax|是否含税",
    "status": r"((obs|conf) )?(status|flag)s?|(is )?provisional|preliminary|footnote( code)?s?",
}
_ROLE_PATTERNS = {role: re.compile(words) for role, words in _ROLES.items()}
PERIOD_ROLES = ("period", "month", "quarter", "date", "day", "year")  # by preference
KEY_ROLES = ("code", "name", "title", "spec", "seller", "region")

_PRICE = re.compile(
    r"price|cost|\brate\b|value|\bquote\b|preis|prix|precio|prezzo|prijs|wert|\b(preco|custo|valor|valeur)"
    r"|\bpris|fiyat|\bcen[ay]\b|harga|цен[аы]|سعر|ราคา|价|価|價|가격|단가|均值|区间|数值"
)
_BARE_PRICE = re.compile(
    r"(obs |unit )?(price|value|cost|rate|index|amount|y|preis|prix|precio|preco|wert|valor|valeur"
    r"|价格|单价|数值)"
)
_CHANGE = (
    r"\b(changes?|chg|diff(erence)?|[myq]o[myq]|var|varia[ctz](ion|ao|ione)|verae?nderung|degisim|fark)\b"
    r"|\b(increase|evolution|endring|forandring|zmiana|(jaar|maand)?mutatie|muutos)\b"
    r"|изменение|涨跌|环比|同比|增减|漲跌|前年?同?[月期年]比|전[년월]\w*비|등락|증감"
)
_ANY_CHANGE = re.compile(_CHANGE)
_STARTS_WITH_CHANGE = re.compile(
    r"([a-z]{2,}\d+ )?"  # a publisher's code
    rf"(\W*(percent(age)?|pct|annual|monthly|weekly|daily|yearly|net|price|index|\d+ months?))*\W*({_CHANGE})"
)
_VOLUME = re.compile(
    r"(total |trad\w+ )?([vw]ol(umen?)?|turnover)|.*open ?int(erest)?|объем"
    r"|(成交|交易|持仓).?[量额手]|出来高|거래량|oi|建玉|取組高|미결제약정"
)
_STOCK = re.compile(
    r"(?P<of>.*?) ?((total|opening|closing|warehouse|in) )?"
    r"(\b(stocks?|inventory|inventories|on hand|(lager)?bestand|existencias|estoque)( levels?)?"
    r"|库存量?|在庫|재고)"
)
_MARKET_PRICE = re.compile(r"\b(cash|settle(ment)?|close|spot)\b")
_OUTPUT = re.compile(r"production|sales|deliveries|stocks?\b|[ie][mx]ports|quantit|volume|[产销]量|库存")
_COUNT = re.compile(r"(no|number) (of )?(obs\w*|quotes|trades)|count|obs|decimals|page")
_FIXED_FIGURE = re.compile(
    r"(unit )?mult(iplier)?|scal(e|ar)( id| factor)?|(lot|contract|pack) size|base (year|period)"
    r"|(tax|vat|gst)( rate)? ?%?|(增值)?税率"
)
_EXTENDED = re.compile(
    r"\b(ext(ended|ension)?|totals?|amount|spend|betrag|montant|importe)\b|gesamt|金额|总价|(?<!综)合价"
)
_UNIT_OR_LINE = re.compile(r"((nett?|gross|goods|line|invoiced?|order|value|cost|paid|sum|subtotal) )*")
_LEGAL_FORM = re.compile(
    r"(( and)? (ltd|limited|plc|llp|llc|inc|incorporated|corp|corporation|co|company|gmbh|ag|kg|sa|sas|sarl"
    r"|srl|spa|sl|ltda|bv|nv|ab|oy|pty|pte|pvt|sdn|bhd)| ?(股份)?有限(责任)?公司| ?株式会社)+$"
)
_BESIDE_PRICE = re.compile(
    rf"{_CHANGE}|previous|\bprev\b|\bprior\b|last (month|week|year)|quantity|\bqty|volume|total"
    r"|\bext(ended)?\b|(tax|vat|exchange|fx) (rate|amount)|discount|menge"
    r"|上期|上月|税率|数量|(?<!综)合价|总价|金额"
)
_TERMS = re.compile(r"discount|\bslab\b.*(qty|quantity)|(qty|quantity).*\bslab\b|rabatt|折扣")
_BOUND = re.compile(r"\b(min|max)(imum)?\b|\b(low|high)(est)?\b|range|区间|最[高低]")
_TAX = r"(tax(es)?|vat|gst|mwst)"
_EXCLUDED = re.compile(
    rf"\b(ex(cl?(uding|usive of)?)?|before|net of|without|pre|ohne|zzgl) {_TAX}|{_TAX} excl|\bnetto"
    r"|除税|不含税|税前|未税"
)
_INCLUDED = re.compile(rf"含税|\b(in[ck]l?(uding|usive of)?|with|after) {_TAX}|{_TAX} incl|\bbrutto")
_CUMULATIVE = re.compile(r"累计(?!增|同比)|(accumulated|cumulative|year to date|\bytd\b)(?!.*(growth|%))")
MONEY = re.compile(r"[A-Z]{0,2}\$|[€£¥₹₩₽₺]|(?<![\w])[元円원]$|\b(?:USD|EUR|GBP|CNY|RMB|SGD|Rs)\b")
_UNIT = re.compile(
    r"[$€£¥₹₩₽₺%元円원吨]|=\s*100|平方米|立方米|^(t|kg|m[23]?|mt|lb|each|ea)$|^[a-z]{2,3}\.?\s*/\s*[a-z]+[23]?$"
    r"|\b(usd|eur|gbp|cny|rmb|sgd|yuan|dollars?|cents|euros?|tonnes?|tons?|per|index|percent)\b"
    r"|\b(million|billion|thousand)\b"
)
_MATERIALS = re.compile(
    r"[钢鋼鉄砂]|水泥|混凝土|玻璃|沥青|碎石|セメント|철근|시멘트|бетон|цемент|béton|hormigón|aço|çimento"
    r"|(?<![^ -~])[£€²³](?![^ -~])"
)
_BRACKETED = re.compile(r"[(（\[【]([^()（）\[\]]+)[)）\]】]")
_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z][a-z])")
_SEPARATORS = str.maketrans("-_.", "   ", "<>")
_TOTAL = re.compile(
    r"((grand|sub) ?)?totals?\b.*|sum(me)?|gesamt"
    r"|(\d{4} )?(annual|year(ly)?|((annual|year(ly)?) )?(average|av[eg]|mean))"
    r"( \d{4})?|half ?[12]|[hs][12]|[合总小]计|(年?平均|均)[值价]?|全年"
)


@lru_cache(maxsize=1 << 14)
def words(text: str) -> str:
    """Lower-case words without accents, with single blanks between them."""
    text = unaccented(_CAMEL_HUMP.sub(" ", tidy(text[:300])))
    return " ".join(text.translate(_SEPARATORS).split()).rstrip(": ")


def _bare(heading: str) -> str:
    return re.sub(r" ?[(\[【].*", "", words(heading))


@lru_cache(maxsize=1 << 14)
def role_of(heading: str) -> str | None:
    text = _bare(heading)
    role = next((role for role, pattern in _ROLE_PATTERNS.items() if pattern.fullmatch(text)), None)
    return role or period_words().get(text)


def role_within(heading: str, *roles: str) -> str | None:
    """The first of these roles that a word of a heading has: `Steel grade`, `curMonth`, `Yıl / Year`."""
    found = {role_of(word) for word in re.split(r"[ /]", words(heading))}
    return next((role for role in roles if role in found), None)


def is_price(heading: str) -> bool:
    text = words(heading)
    return bool(_PRICE.search(text) or tax_basis(heading)) and not _BESIDE_PRICE.search(text)


def is_bare_price(heading: str) -> bool:
    """Whether a heading says only that the column holds the values, and not of what."""
    return bool(_BARE_PRICE.fullmatch(_bare(heading)))


def is_beside_price(heading: str) -> bool:
    """Whether a heading marks, in a table of named items, a figure that only goes with the price."""
    return bool(_BESIDE_PRICE.search(words(heading))) or is_volume(heading) or is_count(heading)


def is_change(label: str, others: Container[str] = ()) -> bool:
    """Whether a label names only a change, or that of one of the `others`, which are in `words`."""
    text = words(label)
    if not _ANY_CHANGE.search(text):
        return False
    starts = [0, *(end for end in range(1, len(text)) if text[:end] in others)]
    return any(_STARTS_WITH_CHANGE.match(text, start) for start in starts)


def is_volume(heading: str) -> bool:
    return bool(_VOLUME.fullmatch(_bare(heading)))


def is_stock(heading: str, others: Iterable[str]) -> bool:
    """Whether a heading names only a stock, or that of something which one of the `others` prices.

    `Bar stock` is a material, unless it stands beside `Bar` or `Bar price`.
    """
    if not (match := _STOCK.fullmatch(_bare(heading))):
        return False
    rests = [text.removeprefix(match["of"]) for text in map(_bare, others) if text.startswith(match["of"])]
    return not match["of"] or any(not rest or is_price(rest) or _MARKET_PRICE.search(rest) for rest in rests)


def is_about_amounts(title: str) -> bool:
    """Whether a table's title announces changes or quantities, and no prices."""
    return is_change(title) or bool(_OUTPUT.search(words(title)) and not _PRICE.search(words(title)))


def is_fixed_figure(heading: str) -> bool:
    return bool(_FIXED_FIGURE.fullmatch(_bare(heading)))


def is_count(heading: str) -> bool:
    return bool(_COUNT.fullmatch(_bare(heading)))


def is_extended(heading: str) -> bool:
    """Whether a heading marks, beside a quantity, the price times that quantity."""
    text = _without_basis(heading)
    return bool(_EXTENDED.search(text)) and not re.search(r"\b(unit|per|each|tax|vat)\b|/", text)


def may_be_extended(heading: str) -> bool:
    """Whether a heading, such as `Net` or `Cost`, could be of one unit or of the whole line."""
    return bool(words(heading) and _UNIT_OR_LINE.fullmatch(_sum_words(heading)))


def is_invoice_sum(heading: str) -> bool:
    """Whether such a heading is most often of the whole line."""
    return _sum_words(heading) not in ("cost ", "value ", "net cost ")


def is_tax_amount(heading: str) -> bool:
    return bool(re.fullmatch(rf"(total |sales )?{_TAX}( (amount|value|total))? |税额 ", _sum_words(heading)))


def tax_basis_of_sum(heading: str) -> TaxBasis | None:
    found = {tax_answer(word) for word in words(heading).split() if word in ("net", "gross")}
    return tax_basis(heading) or (found.pop() if found else None)


def _without_basis(heading: str) -> str:
    return _INCLUDED.sub("", _EXCLUDED.sub("", words(heading)))


def _sum_words(heading: str) -> str:
    """Each followed by a blank, and without the currency or the tax basis."""
    text = re.sub(r"\b(usd|eur|gbp|cny|rmb|sgd|aud|cad|chf|inr)\b", "", _without_basis(heading))
    return "".join(f"{word} " for word in re.findall(r"[^\W\d]+|/", text))


def company_key(name: str) -> str:
    """What a supplier's name keeps however it is typed.

    >>> company_key("A.C.M.E. & Co., Ltd.") == company_key("Acme")
    True
    """
    text = re.sub(r"[.'’](?!\d)", "", unaccented(tidy(name[:300])).casefold()).replace("&", " and ")
    text = " ".join(re.findall(r"\d+(?:[.,/-]\d+)+|[^\W_]+\+*", text))
    return fold(_LEGAL_FORM.sub("", text.removeprefix("the "))) or fold(name)


def is_terms(heading: str) -> bool:
    """Whether a heading marks a table of discounts."""
    return bool(_TERMS.search(words(heading)))


def is_bound(heading: str) -> bool:
    return bool(_BOUND.search(words(heading)))


def is_total(label: str) -> bool:
    return bool(_TOTAL.fullmatch(words(label))) and not label.startswith("avg")  # Slovenian for August


def is_cumulative(label: str) -> bool:
    return bool(_CUMULATIVE.search(words(label)))


def is_unit(text: str) -> bool:
    return len(text) <= 40 and bool(_UNIT.search(unicodedata.normalize("NFKC", text).lower().strip("()[] ")))


def count_known_words(text: str) -> int:
    """How many of a text's words outside ASCII a price table is likely to hold."""
    found = [word for word in dict.fromkeys(re.split(r"[\s\d,;|\"()（）/]+", text)) if not word.isascii()]
    return sum(
        bool(_MATERIALS.search(word.lower()) or is_price(word))
        or (len(word) > 2 - (word > "\u3000") * 2 and bool(role_of(word) or name_key(word) in year_parts()))
        for word in found[:200]
    )


@lru_cache(maxsize=1 << 14)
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


def series_key(name: str, supplier: str | None = None) -> str:
    """What a series' name keeps from one issue of a bulletin to the next.

    A code may lose its leading zeros, and the heading of a price with or without tax may be reworded.

    >>> series_key("01010106 | 除税价(元)") == series_key("1010106 | 不含税价")
    True
    """
    company = supplier and company_key(supplier)
    first, *rest = (company if company and company_key(p) == company else p for p in name.split(JOINER))
    first = first.lstrip("0") if first.isdecimal() else first
    if rest and re.fullmatch(
        r"(除|不?含|未)?税前?(综合|市场|信息)?单?价格?|(unit )?price .*", _bare(rest[-1])
    ):
        rest[-1] = tax_basis(rest[-1]) or rest[-1]
    return "|".join(map(fold, [first, *rest]))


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
