"""The messages of failed checks: what changed, by how much, and what to do."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import date
from shlex import quote

from mhmodels.features.checks.measurement import Measurement

INVALID_ROWS = "invalid_rows"  # breaks the definition of a scored week, so it cannot be waived
ADVICE = {
    "source_stale": "The latest extract had no file for it. Load one that does.",
    "source_stopped": "The feed may have stopped. Take the extract again, or load it with its true --as-of.",
    "week_missing": "Part of the extract may be missing. Check the date filter of its query, and load it again.",
    "volume_jumped": "Rows may have been imported or joined twice. Check the query, and load it again.",
    "rows_doubled": "The same rows came under new ids. Check the query's joins and keys, and reload the whole table.",
    "column_empty": "The column may have moved or been renamed. See the load report, and load it again.",
    "codes_changed": "A code may have been renamed or retired. See the load report's rejects, and load it again.",
    "team_missing": "Its rows may be missing. If it was renamed or merged, name its successor in the teams file.",
    "cohort_jumped": "Patients, crises or discharges may be missing or doubled. Compare the last two load reports.",
    "features_shifted": "Compare the table with the last extract's. If the change is real, run `mhmodels train`.",
}


def describe(out_of_range: Iterable[Measurement]) -> dict[str, str]:
    """One finding for each check and subject, under the name that waives it."""
    grouped = defaultdict(list)
    for measured in out_of_range:
        grouped[measured.check_name, measured.subject].append(measured)
    findings = {}
    for (check, subject), faults in sorted(grouped.items()):
        more = f"; and {len(faults) - 3} more in ops.profiles" if len(faults) > 3 else ""
        findings[f"{check}:{subject}"] = f"{'; '.join(map(_change, faults[:3]))}{more}. {ADVICE[check]}"
    return findings


def _change(measured: Measurement) -> str:
    def number(amount: float) -> str:
        return f"{amount:,.0f}" if abs(amount) >= 10 else f"{amount:.2g}"

    usual = measured.expected or 0
    by = f" ({measured.observed / usual - 1:+.0%})" if usual else ""
    return f"{measured.measure}: {number(measured.observed)}, where about {number(usual)} was expected{by}"


@dataclass(frozen=True)
class CheckResult:
    week: date
    findings: Mapping[str, str]
    waivers: Mapping[str, str]
    record_faults: Mapping[str, int]

    @property
    def failed(self) -> list[str]:
        return [name for name in self.findings if name not in self.waivers]

    @property
    def waived(self) -> list[str]:
        return [f"{name}: {self.waivers[name]}" for name in self.findings if name in self.waivers]

    def __str__(self) -> str:
        lines = [f"The checks for week {self.week} {'failed' if self.failed else 'passed'}."]
        lines += [f"  {name}: {self.findings[name]}" for name in self.failed]
        if waivable := [name for name in self.failed if name != INVALID_ROWS]:
            waive = " ".join(f"--waive {quote(name)}" for name in waivable)
            lines.append("A better extract mends this week if it has the same --as-of, or is loaded with --restate.")
            lines.append(f"If the data is right: mhmodels check --week {self.week} {waive} --reason TEXT")
        lines += [f"  Waived {waiver}" for waiver in self.waived]
        if self.record_faults:
            counts = ", ".join(f"{count:,} {fault}" for fault, count in self.record_faults.items())
            lines.append(f"Records to fix, listed in ops.record_faults: {counts}. They stop nothing.")
        return "\n".join(lines)
