"""The README's chart: the three main jobs as bars of time."""

from xml.sax.saxutils import escape

from ..targets import show_seconds
from .results import Entry, Result, Results

CASES = ["split/rows", "merge/small-warm", "compressed/gzip"]
WIDTH, MARGIN, BARS_LEFT, BARS_WIDTH, ROW_HEIGHT, BAR_HEIGHT = 760, 20, 150, 500, 24, 16
STYLE = (
    "text{font:13px system-ui,sans-serif;fill:#1f2328}.ours,.title{font-weight:600}.title{font-size:15px}"
    ".note{font-size:12px;fill:#59636e}rect.ours{fill:#0969da}rect.peer{fill:#afb8c1}"
)


def text(x: float, y: float, kind: str, words: str, anchor: str = "start") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" class="{kind}" text-anchor="{anchor}">{escape(words)}</text>'


def bar(entry: Entry, ours: Entry, longest_seconds: float, top: int) -> list[str]:
    kind = "ours" if entry is ours else "peer"
    width = max(2, BARS_WIDTH * entry.seconds / longest_seconds)
    figure = ("over " if entry.remark.startswith("stopped") else "") + show_seconds(entry.seconds)
    label = entry.label + ("*" if entry.remark.startswith("wrong") else "")
    baseline = top + BAR_HEIGHT - 3
    return [
        text(BARS_LEFT - 10, baseline, kind, label, "end"),
        f'<rect x="{BARS_LEFT}" y="{top}" width="{width:.1f}" height="{BAR_HEIGHT}" rx="2" class="{kind}"/>',
        text(BARS_LEFT + width + 8, baseline, kind, figure),
    ]


def shown_entries(result: Result) -> list[Entry]:
    ran = [entry for entry in result.entries if not entry.remark.startswith("failed")]
    return sorted((entry for entry in ran if not entry.label.startswith("probe")), key=lambda e: e.seconds)


def draw(results: Results) -> str:
    """Returns "" while none of its cases has a result."""
    panels = [results[name] for name in CASES if name in results and results[name].worst_ratio > 0]
    if not panels:
        return ""
    marks, top = [], MARGIN
    for result in panels:
        marks.append(text(MARGIN, top + 13, "title", result.title))
        top += ROW_HEIGHT + 4
        entries = shown_entries(result)
        for entry in entries:
            marks += bar(entry, result.entries[0], entries[-1].seconds, top)
            top += ROW_HEIGHT
        top += 16
    machine = ", ".join(panels[0].machine.split(", ")[:2])
    note = f"Shorter is faster; each job has its own scale. {machine}. * Gets records or headers wrong."
    marks.append(text(MARGIN, top + 6, "note", note))
    height = top + 6 + MARGIN
    opening = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" viewBox="0 0 {WIDTH} {height}">',
        "<title>Time taken by cleave and its peers</title>",
        f"<style>{STYLE}</style>",
        f'<rect width="{WIDTH}" height="{height}" rx="6" fill="#fff"/>',
    ]
    return "\n".join([*opening, *marks, "</svg>\n"])
