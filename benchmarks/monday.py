"""Times the Monday job, `mhmodels run` on a week's delta, after a first run that trains the models.

    python -m benchmarks.monday FOLDER

It loads the delta, so it is the last benchmark to run in a folder.
"""

from benchmarks.trust import command, loaded_trust, parser


def main() -> None:
    given = parser(__doc__, 59_750).parse_args()
    with loaded_trust(given.folder, given.patients, given.seed) as warehouse:
        steps = {
            "build and check": ["check"],
            "train": ["train", "--models", "one_year_total,logreg5,struct_xgb", "--trials", "0"],
            "score": ["score", "--republish", "benchmark"],
            "the Monday job": ["run", str(given.folder / "delta")],
        }
        for title, arguments in steps.items():
            command(warehouse, *arguments).print(title)


if __name__ == "__main__":
    main()
