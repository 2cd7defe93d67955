"""Draws the jobs' times as an SVG bar chart."""

from html import escape

COLOURS = {
    "hivefs": "#d9730d",
    "DuckDB": "#4c78a8",
    "DuckDB CLI": "#9ecae9",
    "Polars": "#72b7b2",
    "ClickHouse": "#9d9d9d",
}
LEFT, WIDTH, BAR, GAP, TOP = 130, 560, 13, 12, 44


def text(x: float, y: float, words: str, anchor: str = "start") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}">{escape(words)}</text>'


def bar(x: float, y: float, width: float, engine: str) -> str:
    return f'<rect x="{x:.0f}" y="{y:.0f}" width="{width:.1f}" height="{BAR - 2}" fill="{COLOURS[engine]}"/>'


def draw(seconds: dict[str, dict[str, float]]) -> str:
    """Takes each job's seconds on each engine. A job's bars are scaled to its slowest engine."""
    shapes = [text(LEFT - 10, 24, "seconds", "end")]
    for index, engine in enumerate(next(iter(seconds.values()))):
        shapes += [bar(LEFT + index * 110, 14, BAR, engine), text(LEFT + index * 110 + BAR + 5, 24, engine)]
    y = TOP
    for job, times in seconds.items():
        shapes.append(text(LEFT - 10, y + len(times) * BAR / 2 + 3, job, "end"))
        for engine, taken in times.items():
            width = WIDTH * taken / max(times.values())
            shapes += [bar(LEFT, y, width, engine), text(LEFT + width + 5, y + BAR - 3, f"{taken:.2f}")]
            y += BAR
        y += GAP
    size = f'width="{LEFT + WIDTH + 50}" height="{y}"'
    head = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12">'
    return "\n".join([head, f'<rect {size} fill="white"/>', *shapes, "</svg>\n"])
