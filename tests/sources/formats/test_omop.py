import gzip
import re

import polars as pl
import pytest

from mhmodels.cli.messages import describe
from mhmodels.core import Refusal
from mhmodels.sources.ingest import ingest
from mhmodels.sources.options import LoadOptions

PERSON = "person_id,gender_concept_id,year_of_birth,month_of_birth,day_of_birth,race_concept_id,ethnicity_concept_id\n"
VISIT = "visit_occurrence_id,person_id,visit_concept_id,visit_start_date,visit_end_date,"
VISIT += "visit_type_concept_id,care_site_id\n"
CONDITION = (
    "condition_occurrence_id,person_id,condition_start_date,condition_end_date,condition_source_concept_id,"
    "condition_source_value,condition_concept_id,visit_occurrence_id\n"
)
CONCEPT = "concept_id\tconcept_name\tvocabulary_id\tconcept_code\n"
CDM = {"person": PERSON + "1,8532,1970,,,0,0\n", "visit_occurrence": VISIT + "1,1,9203,2024-01-01,2024-01-01,0,\n"}


def load(store, files, mapping=None):
    own = {"m.yml": mapping, "manifest.json": '{"mapping": "m.yml"}'} if mapping else {}
    return describe(store.ingest(CDM | files | own, format="OMOP"))


def visits(*concepts):
    return VISIT + "".join(f"{concept},1,{concept},2024-01-01,2024-01-05,0,\n" for concept in concepts)


def kinds(store):
    return [
        store.select(f"id::integer from raw.{table} order by 1")
        for table in ("crisis_events", "admissions", "contacts")
    ]


def test_visits_go_by_the_hierarchy_or_else_our_list_and_the_rest_are_named(store):
    files = {"visit_occurrence": visits(262, 8971, 8870, 38004207, 581458, 7001, 8782)}
    said = load(store, files)
    assert kinds(store) == [[262, 8870], [262, 8971], [8782, 38004207]]
    assert "OMOP visits (concept 581458) 1, OMOP visits (concept 7001) 1" in said

    files["concept_ancestor"] = "ancestor_concept_id\tdescendant_concept_id\n9201\t7001\n9203\t8782\n9201\t262\n"
    said = load(store.empty(), files | {"concept": CONCEPT + "581458\tPharmacy visit\tVisit\tP\n"})
    assert kinds(store) == [[262, 8782, 8870], [262, 7001, 8971], [38004207]]
    assert "not stored: OMOP visits (concept 581458, Pharmacy visit) 1." in said


def test_a_general_hospital_keeps_its_mental_health_care(store):
    rows = ["1,1,8971", "2,1,9201", "3,1,9201", "4,1,9203", "5,1,9203", "6,1,9201", "7,1,9201"]
    sites = ["", "", "", "10", "11", "", "12"]
    files = {
        "visit_occurrence": VISIT
        + "".join(f"{row},2024-01-01,2024-01-02,0,{site}\n" for row, site in zip(rows, sites, strict=True)),
        "condition_occurrence": CONDITION
        + "1,1,2024-01-01,,0,X61,0,2\n2,1,2024-01-01,,0,F17.2,0,3\n3,1,2024-01-01,,0,,55,6\n",
        "concept_ancestor": "ancestor_concept_id,descendant_concept_id\n432586,55\n",
        "care_site": "care_site_id,place_of_service_concept_id\n10,38004284\n11,8717\n",
    }
    assert "`mental_health_only: true` in a mapping: 3." in load(store, files)
    said = load(store.empty(), files, "mental_health_only: true\nmental_health_care_sites: 12")
    assert kinds(store) == [[4], [1, 2, 6, 7], []]
    assert "OMOP visits (not mental-health care) 2" in said


def test_a_stay_of_someone_who_is_still_a_patient_is_open(store):
    load(
        store,
        {"visit_occurrence": VISIT + "1,1,9201,2025-02-01,2025-03-02,32220,\n2,1,9201,2024-02-01,2024-03-02,0,\n"},
    )
    assert store.select("discharged_at from raw.admissions order by id") == [None, "2024-03-02"]


