import csv
import io

import pytest


@pytest.mark.long
@pytest.mark.parametrize(
    ("name", "cutoff"),
    [("mimic-iv-demo", "2020-02-17"), ("colorectal-readmissions", "2002-06-03")],
)
def test_run_publishes_a_list_and_a_second_run_changes_no_score(shared, warehouse, command, name, cutoff):
    def read(query):
        return list(csv.DictReader(io.StringIO(command(warehouse, "sql", query).stdout)))

    job = ["run", shared / "data" / name / "extract", "--as-of", cutoff]
    first = command(warehouse, *job)
    assert first.returncode == 0, first.stderr
    listed = read("select * from risk.crisis_list order by position")
    assert [(row["week"], row["team"], row["position"]) for row in listed] == [
        (cutoff, "unassigned", str(at)) for at in range(1, 26)
    ]
    scores = read("select * from risk.scores order by model, rank")

    second = command(warehouse, *job)
    assert second.returncode == 0, second.stderr
    assert read("select * from risk.scores order by model, rank") == scores


def test_with_too_few_crises_the_best_baseline_is_champion(shared, warehouse, command):
    done = command(warehouse, "run", shared / "cases" / "edges" / "extract", "--as-of", "2025-03-03")
    assert done.returncode == 0, done.stderr
    assert "struct_xgb cannot be trained: too few crises" in done.stdout
    assert "the best baseline" in done.stdout
    teams = command(warehouse, "sql", "select distinct team from risk.crisis_list order by 1").stdout
    assert teams == 'team\n"Côte Road, South"\nNorth\nunassigned\n'
