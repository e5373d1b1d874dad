import os
import subprocess
import sys
from pathlib import Path

from mhmodels.simulate import simulate
from tests.conftest import environment_of, table

ROOT = Path(__file__).parents[2]


def test_the_wheel_runs_the_job_outside_the_checkout_and_writes_nothing_inside_itself(warehouse, tmp_path):
    site = tmp_path / "site"
    install = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--target", site, ROOT]
    subprocess.run(install, check=True, capture_output=True)
    installed = sorted(site.rglob("*"))
    assert site / "mhmodels" / "dags" / "weekly_list.py" in installed

    simulate(60, seed=2, years=2, cohort="relapse").write(tmp_path / "extract")
    environment = environment_of(warehouse) | {"PYTHONPATH": os.fspath(site)}
    program = (
        "import mhmodels.bundled, mhmodels.cli.main; print(mhmodels.bundled.DBT_PROJECT); mhmodels.cli.main.main()"
    )
    done = subprocess.run(
        [sys.executable, "-c", program, "run", "extract"], cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert done.stdout.startswith(str(site / "mhmodels" / "dbt_project"))
    assert "struct_xgb cannot be trained: too few crises" in done.stdout
    assert table(warehouse, "select status, is_simulated from risk.runs") == [("published", True)]
    assert sorted(site.rglob("*")) == installed