def test_races_and_ethnicities(store):
    pairs = "38003589,0", "38003600,38003564", "0,38003563", "0,8527", "700001,0", "5,0", "0,38003564"
    people = "".join(f"{at},8507,1980,6,,{pair}\n" for at, pair in enumerate(pairs, 1))
    said = load(store, {"person": PERSON + people, "concept": CONCEPT + "700001\tMixed - White and Asian\tNHS\tF\n"})
    assert store.select("ethnicity from raw.patients order by patient_id") == [
        "asian",
        "black",
        "other",
        "white",
        "mixed",
        None,
        None,
    ]
    assert "left with no ethnicity: 1" in said


def test_conditions_take_the_best_code_that_there_is(store):
    conditions = ["11,,0", "12,,0", "13,,0", "0,F31.9,0", "0,296.2,0", "14,F20..,0", "0,Eu20.,13", "0,low mood,0"]
    files = {
        "condition_occurrence": CONDITION
        + "".join(f"{at},1,2024-01-01,2024-01-0{at},{row},\n" for at, row in enumerate(conditions, 1)),
        "concept": CONCEPT
        + '10\t"drug; oral\tATC\tZ\n11\tA\tICD10\tF20.0\n12\t5 inch"\tICD9CM\t296.2\n13\tC\tSNOMED\t58214004\n'
        "14\tMultiple sclerosis\tRead\tF20..00\n0\tNo matching concept\tNone\tNone\n",
    }
    said = load(store, files)
    assert store.select("code, system from raw.diagnoses order by id") == [
        *[("F200", "icd10"), ("2962", "icd9"), ("58214004", "snomed"), ("F319", "icd10"), ("2962", "icd9")],
        *[(None, None), ("58214004", "snomed"), (None, None)],
    ]
    assert store.select("ended_at from raw.diagnoses where id < '3' order by id") == [None, "2024-01-02"]
    assert "no ICD or SNOMED CT code, which count in no diagnosis group: 2" in said


@pytest.mark.parametrize(("end", "left_at"), [("2024-06-30", "2024-06-30"), ("2024-01-01", None)])
def test_an_observation_periods_end_is_leaving_unless_it_is_only_the_last_visit(store, end, left_at):
    periods = f"1,2019-01-01,2020-01-01\n1,2023-01-01,{end}\n2,2020-01-01,2025-02-20\n3,2020-01-01,2025-03-02\n"
    files = {
        "person": PERSON + "".join(f"{at},0,1970,,,0,0\n" for at in "123"),
        "observation_period": "person_id,observation_period_start_date,observation_period_end_date\n" + periods,
    }
    load(store, files)
    assert store.select("left_at from raw.patients order by patient_id") == [left_at, None, None]
    assert store.select("min(registered_at) from raw.patients") == ["2019-01-01"]


