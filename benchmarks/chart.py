"""A bar chart as SVG, legible on a light or a dark page."""

from html import escape

_ROW, _LABELS, _BARS = 34, 120, 420


def bars(title: str, values: dict[str, float]) -> str:
    """The first bar stands out."""
    height, most = _ROW * (len(values) + 1), max(values.values())
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{_LABELS + _BARS + 60}" height="{height}" role="img"'
        ' font-family="system-ui, sans-serif" font-size="14" fill="#768390">',
        f'<title>{escape(title)}</title><text x="{_LABELS}" y="20" font-weight="600">{escape(title)}</text>',
    ]
    for row, (name, value) in enumerate(values.items(), 1):
        top, width, colour = row * _ROW, round(_BARS * value / most), "#2f81f7" if row == 1 else "#9aa5b1"
        lines += [
            f'<text x="{_LABELS - 10}" y="{top + 17}" text-anchor="end">{escape(name)}</text>',
            f'<rect x="{_LABELS}" y="{top}" width="{width}" height="24" rx="3" fill="{colour}"/>',
            f'<text x="{_LABELS + width + 8}" y="{top + 17}">{value:.0f}</text>',
        ]
    return "\n".join([*lines, "</svg>\n"])
