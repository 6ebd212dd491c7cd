"""The NHANES files that the models need: which they are, and how to get them."""

import gzip
import io
import re
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from .downloads import DataError, fetch

if TYPE_CHECKING:
    import pandas as pd

PUBLISHER = "https://wwwn.cdc.gov/Nchs/Data/Nhanes/Public"
CYCLES = dict(zip(range(2001, 2017, 2), "BCDEFGHI", strict=True))  # first year: file suffix


# The variables that each topic's file must have, as "NAME/OTHER NAME", and its published row count in each cycle.
# A variable that ends in "?" is missing from some cycles.
# fmt: off
TOPICS = {
    "DEMO": ("RIDSTATR RIDAGEYR RIAGENDR RIDRETH1 RIDRETH3? RIDEXPRG",
        (11039, 10122, 10348, 10149, 10537, 9756, 10175, 9971)),
    "DIQ": ("DIQ010 DIQ050 DIQ070/DID070 DIQ080 DIQ160?",
        (10470, 9645, 9822, 9666, 10109, 9364, 9770, 9575)),
    "BMX": ("BMXHT BMXWT BMXWAIST", (10477, 9643, 9950, 9762, 10253, 9338, 9813, 9544)),
    "WHQ": ("WHD140", (6634, 6213, 6139, 6546, 6889, 6175, 6464, 6327)),
    "MCQ": ("MCQ300C/MCQ250A MCQ160B MCQ160C MCQ160D MCQ160E MCQ160F",
        (10470, 9645, 9822, 9666, 10109, 9364, 9770, 9575)),
    "BPQ": ("BPQ020 BPQ060 BPQ080", (6634, 6213, 6139, 6546, 6889, 6175, 6464, 6327)),
    "RHQ": ("RHQ131/RHD130 RHQ162?", (3865, 3564, 3597, 3484, 3745, 3298, 3618, 3471)),
    "PAQ": ("PAQ650/PAD200 PAQ665/PAD320", (10094, 9278, 9424, 9359, 9771, 9107, 9484, 9255)),
    "SMQ": ("SMQ020 SMQ040", (5411, 5041, 7186, 7145, 7528, 6790, 7168, 7001)),
    "HUQ": ("HUQ010", (11039, 10122, 10348, 10149, 10537, 9756, 10175, 9971)),
    "BPX": ("BPXSY1 BPXSY2 BPXSY3 BPXDI1 BPXDI2 BPXDI3 BPXPLS",
        (10477, 9643, 9950, 9762, 10253, 9338, 9813, 9544)),
    "TCHOL": ("LBXTC", (9262, 8556, 8086, 8132, 8591, 7821, 8291, 8021)),
    "HDL": ("LBDHDD/LBDHDL/LBXHDD", (9262, 8556, 8086, 8132, 8591, 7821, 8291, 8021)),
    "TRIGLY": ("LBDLDL", (4464, 4034, 3352, 3315, 3581, 3239, 3329, 3191)),
    "BIOPRO": ("LBXSTR LBXSATSI LBXSASSI LBXSGTSI LBXSCR/LBDSCR LBXSUA LBXSGL",
        (7445, 6990, 6980, 6917, 7369, 6549, 6979, 6744)),
    "FASTQX": ("PHDSESN", (9929, 9179, 9440, 9307, 9835, 8956, 9422, 9165)),
    "GHB": ("LBXGH", (7445, 6990, 6980, 6917, 7369, 6549, 6979, 6744)),
    "GLU": ("LBXGLU WTSAF2YR", (3666, 3356, 3352, 3315, 3581, 3239, 3329, 3191)),
    "OGTT": ("LBXGLT", (0, 0, 3352, 3315, 3163, 2815, 2909, 2713)),
    "ALB_CR": ("URXUMA URXUCR", (8647, 7982, 8086, 8132, 8591, 7821, 8291, 8608)),
}
# fmt: on
NAMES_BEFORE_2005 = {
    "TCHOL": "L13",
    "HDL": "L13",
    "TRIGLY": "L13AM",
    "BIOPRO": "L40",
    "FASTQX": "PH",
    "GHB": "L10",
    "GLU": "L10AM",
    "ALB_CR": "L16",
}  # fmt: skip


