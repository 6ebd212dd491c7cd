"""Prints Markdown tables, as the docs hold them."""


def table(title, headings, rows):
    print(f"\n### {title}\n" if title else "")
    for row in (headings, ["---"] * len(headings), *rows):
        print("|", " | ".join(map(str, row)), "|", flush=True)


def percent(share, places=0, sign=""):
    return f"{100 * share:{sign}.{places}f} %"
