"""Small, nasty trusts from Hypothesis. A dbt build is slow, so they are drawn first and then built all at once."""

from datetime import date, timedelta

from hypothesis import Phase, given, seed, settings
from hypothesis import strategies as st

from tests.features import categories
from tests.features.extracts import DATES, Record, Row, midnight, renamed
from tests.features.own_data import CODES
from tests.features.reference import code_lists

# These weeks hold a week 53, a leap day, and Mondays on 1 March and 28 February of ordinary years.
WEEKS = [date(2019, 12, 2) + timedelta(weeks=number) for number in range(123)]
CUTOFF = WEEKS[-1] + timedelta(days=2)

_TIMES = st.sampled_from(
    [
        timedelta(days=day, seconds=second)
        for day in (0, 0, 0, 1, 2, 3, 4, 5, 6, 6, 6)
        for second in (0, 0, 43_200, 86_399, 86_399)
    ]
)
_WEEKS_APART = st.sampled_from([*range(-4, 9), *range(-4, 9), -105, -53, -52, -25, -14, -13, -12, 12, 13, 24, 52, 53])
_SECOND, _DAY = timedelta(seconds=1), timedelta(days=1)
_LAGS = [_SECOND, *(days * _DAY for days in (0, 0, 1, 2, 6, 7, 8, 14, 27, 29, 60, 90, 175, 380, -1, -10))]
_LENGTHS = [_SECOND, -_SECOND, *(days * _DAY for days in (0, 0, 1, 2, 5, 6, 7, 8, 13, 14, 20, 45, 100, -1, -9))]


def _maybe(values, blanks=1):
    return st.sampled_from([*values, *[None] * blanks])


def _codes():
    """Both ends of every range, written in several ways, and codes that belong to no group."""
    ranges = code_lists.seed("diagnosis_groups")
    ends = [(line["system"], line[end]) for line in ranges for end in ("first_code", "last_code")]
    dotted = [(None if system == "icd10" else system, f"{code[:3]}.{code[3:]}9".lower()) for system, code in ends]
    strays = [("icd10", "Z91.5"), ("icd9", "V62.84"), ("icd9", "F20"), ("icd10", "295"), (None, "2951"), (None, None)]
    intents = [
        "T42.4X2A",
        "T42.4X1A",
        "T43.221A",
        "T43.222D",
        "T39.92XA",
        "T14.91XA",
        "T14.90XA",
        "T71.162A",
        "T42.2",
        "T54.92XA",
    ]
    others = [(None, code) for code in (*intents, "I10X ,F200 ,X61X", "||F319 ,F603 ||F319")] + [
        ("icd9", "401.9; 295.3")
    ]
    return [{"system": system, "code": code} for system, code in [*ends, *dotted, *others, *strays * 5]]


_CODES = _codes()
_YES_NO = _maybe([True, False])
_ITEMS = [f"honos_{item}" for item in range(1, 13)]
_FACTORS = dict.fromkeys(categories.FACTORS, _maybe([0, 1, 2.5, 7, 12, -0.25], blanks=4))
CELLS = {
    "crisis_events": {"kind": _maybe(categories.CRISIS_KINDS), "severity": _maybe([1, 2, 3], blanks=4)},
    "admissions": {
        "ward": _maybe(categories.WARDS),
        "planned": _maybe([False, False, True]),
        "observation_level": _maybe([1, 2, 3, 4]),
    },
    "contacts": {
        "kind": _maybe(categories.CONTACT_KINDS),
        "attendance": _maybe(categories.ATTENDANCES),
        "planned": _YES_NO,
    },
    "referrals": {
        "source": _maybe(categories.SOURCES),
        "service": _maybe(categories.SERVICES),
        "priority": _maybe(categories.PRIORITIES),
        "discharge_reason": _maybe(categories.DISCHARGE_REASONS),
    },
    "risk_assessments": dict.fromkeys(categories.RISKS, _YES_NO),
    "wellbeing_assessments": _FACTORS | dict.fromkeys(_ITEMS, _maybe([0, 1, 2, 3, 4] * 4 + [9])),
    "legal_statuses": {"status": _maybe(categories.STATUSES)},
    "crisis_plans": {},
    "notes": {"text": st.just("Seen at home.")},
    "events": {"code": st.sampled_from([*CODES]), "value": _maybe([-1.5, 3, 9, 20], blanks=2)},
}
CELLS = {table: st.fixed_dictionaries(cells) for table, cells in CELLS.items()}
CELLS["diagnoses"] = st.sampled_from(_CODES)
_MAX_ROWS = {
    "crisis_events": 9,
    "contacts": 8,
    "diagnoses": 6,
    "admissions": 5,
    "crisis_plans": 2,
    "notes": 2,
    "events": 7,
}
_ENTERED, _END_ENTERED = _maybe(_LAGS, blanks=4), _maybe(_LAGS, blanks=3)
_LENGTH, _STAY = _maybe(_LENGTHS, blanks=8), _maybe(_LENGTHS)
_BIRTHS = _maybe([date(1980, 2, 29), date(2000, 2, 29), date(1975, 3, 1), date(1990, 1, 4), date(1941, 12, 28)])


