import time
from argparse import ArgumentParser
from datetime import date
from pathlib import Path
from typing import Any

from django.conf import settings
from django.template.loader import render_to_string

from predictor import papers
from predictor.management.options import Base, styles


class Command(Base):
    help = "Run the four papers' experiments without leakage, write an HTML report, and print its main table."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("paper", nargs="?", choices=papers.NAMES, type=_paper, help="default: all four")
        parser.add_argument(
            "--quick", action="store_true", help="samples, two folds and few epochs: a check that it runs"
        )
        parser.add_argument("--out", type=Path, metavar="FILE", default=Path("reproduction.html"))

    def handle(self, *args: Any, **options: Any) -> None:
        out, start = options["out"], time.monotonic()
        self.check_writable(out)

        def elapsed() -> str:
            return "{}:{:02}".format(*divmod(round(time.monotonic() - start), 60))

        from predictor.papers.reproduction import reproduce
        from predictor.papers.sources import Sources

        names = [options["paper"]] if options["paper"] else papers.NAMES
        sources = Sources(settings.DATASETS, options["quick"])
        table, sections = reproduce(names, sources, lambda news: self.note(f"{elapsed()} {news}"))
        context = {"table": table, "sections": sections, "quick": options["quick"], "day": date.today()}
        page = render_to_string("report/report.html", context | {"styles": styles("report.css")})
        out.write_text(page, "utf-8")
        self.stdout.write(table.markdown)
        self.note(
            f"{elapsed()} Wrote {out}." + " A quick run's figures are not the methods' real ones." * sources.quick
        )


def _paper(name: str) -> str:
    return name.lower().replace("_", "-").removesuffix("-and-severity")
