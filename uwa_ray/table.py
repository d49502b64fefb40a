"""Tables of numbers, as spreadsheets and instruments save them."""

import csv
import io
import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from uwa_ray.errors import InputError, blaming, read_text

MOST_BYTES, _MOST_LINES, _LONGEST_LINE = 300_000_000, 12_000_000, 100_000
RANGE_NAMES = r"range|r|dist(ance)?|offset"
HEIGHT_NAMES = r"(\w+_)?depth|elev(ation)?|z|height|bathy(metry)?|altitude|topo\w*"

_SEPARATORS = ("\t", ";", "|", " ", ",")
_PREAMBLE = 1000  # lines in which the header is looked for
_SAMPLE = 1_000_000  # characters in which the decimal mark is looked for
_NUMBER = re.compile(r"[-+−]?(\d+([.,'’ \xa0\u202f]\d{3})*([.,]\d*)?|[.,]\d+)(?<!,)([eE][-+]?\d+)?")
_QUOTED = re.compile(r'(?<![^,;\t\n])"(?:[^"]|"")*+"(?![^,;\t\n])')
_CELL_ERRORS = ("#DIV/0!", "#N/A", "#NAME?", "#NUM!", "#REF!", "#VALUE!")
_GROUPED = r"[-+]?[1-9]\d{0,2}(?:%s\d{3})+"
_UNIT = re.compile(
    r"[kcm]?m|met(er|re)s?|ft|feet|fathoms?|nmi?|m/?s(ec|-1)?|ft/s|d(eci)?b(ar)?s?|psu|ppt|°?[cfk]|"
    r"deg\w*|rad|[km]?hz|[uµn]?s|sec|m?v|-|"
)
_SUMMARY = re.compile(r'(?i)\W*(grand )?(totals?|sum|average|mean)"?:?[\s,;|]')
_MISSING = ["", "na", "n/a", "#n/a", "nan", "null", "none", "-", "--"]
_METRES = {"km": 1000.0, "kilomet": 1000.0, "cm": 0.01, "centimet": 0.01, "mm": 1e-3}
_METRES |= {"millimet": 1e-3, "inch": 0.0254, "ft": 0.3048, "feet": 0.3048, "foot": 0.3048}
_METRES |= {"fathom": 1.8288, "nm": 1852.0}
_HERTZ = {"": 1.0, "hz": 1.0, "khz": 1e3, "mhz": 1e6}


def metres_per(unit: str) -> float:
    return next((size for name, size in _METRES.items() if unit.startswith(name)), 1.0)


def _fields(line: str, separator: str) -> list[str]:
    if separator == " ":  # a unit in brackets belongs to the word before it
        return re.findall(
            r"\S+(?: [(\[][^)\]]*[)\]])?",
            re.sub(r"(?i)(sound|source) (?=speed|vel|level)", r"\1_", line),
        )
    fields = [
        field.strip()
        for field in next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    ]
    while fields and not fields[-1]:
        fields.pop()
    return fields


def _is_data(fields: list[str], separator: str) -> bool:
    words = [field for field in fields if not _NUMBER.fullmatch(field)]
    if separator == " " and any(re.search(r"\d,\S*\d,", word) for word in words):
        return False  # a row of a CSV file, with numbers in a remark
    return len(fields) - len(words) >= 2


def _is_comment(line: str) -> bool:
    return line.lstrip().startswith(("#", "%", ">")) and not line.startswith(_CELL_ERRORS)


def _name_and_unit(label: str) -> tuple[str, str]:
    """`Depth (ft)` and `depth_ft` are both ("depth", "ft")."""
    label = label.lower().strip(" #%\"'")
    if bracketed := re.match(r"(.*?)[(\[](.*?)[)\]]", label):
        name, unit = bracketed[1], bracketed[2].strip()
    elif (
        ending := re.match(r"(.+?)[ _/,-]+((?:m|ft)[/_]s|[^ _/,-]+)$", label)
    ) and _UNIT.fullmatch(ending[2].replace("_", "/")):
        name, unit = ending[1], ending[2].replace("_", "/")
    else:
        name, unit = label, ""
    return re.sub(r"[\W_]+", "_", name).strip("_"), unit


