"""The text of one cell: tidying it, comparing it, and saying what is wrong with it."""

import re
import unicodedata
from typing import Literal

Setting = Literal["decimal", "day_first", "missing", "era", "fiscal_year_start", "utc_offset"]
_REMEDIES: dict[Setting, str] = {
    "decimal": 'set decimal = "." or decimal = ","',
    "day_first": "set day_first = true or false",
    "missing": "correct it, or list it in the setting `missing`",
    "fiscal_year_start": "set fiscal_year_start to its first month, such as 4 for April",
    "era": 'set era = "buddhist", "roc" or "reiwa"',
    "utc_offset": "set utc_offset = 0, or to the publisher's hours ahead of UTC",
}

_PLAIN = re.compile(r"[\w.-]*", re.ASCII)
FIGURES = re.compile(r"[0-9.,/-]*")  # all there is to most dates and numbers: no mark, and no name of a month
_INVISIBLE = re.compile("\x1b\\[[0-9;]*m|[\x00-\x08\x0e-\x1f\x7f\xad\u200b\u200e\u200f\u2060\ufeff]")
_BLANK_IN_CHINESE = re.compile(r"(?<=[\u4e00-\u9fff]) (?=[\u4e00-\u9fff])")
_FOOTNOTE = re.compile(r"(?:\s*(?:[\[(]notes? ?\d[\d, ]*[\])]|\[\d{1,2}\]|\[[pre]\]|[*†‡]))+$", re.I)
_PROVISIONAL = re.compile(
    r"(?:[\[(] ?(?:p|e|prov\.?|provisional|prelim\.?|preliminary|est\.?) ?[\])]"
    r"|(?<=[\d ])[bd]?(?:p|ep?)u?\)?$|^p ?(?=\d)| /p\d$|初步|暂定)",
    re.I,
)
_MARK = re.compile(
    r"(?:\s*(?:[*†‡#]|(?<=[\d ])(?:[bd]?(?:p|ep?)u?|[rbu])\)?$|(?<= )(?:[\da-z]\)|/[a-z]\d)|[\[(]"
    r"(?:[a-z]{1,2}|\d{1,2}|notes? ?\d[\d, ]*|prov\w*\.?|prelim\w*\.?|revised|est\.?|初步|暂定)[\])]))+$",
    re.I,
)
_LEADING_MARK = re.compile(r"^(?:'|\*+ ?|\([pre]\) ?|[pr] (?=\d))+", re.I)
_DIGIT = re.compile(r"(?![0-9])\d")  # of another script
_LOOKALIKES = str.maketrans("фø∅⌀ϕ", "φφφφφ")  # the sign of a diameter, as keyboards allow
_SUPERSCRIPT = re.compile("(?<![mM])[⁰¹²³⁴-⁹⁽⁾①-⑳]+")

LONGEST_VALUE = 80  # characters; a longer cell is prose, not a number or a period


class CellError(ValueError):
    """The cell at `index` of a column cannot be read.

    `setting` is the one that would settle it, if any. The message words that remedy for a source; a caller
    with other options words its own from `problem` and `setting`.
    """

    def __init__(self, index: int, problem: str, setting: Setting | None = None) -> None:
        self.remedy = _REMEDIES[setting] if setting else ""
        super().__init__(f"{problem}; {self.remedy}" if setting else problem)
        self.index, self.problem, self.setting = index, problem, setting


def tidy(text: str) -> str:
    """A label as it is shown: single blanks, no invisible characters, no footnote mark at its end."""
    if _PLAIN.fullmatch(text):
        return text
    text = " ".join(_INVISIBLE.sub("", unicodedata.normalize("NFC", text)).split())
    head, tail = text[:-LONGEST_VALUE], text[-LONGEST_VALUE:]
    return _BLANK_IN_CHINESE.sub("", text if text.startswith("*") else head + _FOOTNOTE.sub("", tail) or text)


def fold(text: str) -> str:
    """What two spellings of one label share, whatever their case, blanks, widths and diameter signs."""
    text = unicodedata.normalize("NFKC", tidy(text)).casefold().rstrip(".").translate(_LOOKALIKES)
    return re.sub(r"(?<!\d) | (?!\d)", "", text) if " " in text else text


def strip_marks(text: str) -> tuple[str, bool]:
    """A number or period without its footnote marks, and whether one of them says it is provisional."""
    if FIGURES.fullmatch(text):
        return text, False
    text = unicodedata.normalize("NFKC", _SUPERSCRIPT.sub("", _INVISIBLE.sub("", text)))
    if not text.isascii():
        text = _DIGIT.sub(lambda digit: str(int(digit[0])), text).replace("٫", ".").replace("٬", ",")
    text = " ".join(text.split())
    if len(text) > LONGEST_VALUE:
        return text, False
    return _LEADING_MARK.sub("", _MARK.sub("", text)).strip(), bool(_PROVISIONAL.search(text))


def quote(text: str) -> str:
    """A cell for a one-line message."""
    text = " ".join(text.split())
    return repr(text if len(text) <= 60 else text[:57] + "...")
