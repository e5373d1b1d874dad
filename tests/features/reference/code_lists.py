"""The code lists, read straight from the seeds."""

import csv
import re
from dataclasses import dataclass, field

from mhmodels.bundled import DBT_PROJECT


def seed(name):
    with (DBT_PROJECT / "seeds" / f"{name}.csv").open(newline="") as file:
        return list(csv.DictReader(file))


@dataclass(frozen=True)
class CodeLists:
    crisis_kinds: list = field(default_factory=lambda: seed("crisis_kinds"))
    wards: list = field(default_factory=lambda: seed("wards"))
    honos_factors: list = field(default_factory=lambda: seed("honos_factors"))
    diagnosis_groups: list = field(default_factory=lambda: seed("diagnosis_groups"))

    def is_crisis_kind(self, kind):
        return all(line["is_crisis"] == "true" for line in self.crisis_kinds if line["kind"] == kind)

    def is_crisis_ward(self, ward):
        return all(line["is_crisis"] == "true" for line in self.wards if line["ward"] == ward)

    def severity(self, kind):
        return next((int(line["severity"]) for line in self.crisis_kinds if line["kind"] == kind), None)

    def items(self, factor):
        return [f"honos_{line['item']}" for line in self.honos_factors if line["factor"] == factor]

    def groups(self, system, cell):
        codes = re.findall(r"\w+", (cell or "").replace(".", "").upper())
        return {
            line["diagnosis_group"]
            for line in self.diagnosis_groups
            for code in codes + [_means(code) for code in codes if _is_intentional(code)]
            if line["system"] == (system or "icd10")
            and line["first_code"] <= code[: len(line["first_code"])] <= line["last_code"]
        }


def _is_intentional(code):
    """ICD-10-CM gives a poisoning's or an asphyxiation's intent as its last digit, where 2 is self-harm."""
    has_intent = len(code) >= 6 and ("T36" <= code[:3] <= "T65" or code[:3] == "T71")
    return code.startswith("T1491") or (has_intent and code[:6].rstrip("X")[-1] == "2")


def _means(code):
    """Drugs, other poisons, or anything else."""
    return "X64" if "T36" <= code[:3] <= "T50" else "X69" if "T51" <= code[:3] <= "T65" else "X84"