@dataclass(frozen=True)
class Table:
    """Rows are indexed by their line in the file. Without a header, the names are empty."""

    file: str
    frame: pd.DataFrame
    names: list[str]
    units: list[str]
    decimal: str | None
    """The decimal mark, if some cell shows it."""
    labels: list[str]
    """The header's cells as they were written."""

    @property
    def has_header(self) -> bool:
        return any(self.names)

    def find(self, usual: str, chosen: str | None = None) -> int | None:
        """The first column whose name matches the pattern `usual`, or the one that a user chose."""
        if chosen and (name := _name_and_unit(chosen)[0]) not in self.names:
            raise InputError(f"{self.file} has no column {chosen!r}. {self.describe()}")
        pattern = re.escape(name) if chosen else usual
        return next((i for i, each in enumerate(self.names) if re.fullmatch(pattern, each)), None)

    def require(self, usual: str, name: str) -> int:
        if (column := self.find(usual)) is None:
            raise InputError(f"{self.file} has no column `{name}`. {self.describe()}")
        return column

    def describe(self) -> str:
        return (
            f"Its columns are {', '.join(self.names)}"
            if self.has_header
            else f"It has {len(self.names)} columns and no header"
        )

    def numbers(self, column: int) -> NDArray[np.float64]:
        """NaN where a cell is empty."""
        cells = self.frame[column]
        if not pd.api.types.is_numeric_dtype(cells):
            text = (
                cells.fillna("")
                .astype(str)
                .str.replace(r"[ '’\xa0\u202f]", "", regex=True)
                .str.replace("−", "-")
            )
            mark = "," if self.decimal != "," else r"\."
            grouped = text.str.fullmatch(_GROUPED % mark + r"([.,]\d*)?")
            if self.decimal is None and grouped.any():
                line = grouped.idxmax()
                raise InputError(
                    f"{self.file}, line {line}: the comma in {cells[line]!r} may mark decimals or "
                    "thousands. Save the numbers with a decimal point alone"
                )
            text = text.mask(grouped, text.str.replace(mark, "", regex=True)).str.replace(",", ".")
            values = pd.to_numeric(text, errors="coerce")
            if (wrong := values.isna() & ~text.str.lower().isin(_MISSING)).any():
                line = wrong.idxmax()
                raise InputError(
                    f"{self.file}, line {line}: {str(cells[line])[:30]!r} is not a number"
                )
            cells = values
        if np.isinf(cells).any():
            raise InputError(f"{self.file}, line {np.isinf(cells).idxmax()}: a number is infinite")
        return cells.to_numpy(float, copy=True)

    def filled(self, column: int) -> NDArray[np.float64]:
        """Numbers, of which none may be missing."""
        if (empty := np.isnan(values := self.numbers(column))).any():
            name = self.names[column] or f"column {column + 1}"
            raise InputError(f"{self.file}, line {self.line(empty.argmax())}: `{name}` is empty")
        return values

    def line(self, row: int | np.integer) -> int:
        return int(self.frame.index[row])

    def _unknown_unit(self, column: int, known: str) -> InputError:
        name, unit = self.names[column], self.units[column]
        return InputError(f"{self.file}: `{name}` is in {unit!r}. Give it in {known}")

    def metres_per(self, column: int) -> float:
        """Of a column of lengths, by the unit in its header."""
        size = metres_per(unit := self.units[column])
        if size == 1 and not re.fullmatch(r"m?|met(er|re)s?", unit):
            raise self._unknown_unit(column, "m, cm, mm, km, inches or feet")
        return size

    def hertz_per(self, column: int) -> float:
        if self.units[column] not in _HERTZ:
            raise self._unknown_unit(column, "Hz, kHz or MHz")
        return _HERTZ[self.units[column]]

    def degrees_per(self, column: int) -> float:
        return float(np.degrees(1)) if self.units[column].startswith("rad") else 1.0


def _decimal_mark(rows: str, separator: str) -> str | None:
    """The mark that some number uses in a way that no separator of thousands could be."""
    cells = (cell.strip('" \t') for cell in re.findall(rf'"[^"]*"|[^"{separator}\t\n]+', rows))
    text = " ".join(filter(_NUMBER.fullmatch, cells))
    for mark, other in ((",", r"\."), (r"\.", ",")):
        clear = rf"\d+{mark}(\d\d?|\d{{4,}})|(0|\d{{4,}}|\d+({other}\d{{3}})+){mark}\d+"
        if re.search(rf"(?<![\d.,:/])({clear})(?![\d.,:/])", text):
            return mark[-1]
    return None


def _is_spoilt(line: str, separator: str, width: int) -> bool:
    """Whether a line over the numbers is a row of them with an empty or a wrong cell."""
    fields = _fields(line, separator)
    numeric = [bool(_NUMBER.fullmatch(field)) for field in fields]
    if _is_comment(line) or not any(numeric) or len(fields) > width:
        return False
    return numeric[0] or (separator != " " and len(fields) > 1)