@st.composite
def _moments(draw, around):
    return midnight(around) + timedelta(weeks=draw(_WEEKS_APART)) + draw(_TIMES)


def _rows(draw, table, around):
    rows = []
    for _ in range(draw(st.integers(0, _MAX_ROWS.get(table, 4)))):
        is_tie = rows and draw(st.integers(0, 4)) == 1
        at = rows[-1].at if is_tie else draw(_moments(around))
        lag = draw(_ENTERED)
        recorded_at = None if lag is None else at + lag
        end = end_recorded_at = None
        if DATES[table][1] and (length := draw(_STAY if table == "admissions" else _LENGTH)) is not None:
            end = at + length
            if recorded_at and (end_lag := draw(_END_ENTERED)) is not None:
                end_recorded_at = max(recorded_at, end + end_lag)
        rows.append(Row(table, at, draw(CELLS[table]), recorded_at, end, end_recorded_at))
    return rows


@st.composite
def _trusts(draw):
    """Up to three records, active in the same weeks. Any may be merged into one before it, which makes chains."""
    around, records = draw(st.sampled_from(WEEKS[20:])), []
    for name in "abc"[: draw(st.sampled_from([1, 1, 1, 2, 3]))]:
        details = {
            "birth_date": draw(_BIRTHS),
            "registered_at": draw(st.none() | _moments(around - timedelta(weeks=13))),
            "died_at": draw(_moments(around + timedelta(weeks=12))) if draw(st.integers(0, 4)) == 1 else None,
            "left_at": draw(_moments(around + timedelta(weeks=6))) if draw(st.integers(0, 4)) == 1 else None,
            "opted_out": draw(_YES_NO),
            "sex": draw(_maybe(categories.SEXES)),
            "ethnicity": draw(_maybe(categories.ETHNICITIES)),
            "marital_status": draw(_maybe(categories.MARITAL_STATUSES)),
            "merged_into": draw(_maybe([record.patient_id for record in records[-1:]] * 3)),
        }
        records.append(Record(name, [row for table in DATES for row in _rows(draw, table, around)], details))
    return records


def draw_one(strategy, seed_value):
    """A search starts with the simplest example and goes on to near copies, so only its second is kept."""
    drawn = []

    @seed(seed_value)
    @settings(max_examples=2, phases=[Phase.generate])
    @given(strategy)
    def keep(example):
        drawn.append(example)

    keep()
    return drawn[-1]


def draw_trusts(count):
    """Lists of records, with ids that no two trusts share."""
    return [renamed(draw_one(_trusts(), number), f"generated/{number:03}") for number in range(count)]


def one_for_each_code():
    """Chance would leave some diagnosis groups empty. Each of these patients is scored in the last two weeks."""
    long_ago, last_week = midnight(WEEKS[0]), midnight(WEEKS[-2])
    crisis = Row("crisis_events", last_week - 8 * _DAY, recorded_at=last_week - _DAY)
    return [
        Record(f"generated/code-{number:03}", [crisis, Row("diagnoses", long_ago, cells, end=last_week)])
        for number, cells in enumerate(_CODES)
    ]
