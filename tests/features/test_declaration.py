import math
import re
from collections import Counter
from pathlib import Path

import pytest

from mhmodels.features import catalogue
from mhmodels.features.catalogue import features
from mhmodels.features.declaration import sources
from mhmodels.features.generate import generated_files
from tests.features.extracts import DATES
from tests.features.reference.code_lists import CodeLists, seed

ROOT = Path(__file__).parents[2]


def test_the_generated_files_are_not_stale():
    files = generated_files()
    on_disk = {str(path.relative_to(ROOT)) for path in ROOT.glob("dbt_project/m*/**/generated/*")}
    assert on_disk - set(files) == set(), "run `make generate`"
    stale = [path for path, text in files.items() if not (ROOT / path).exists() or (ROOT / path).read_text() != text]
    assert stale == [], "run `make generate`"


def test_at_least_450_features_cover_every_source():
    assert len(features()) >= 450
    assert {feature.source.table for feature in features().values()} >= DATES.keys() - {"events"}


def test_no_two_features_share_a_definition_or_a_description():
    for field in "definition", "description":
        uses = Counter(getattr(feature, field) for feature in features().values())
        assert [text for text, count in uses.items() if count > 1] == []


def test_only_the_features_made_from_ethnicity_are_marked_as_such():
    made_from = {name for name, feature in features().items() if "ethnicity" in feature.definition}
    assert made_from == {name for name, feature in features().items() if feature.is_ethnicity} != set()


@pytest.mark.parametrize("names", [["a" * 64], ["a" * (catalogue.MAX_NAME_LENGTH + 1)], ["é"], ["Age"], ["age", "age"]])
def test_a_name_that_postgres_would_cut_or_confuse_is_refused(names):
    with pytest.raises(ValueError, match=names[0]):
        catalogue._check_names(names)


def test_the_seed_has_exactly_the_declared_diagnosis_groups():
    named = {name for feature in features().values() for name in feature.code_lists}
    declared = {name.removeprefix("diagnosis_groups/") for name in named if name.startswith("diagnosis_groups/")}
    assert {line["diagnosis_group"] for line in seed("diagnosis_groups")} == declared


def test_psychotic_is_f20_to_f29_and_icd_9_295_297_and_298():
    lists = CodeLists()

    def psychotic(system, codes):
        return [code for code in codes if "psychotic" in lists.groups(system, code)]

    assert psychotic("icd10", [f"F{number:02}" for number in range(100)]) == [f"F2{digit}" for digit in range(10)]
    assert psychotic("icd9", map(str, range(280, 330))) == ["295", "297", "298"]


def _values(feature):
    is_yes_or_no = feature.kind == "flag" or feature.wording.says is None
    return [0.0, 1.0] if is_yes_or_no else [0.0, 1.0, 3.0]


def test_every_value_reads_as_a_sentence_of_its_own():
    for name, feature in features().items():
        said = [feature.reason(value) for value in [*_values(feature), math.nan]]
        assert len(set(said)) == len(said), (name, said)
        for words in said:
            assert re.fullmatch(r"[A-Z0-9][A-Za-z0-9 ,.:;%'-]+", words), (name, words)
            assert not re.search(r"\b(nan|None|null|true|false)\b|  |\b(\w+) \2\b", words), (name, words)


def test_one_is_singular_and_many_are_plural():
    for name, feature in features().items():
        assert not re.search(r"\b1 (weeks|days|risks|groups|contacts)\b", feature.reason(1.0)), name
        if 3.0 in _values(feature):
            assert re.search(r"\b3(\.0|00%)?", feature.reason(3.0)), name
            assert not re.search(r"\b3 (week|day|broad group|more contact)\b|\b3 risk$", feature.reason(3.0)), name
        if feature.kind == "count":
            assert feature.reason(3.0).removeprefix("3") != feature.reason(1.0).removeprefix("1"), name


def test_every_value_that_occurs_has_words_of_its_own(generated_rows):
    """The fallback, a description and "not recorded", is never needed."""
    unworded = [
        (name, value)
        for name, feature in features().items()
        for value in generated_rows[name].cast(float).fill_null(math.nan).unique()
        if feature.wording.of(value) is None
    ]
    assert unworded == []


@pytest.mark.parametrize(
    ("name", "value", "words"),
    [
        ("contacts_dna_24w", 0, "No missed appointments in the last 24 weeks"),
        ("contacts_dna_24w", 1, "1 missed appointment in the last 24 weeks"),
        ("bed_days_12w", 21, "21 days in hospital in the last 12 weeks"),
        ("weeks_since_referral", 0, "Last referral was in the last 7 days"),
        ("weeks_since_referral", 1, "Last referral was 1 week ago"),
        ("weeks_since_referral", math.nan, "No referral on record"),
        ("contacts_change_4w", -1, "1 fewer contact in the last 4 weeks than in the 4 before"),
        ("contacts_change_4w", 2, "2 more contacts in the last 4 weeks than in the 4 before"),
        ("contacts_dna_share_24w", 1 / 3, "33% of appointments missed in the last 24 weeks"),
        ("crisis_days_per_episode", 1.25, "Crisis episodes have averaged 1.2 days"),
    ],
)
def test_a_reason_in_full(name, value, words):
    assert features()[name].reason(float(value)) == words


def test_every_source_file_declares_something():
    assert {feature.source.name for feature in features().values()} == {source.name for source in sources()}