def _layout(lines: list[str]) -> tuple[str, int, int]:
    """The separator, the index of the first row of numbers, and its number of fields."""
    head = [
        (i, line)
        for i, line in enumerate(lines[:_PREAMBLE])
        if not _is_comment(line) and not line.lstrip().startswith("//")
    ]
    found = {
        separator: [
            (i, len(fields))
            for i, line in head
            if _is_data(fields := _fields(line, separator), separator)
        ]
        for separator in _SEPARATORS
    }
    most = max(map(len, found.values()))
    if not most:
        raise InputError(
            "there are no rows of numbers. Expected a table in UTF-8 text, such as a CSV file, "
            "with two or more columns of numbers"
        )
    separator = next(each for each, rows in found.items() if len(rows) > 0.8 * most)
    width = Counter(width for _, width in reversed(found[separator])).most_common(1)[0][0]
    first = next(i for i, count in found[separator] if count >= width)
    usual = next(i for i, count in found[separator] if count == width)
    above = _fields(lines[usual - 1], separator)
    if usual > first and len(above) == width and not any(map(_NUMBER.fullmatch, above)):
        first = usual  # the wider rows over this header are an instrument's settings
    while first > 0 and _is_spoilt(lines[first - 1], separator, width):
        first -= 1
    return separator, first, max(count for i, count in found[separator] if i >= first)


def _header(lines: list[str], separator: str, width: int) -> tuple[list[str], ...]:
    """Labels, names and units, from the lines above the numbers."""
    units: list[str] = []
    for fields in [
        fields for line in reversed(lines) if (fields := _fields(line.lstrip("#% "), separator))
    ][:2]:
        bare = [field.lower().strip("()[] ") for field in fields]
        if not units and all(map(_UNIT.fullmatch, bare)):
            units = [unit.strip("-") for unit in bare]
        elif len(fields) == width or (len(fields) > width and separator != " "):
            names, own = zip(*map(_name_and_unit, fields), strict=True)
            below = units + [""] * len(fields)
            labels = [
                f"{label} ({below[i]})" if below[i] and not own[i] else label
                for i, label in enumerate(fields)
            ]
            return labels, list(names), [unit or below[i] for i, unit in enumerate(own)]
    return [""] * width, [""] * width, [""] * width


def _lines(text: str) -> list[str]:
    """One for each row: a line break within a quoted cell becomes a space."""
    if text.count("\n") > _MOST_LINES:
        raise InputError(f"it has over the limit of {_MOST_LINES:,} lines")
    lines = text.split("\n")
    if max(map(len, lines)) > _LONGEST_LINE:
        raise InputError(f"a line is over the limit of {_LONGEST_LINE:,} characters")
    if '"' in text and any(line.count('"') % 2 for line in lines):
        return _QUOTED.sub(lambda cell: cell[0].replace("\n", " "), text).split("\n")
    return lines


def read_table(path: Path, numeric: str = ".*") -> Table:
    """A column whose name does not match the pattern `numeric` keeps its text, such as 007."""
    with blaming(path.name):
        lines = _lines(read_text(path, MOST_BYTES).replace("\0", "\ufffd"))
        separator, first, width = _layout(lines)
        labels, names, units = _header(lines[:first], separator, width)
        above = set(lines[:first])  # a header may be repeated, before each cast or page
        kept = [
            i
            for i in range(first, len(lines))
            if lines[i].strip(' \t;,|"\x1a') and not _is_comment(lines[i]) and lines[i] not in above
        ]
        while len(kept) > 1 and _SUMMARY.match(lines[kept[-1]]):
            kept.pop()
        body = "\n".join(lines[i].rstrip(f" {separator}") for i in kept)
        commas = '"' in body if separator == "," else "," in body
        decimal = _decimal_mark(body[:_SAMPLE], separator) if commas else "."
        text = {i: str for i, name in enumerate(names) if not re.fullmatch(numeric, name)}
        try:
            frame = pd.read_csv(
                io.StringIO(body),
                sep=r"\s+" if separator == " " else separator,
                names=range(len(names)),
                decimal=decimal or ".",
                dtype=text,
                na_filter=not text,
                skipinitialspace=True,
                low_memory=False,
            ).set_axis(np.array(kept) + 1)
        except ValueError:
            raise InputError(
                f"its rows do not all have the same {len(names)} columns, or a quote is not closed"
            ) from None
    return Table(path.name, frame, names, units, decimal, labels)
