"""Which of a pack's indexes a user's own prices might follow, going by their titles alone."""

import json
import re
import tomllib
from collections import Counter

from cfingest.batch import Batch

SHOWN = 3
MOST_MATERIALS = 200
PLAIN_WORDS = {"and", "for", "the", "product", "price", "index", "material", "construction", "bulk", "new"}
# Buyers' words for what the indexes' titles call otherwise.
SYNONYMS = {
    "reinforcement": "rebar",
    "reinforcing": "rebar",
    "mesh": "rebar",
    "timber": "lumber wood",
    "aggregate": "gravel",
    "aluminium": "aluminum",
    "paint": "coating",
    "beam": "structural",
    "cable": "copper",
    "pvc": "plastic",
    "rmc": "ready mix concrete",
    "readymix": "ready mix concrete",
    "螺纹": "rebar",
    "钢筋": "rebar",
    "水泥": "cement",
    "混凝": "concrete",
    "玻璃": "glass",
    "线材": "wire rod",
}


def suggest_follows(batch: Batch, pack: str) -> str:
    """Settings, as comments for the user to check. Empty if no title has a word in common."""
    titles = {
        name: own["title"] for name, own in tomllib.loads(pack).get("series", {}).items() if "title" in own
    }
    words = {name: _words(title) for name, title in titles.items()}
    uses = Counter(word for own in words.values() for word in own)
    materials = {info.material or name: info.title or "" for name, info in batch.series.items()}
    blocks = []
    for material, title in list(materials.items())[:MOST_MATERIALS]:
        own = _words(f"{material} {title.partition(' | ')[0]}")
        # A rare word says more than a common one, and a short title that has it fits better than a long one.
        scores = {
            name: sum(uses[word] ** -0.5 for word in own & theirs) - len(theirs) / 1000
            for name, theirs in words.items()
            if own & theirs
        }
        if likely := sorted(scores, key=lambda name: -scores[name])[:SHOWN]:
            others = "".join(f"; or {name}: {titles[name]}" for name in likely[1:])
            key = json.dumps(material, ensure_ascii=False)
            blocks.append(f'# [series.{key}]\n# follows = "{likely[0]}"   # {titles[likely[0]]}{others}\n')
    advice = "# Indexes that your prices might follow, by their names alone. Check each, then remove its #.\n"
    return "\n".join(["", advice, *blocks]) if blocks else ""


def _words(text: str) -> set[str]:
    """Chinese is written without spaces, so each pair of characters counts as a word."""
    text = text.casefold()
    found = {word.removesuffix("s") for word in re.findall(r"[a-z]{3,}", text)}
    found |= set(re.findall(r"(?=([\u4e00-\u9fff]{2}))", text))
    return (found | {other for word in found for other in SYNONYMS.get(word, "").split()}) - PLAIN_WORDS
