"""Times a study, and its report from stored predictions.

    python -m benchmarks.reports FOLDER

To save hours, the study trains only the trees and baselines. Every other model's column is the trees' with noise, which
costs the report the same, and its SHAP values are the trees'.
"""

from benchmarks.trust import command, loaded_trust, parser
from mhmodels.models.catalogue import CRISIS_MODELS, FIRST_MODELS
from mhmodels.reports.study.shap_values import has_shap_plots
from mhmodels.reports.study.store import score_columns
from mhmodels.store import Connection


def fill_in_other_models(connection: Connection) -> None:
    others = [name for name in CRISIS_MODELS if name not in FIRST_MODELS]
    columns = [name for name in score_columns(list(CRISIS_MODELS)) if name not in score_columns(FIRST_MODELS)]
    connection.execute(
        f"""
        update study.predictions set {", ".join(f"{name} = struct_xgb * (0.5 + random() / 2)" for name in columns)};
        insert into study.listed select unnest(%(others)s), week, patient_id from study.listed
            where model = 'struct_xgb';
        insert into study.importance select study_id, unnest(%(explained)s), note_cohort, feature, category, importance
            from study.importance;
        insert into study.contributions select unnest(%(explained)s), example, number, feature, value, contribution
            from study.contributions;
        update study.studies set card = jsonb_set(card, '{{models}}', to_jsonb(%(all)s::text[]))
        """,
        {
            "others": others,
            "explained": [name for name in filter(has_shap_plots, CRISIS_MODELS) if name in others],
            "all": list(CRISIS_MODELS),
        },
    )


def main() -> None:
    given = parser(__doc__, 59_750).parse_args()
    with loaded_trust(given.folder, given.patients, given.seed) as warehouse:
        command(warehouse, "build")
        command(warehouse, "evaluate", "--models", ",".join(FIRST_MODELS)).print("evaluate")
        with warehouse.connect() as connection:
            if connection.value("select count(fusion) from study.predictions") == 0:
                fill_in_other_models(connection)
            rows = connection.value("select count(*) from study.predictions")
        print(f"8 models and {rows:,} test rows:")
        command(warehouse, "evaluate", "--stored").print("evaluate --stored")


if __name__ == "__main__":
    main()
