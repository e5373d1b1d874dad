import polars as pl
from hypothesis import given
from hypothesis import strategies as st

from mhmodels.lists.places import ListRules, fill_lists

RULES = ListRules(size=None, average=3, floor=1, ceiling=4)


def lists(teams, rules=RULES, sizes=None):
    """`teams` has the teams of each patient, from the highest risk down. Returns each list's ranks."""
    scores = pl.DataFrame({"rank": range(len(teams))}).with_columns(patient_id=pl.col("rank").cast(pl.String))
    rows = [(str(rank), team, team != "X", (sizes or {}).get(team)) for rank, own in enumerate(teams) for team in own]
    schema = {"patient_id": pl.String, "team": pl.String, "gets_list": pl.Boolean, "list_size": pl.Int32}
    listed = fill_lists(scores, pl.DataFrame(rows, schema, orient="row"), rules).sort("position")
    assert listed.select((pl.col("position") == pl.int_range(1, pl.len() + 1)).all().over("team").all()).item()
    return dict(listed.group_by("team").agg("rank").rows())


def test_places_go_by_risk_between_a_floor_and_a_ceiling():
    assert lists("AAAAAABBBBBCCC") == {"A": [0, 1, 2, 3], "B": [6, 7, 8, 9], "C": [11]}


def test_a_size_that_the_trust_has_set_wins():
    assert lists("AAAAAABBBBBCCC", sizes={"A": 6, "C": 2}) == {"A": [0, 1, 2, 3, 4, 5], "B": [6, 7, 8], "C": [11, 12]}
    assert lists("AAAAAABBBBBCCC", ListRules(2, 3, 1, 4), {"C": 1}) == {"A": [0, 1], "B": [6, 7], "C": [11]}


def test_patients_with_no_team_go_to_the_default_team_which_has_no_ceiling():
    teams = [*[""] * 5, "X", *"AAABBB"]
    assert lists(teams) == {"unassigned": [0, 1, 2, 3], "A": [6, 7, 8], "B": [9, 10]}
    assert lists(teams, ListRules(None, 3, 1, 4, "SPA")) == {"SPA": [0, 1, 2, 3, 4, 5], "A": [6, 7], "B": [9]}
    assert lists(teams, ListRules(None, 3, 1, 4, "B", 2), {"B": 2}) == {"B": [0, 1], "A": [6, 7, 8]}


@given(st.lists(st.sets(st.sampled_from("ABC"), min_size=1), min_size=1, max_size=25))
def test_as_many_places_are_filled_and_none_would_be_better_spent(teams):
    found, caseloads = (
        lists(teams),
        {team: [at for at, own in enumerate(teams) if team in own] for team in set().union(*teams)},
    )
    assert sum(map(len, found.values())) == sum(min(len(own), RULES.average) for own in caseloads.values())
    waiting = [
        own[len(found[team])] for team, own in caseloads.items() if len(found[team]) < min(len(own), RULES.ceiling)
    ]
    for team, ranks in found.items():
        assert ranks == caseloads[team][: len(ranks)]
        assert RULES.floor <= len(ranks) <= RULES.ceiling
        assert all(rank <= other for rank in ranks[RULES.floor :] for other in waiting)
