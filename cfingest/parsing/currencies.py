"""Currencies as bills and price tables spell them."""

import re

from cfingest.parsing.cells import fold

_NAMES = {
    "EUR": "€ euro euros 欧元",
    "GBP": "£ 英镑",
    "CNY": "元 rmb yuan 人民币",
    "USD": "us$ 美元",
    "JPY": "yen 円 日元",
    "HKD": "hk$ 港币 港元",
    "SGD": "s$",
    "AUD": "a$ au$",
    "CAD": "c$ ca$",
    "NZD": "nz$",
    "BRL": "r$",
    "INR": "₹ rs",
    "KRW": "₩",
    "RUB": "₽",
    "TRY": "₺",
    "PLN": "zł",
    "MYR": "rm",
}
_CODES = {name: code for code, names in _NAMES.items() for name in names.split()}
SHARED_SIGNS = {
    "$": ("USD", "CAD", "AUD", "NZD", "SGD", "HKD", "TWD", "MXN", "CLP", "COP", "ARS"),
    "¥": ("CNY", "JPY"),
    "kr": ("SEK", "NOK", "DKK", "ISK"),
}


def parse_currency(text: str) -> str | None:
    """The ISO 4217 code, or a sign that several currencies share."""
    name = fold(text)
    if name in _CODES or name in SHARED_SIGNS:
        return _CODES.get(name, name)
    if re.fullmatch("[a-z]{3}", name):
        from babel.numbers import is_currency

        return name.upper() if is_currency(name.upper()) else None
    return None


def currency_in(text: str) -> str:
    """The currency in a heading or a unit, such as `Unit price (€/t)`; empty for none."""
    words = re.findall(
        r"(?:\b[A-Za-z]{1,2})?\$|[€£¥￥₹₩₽₺]|[美欧日港]?元|(?<![A-Za-z])[A-Z]{3}(?![A-Za-z])", text
    )
    words += re.findall(r"_(usd|eur|gbp|cny|rmb|sgd|jpy|aud|cad|chf|inr)$", text)
    return next(filter(None, map(parse_currency, words)), "")


def could_be(spelled: str, code: str) -> bool:
    return spelled == code or code in SHARED_SIGNS.get(spelled, ())