@dataclass(frozen=True)
class SurveyFile:
    name: str
    year: int
    variables: str
    rows: int

    def path(self, folder: Path) -> Path:
        return folder / "nhanes" / f"{self.name}.xpt.gz"

    def parse(self, content: bytes, also: Collection[str] = ()) -> pd.DataFrame:
        """By SEQN, its variables under their usual names, and any of `also` that it has.

        Refuses a file that is not the published one.
        """
        import pandas as pd  # a recalibration need not wait for it

        try:
            table = pd.read_sas(io.BytesIO(content), format="xport", encoding="latin-1")
        except (ValueError, StopIteration) as error:
            raise DataError(f"{self.name} is not a SAS transport file.") from error
        if len(table) != self.rows:
            raise DataError(f"{self.name} has {len(table):,} rows, and the published file has {self.rows:,}.")
        found: dict[str, pd.Series | float] = {name: table[name] for name in also if name in table}
        for variable in ("SEQN", *self.variables.split()):
            names = variable.rstrip("?").split("/")
            name = next((name for name in names if name in table), None)
            if not name and not variable.endswith("?"):
                raise DataError(f"{self.name} has no column {names[0]}.")
            found[names[0]] = table[name] if name else float("nan")
        return pd.DataFrame(found).round(6).set_index("SEQN")  # pandas reads a zero as 5.4e-79

    def checked(self, content: bytes) -> bytes:
        self.parse(content)
        return content

    def read(self, folder: Path, also: Collection[str] = ()) -> pd.DataFrame:
        path = self.path(folder)
        try:
            return self.parse(gzip.decompress(path.read_bytes()), also)
        except FileNotFoundError:
            raise DataError(
                f"{path} is missing. Download NHANES with the `datasets` command, "
                "or set DIABETESAPP_DATASETS to a folder that has it."
            ) from None
        except (OSError, EOFError, DataError) as error:
            raise DataError(f"{path} is damaged: {error} Delete it and run the `datasets` command.") from error


def cycles_in(years: str) -> list[int]:
    """The first years of the cycles in a span such as 2001-2012."""
    match = re.fullmatch(r"(\d{4})\s*[-–]\s*(\d{4})", years.strip())
    first, last = (int(year) for year in match.groups()) if match else (0, 0)
    if first not in CYCLES or last - 1 not in CYCLES or last < first:
        raise DataError(f"“{years}” is not a span of two-year survey cycles within 2001-2016, such as 2001-2012.")
    return list(range(first, last, 2))


def describe(cycles: Sequence[int]) -> str:
    return f"NHANES {cycles[0]}-{cycles[-1] + 1}"


def files_of(year: int) -> list[SurveyFile]:
    early = NAMES_BEFORE_2005 if year < 2005 else {}
    return [
        SurveyFile(f"{early.get(topic, topic)}_{CYCLES[year]}", year, variables, rows)
        for topic, (variables, counts) in TOPICS.items()
        if (rows := counts[list(CYCLES).index(year)])
    ]


def all_files() -> list[SurveyFile]:
    return [file for year in CYCLES for file in files_of(year)]


def download(
    folder: Path, files: Iterable[SurveyFile], on_saved: Callable[[SurveyFile], None], address: str = PUBLISHER
) -> None:
    """Fetch and check each file that is not in `folder`, and record its SHA-256. It can be resumed."""
    for file in files:
        if not (path := file.path(folder)).exists():
            fetch(f"{address.rstrip('/')}/{file.year}/DataFiles/{file.name}.xpt", path, file.checked)
            on_saved(file)
