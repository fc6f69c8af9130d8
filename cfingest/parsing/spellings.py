"""The ways in which periods are written, as regular expressions."""

import re

# In the spellings below, capitals stand for these parts, and `_` for an optional separator.
_PARTS = {
    "Y": r"(?P<year>(?:1[89]|2[01])\d\d)",
    "Z": r"(?P<year>(?:1[89]|2[01])\d\d|\d\d)",
    "M": r"(?P<month>\d\d?)",
    "N": r"(?P<name>[^\x00-`{-\x7f]{2,}\.?)",  # one word of any script
    "W": r"(?P<name>\D{2,})",  # any words
    "X": r"(?P<name>.+?)",  # any name of a month or a quarter, which may hold a digit
    "D": r"(?P<day>\d\d?)(?:st|nd|rd|th|er)?",
    "Q": r"(?P<quarter>[1-4一二三四]|first|second|third|fourth)",
    "A": r"(?: ?[年년])",
    "_": r"[-/._,: ]{0,3}",
    "S": r"[-/._ ] ?",
}


def _compile(*spellings: str, around: str = "{}") -> list[re.Pattern[str]]:
    expanded = (re.sub("[YZMNWXDQAS_]", lambda part: _PARTS[part[0]], spelling) for spelling in spellings)
    return [re.compile(around.format(spelling)) for spelling in expanded]


# The most specific first. Titles are searched for these; a cell may also use the terser ones below.
_SPELLINGS = (
    r"YA ?M ?月份? ?(?P<third>[上中下])旬",
    r"YA ?M ?[月월] ?D ?[日号일]",
    r"YSMSD\.?",
    r"(?P<first>\d\d?)[-/.] ?(?P<second>\d\d?)[-/.] ?Y",
    r"D(?: de |_)N(?: de |_)Y",
    r"N_D[, ]+Y",
    r"YA?_第?Q ?季度?",
    r"Y_(?:q|qtr|quarter|t)_0?Q",
    r"Y[- ]Qq",
    r"(?:q|qtr|quarter|t) ?Q_Y",
    r"Q(?:st|nd|rd|th)?\.? ?(?:q|qtr|quarter|quartal)_Y",
    r"YA?_M ?[月월]份?",
    r"N(?: de |_)Y",
    r"YA?_N",
    r"Y_mM",
    r"YSM",
    r"M[-/.]Y",
    r"Y(?P<month>\d\d)(?P<day>\d\d)",
    r"Y(?P<month>\d\d)(?:mm)?",
)
IN_CELL = _compile(
    r"Y[. ]+Q/4",
    *_SPELLINGS,
    r"YA? ?1[-—–~至]M ?月",  # a year-to-date figure belongs to its last month
    r"(?P<first>\d\d?)[-/.](?P<second>\d\d?)[-/.]Z",
    r"D_W_Y",
    r"DSWSZ",
    r"YSNSD",
    r"Y D N",
    r"W[-/' ]{0,2}Z",
    r"[qt]Q[-/' ]{1,2}Z",
    r"Q[qt][-/' ]?Z",
    r"Y0Qss",
    r"Y(?:A度?|_m13|yy|jj00|\.)?",
    r"YA ?M",
    r"Y(?:mmM|kw0Q)",
    r"(?:inde?x|mo)MY",
    r"YA?(?!\d)_X",
    r"X(?: de |_)(?<!\d)Y",
)
IN_TITLE = _compile(
    r"Y ?年.{0,8}?M ?月?[-—–~至、]\d\d? ?月",  # an issue for two months is dated by the first
    *_SPELLINGS,
    r"Y ?年.{0,8}?\(M ?月份?\)",
    r"Y(?! ?=| ?年?.{0,6}[期基])",
    around=r"(?<!\d)(?:(?<![a-z])|(?=\d)){}(?!\d)(?:(?![a-z])|(?<=\d))",
)
NUMBERED_PART = _compile(
    r"(?:m|thang)M",
    r"M(?:月份?|월)",
    r"(?:q|qtr|quarter|quy)0?Q",
    r"第?Q(?:st|nd|rd|th)?(?:q|qtr|quarter|季度?|trim)",
    r"(?P<quarter>i{1,3}|iv)(?:trim|trimestre|q|quartal)",
)
TIME_OF_DAY = re.compile(
    r"(?:t|,? | at )(\d\d?:\d\d(?::\d\d(?:\.\d+)?)? ?(?:[ap]m|z|utc|gmt|[+-]\d\d(?::?\d\d)?)?)$"
)