def test_each_programs_files_give_the_same_rows(store):
    people = [["100000", "8532", "1970", "", "", "0", "0"], ["2", "8507", "1981", "2", "3", "8527", "0"]]
    stay = "5,100000,9201,2024-01-01{0},{1},0,{1}\n"
    clean = {
        "person": PERSON + "".join(",".join(row) + "\n" for row in people),
        "visit_occurrence": VISIT + stay.format("", ""),
        "death": "person_id,death_date\n2,2024-09-01\n",
    }
    r = clean | {
        "person": '"","'
        + PERSON[:-1].replace(",", '","')
        + '"\n"1",1e+05,8532,1970,NA,NA,0,0\n"2",2,8507,1981,2,3,8527,0\n',
        "visit_occurrence": VISIT + stay.format("", "NA").replace("100000", "1e+05"),
    }
    spark = {
        f"person.csv/part-0000{at}-2024ab01-c000.csv": PERSON + ",".join(row) + "\n" for at, row in enumerate(people)
    } | {
        "person.csv/part-00002.csv": "",
        "person.csv/_SUCCESS": "",
        "person.csv/_SUCCESS.crc": "",
        "VISIT_OCCURRENCE/year=2024/part-0.csv": VISIT + stay.format("T00:00:00.000Z", ""),
        "death/part-0.snappy.parquet": pl.DataFrame({"person_id": [2], "death_date": ["2024-09-01"]}).write_parquet,
    }
    big_query = {
        "person_000000000000.csv.gz": gzip.compress(clean["person"].encode()),
        "visit_occurrence/000000000000": VISIT + stay.format(" 00:00:00 UTC", ""),
        "death/000000000000": "person_id,death_date\n",
        "death/000000000001": clean["death"],
    }
    found = []
    pandas = clean | {
        "person": re.sub(r"(\d+)", r"\1.0", clean["person"]),
        "death": "person_id,death_date\n2.0,2024-09-01\n",
    }
    for files in clean, r, spark, big_query, pandas:
        report = store.empty().ingest(files, format="omop")
        assert not any(table.rejected for table in report.tables)
        found.append(store.everything())
    assert found == [found[0]] * 5
    assert store.select("patient_id, birth_date, died_at from raw.patients order by 1") == [
        ("100000", "1970-07-01", None),
        ("2", "1981-02-03", "2024-09-01"),
    ]


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"death/0.avro": "x"}, "death/0.avro is not in a form that can be read"),
        ({"death": "person_id,death_date\n1,2024-01-01,x\n"}, "death.csv, line 2: the row has too many cells"),
    ],
)
def test_deaths_that_cannot_be_read_are_refused(store, files, cause):
    with pytest.raises(Refusal, match=cause):
        load(store, files)


def test_drugs_measurements_and_observations_become_events_with_or_without_their_names(store):
    files = {
        "drug_exposure": "drug_exposure_id,person_id,drug_concept_id,drug_exposure_start_date,drug_exposure_end_date,"
        "drug_source_value\n1,1,739138,2024-01-20,2024-02-20,\n2,1,0,2024-01-21,,lithium\n3,1,0,2024-01-22,,\n",
        "measurement": "measurement_id,person_id,measurement_concept_id,measurement_date,value_as_number,"
        "value_as_concept_id\n1,1,3042932,2024-01-23,18,0\n",
        "observation": "observation_id,person_id,observation_concept_id,observation_date,value_as_concept_id\n"
        "1,1,4072735,2024-01-24,4139934.0\n",
    }
    concepts = "".join(f"{each}\tX\tX\n" for each in ("739138\tsertraline", "4072735\tHousing", "4139934\tHomeless"))
    assert "OMOP drug_exposure (with no concept or source value) 1" in load(store, files)
    before = store.everything(["raw.events"])
    load(store.empty(), files | {"concept": CONCEPT + concepts})
    assert store.everything(["raw.events"]) == before
    assert store.select(
        "code, name, value, ended_at from raw.events left join raw.event_codes using (code) order by occurred_at"
    ) == [
        ("drug:739138", "sertraline", None, "2024-02-20"),
        ("drug:lithium", None, None, None),
        ("measurement:3042932", None, 18, None),
        ("observation:4072735=4139934", "Housing: Homeless", None, None),
    ]


def test_a_mapping_may_name_the_cdms_own_tables(store):
    mapping = """
        tables:
          contacts:
            file: visit_occurrence
            where: {visit_concept_id: 581458}
            columns: {id: visit_occurrence_id, patient_id: person_id, occurred_at: visit_start_date}
    """
    load(store, {"visit_occurrence": visits(9203, 581458)}, mapping)
    assert kinds(store) == [[9203], [], [581458]]


def test_the_synthea_set_loads_whole(store, shared):
    report = ingest(store.warehouse, shared / "data" / "omop-synthea", LoadOptions(format="omop"))
    assert {table.table: table.changes.added for table in report.tables} == {
        **{"patients": 28, "crisis_events": 56, "admissions": 13, "contacts": 1722, "diagnoses": 470, "notes": 0}
    }
    assert store.select("count(died_at), count(registered_at) as known, count(left_at) as left from raw.patients") == [
        (3, 28, 0)
    ]
    assert not any(table.rejected for table in report.tables)
