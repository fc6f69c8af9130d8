"""A minimal PDF writer, to make price bulletins for timing and for tests."""

from collections.abc import Sequence

Cell = str | None  # None carries on the cell above
_FONT = (
    "<</Type/Font/Subtype/Type0/BaseFont/STSong-Light/Encoding/UniGB-UCS2-H/DescendantFonts[<</Type/Font"
    "/Subtype/CIDFontType0/BaseFont/STSong-Light/CIDSystemInfo<</Registry(Adobe)/Ordering(GB1)/Supplement 4>>"
    "/W[1 95 500]/FontDescriptor<</Type/FontDescriptor/FontName/STSong-Light/Flags 6/Ascent 880/Descent -120"
    "/FontBBox[0 -120 1000 880]/ItalicAngle 0/CapHeight 880/StemV 90>>>>]>>"
)


def draw_text(text: str, x: float, y: float, slant: float = 0) -> str:
    return f"BT /F 7 Tf 1 {slant} {-slant} 1 {x} {y} Tm <{text.encode('utf-16-be').hex()}> Tj ET\n"


def draw_table(
    rows: Sequence[Sequence[Cell]], left: float = 20, width: float = 90, *, is_ruled: bool = True
) -> str:
    drawn, top = [], 790.0
    for row in rows:
        height = 4 + 9 * max(len((cell or " ").splitlines()) for cell in row)
        for column, cell in enumerate(row):
            x = left + column * width
            drawn += [
                draw_text(line, x + 2, top - 9 * i) for i, line in enumerate((cell or "").splitlines(), 1)
            ]
            if is_ruled:
                drawn += [f"{edge} {top} m {edge} {top - height} l S\n" for edge in (x, x + width)]
                drawn += [f"{x} {top} m {x + width} {top} l S\n"] * (cell is not None)
        top -= height
    return "".join(drawn) + f"{left} {top} m {left + len(rows[0]) * width} {top} l S\n" * is_ruled


def write_pdf(pages: Sequence[str]) -> bytes:
    """Each page is what `draw_text` and `draw_table` returned, joined."""
    kids = " ".join(f"{4 + 2 * index} 0 R" for index in range(len(pages)))
    objects = ["<</Type/Catalog/Pages 2 0 R>>", f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}>>", _FONT]
    for page in pages:
        objects += [
            "<</Type/Page/Parent 2 0 R/MediaBox[0 0 595 842]/Resources<</Font<</F 3 0 R>>>>"
            f"/Contents {len(objects) + 2} 0 R>>",
            f"<</Length {len(page)}>>\nstream\n{page}\nendstream",
        ]
    body, index = "%PDF-1.4\n", f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"
    for number, content in enumerate(objects, 1):
        index += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{content}\nendobj\n"
    trailer = f"trailer\n<</Size {len(objects) + 1}/Root 1 0 R>>\nstartxref\n{len(body)}\n%%EOF\n"
    return (body + index + trailer).encode("ascii")
