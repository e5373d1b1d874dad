"""Times the web app's pages while many people use it, on five years of lists and reviews.

    python -m benchmarks.web FOLDER

A third of them are managers and the rest coordinators, each of a team picked at random. Each asks for a page, reads it
for a random time, and asks for another. This changes the trust, so run it last.
"""

import os
import random
import re
import time
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from requests import Response, Session

from benchmarks.five_years import WEEKS, fill_five_years
from benchmarks.trust import command, loaded_trust, parser
from mhmodels.core.weeks import WEEK
from mhmodels.operations.accounts import Rights, add_account
from mhmodels.operations.going_live import go_live
from mhmodels.operations.web_service import address, start_web_app, stop_web_app
from mhmodels.store import Warehouse

# One listed patient in five is reviewed, each week.
_REVIEWS = """
    insert into staff.reviews (week, team, patient_id, stage, agreed, answer, comment, seen_id, account_id)
    select week, team, patient_id, 'decision', true, 'no_change', 'Discussed at the meeting.', 0,
        (select min(account_id) from staff.accounts)
    from risk.crisis_list where hashtext(week::text || patient_id) % 5 = 0 and not exists (table staff.reviews);
    analyze staff.reviews
"""


@dataclass
class Person:
    site: str
    is_manager: bool
    patients: list[Any]
    chance: random.Random
    session: Session
    token: str = ""

    def get(self, path: str, **query: object) -> Response:
        return self.session.get(self.site + path, params={name: str(value) for name, value in query.items()})

    def post(self, path: str, **form: object) -> Response:
        return self.session.post(self.site + path, {"csrf_token": self.token, **form}, allow_redirects=False)

    def sign_in(self, name: str, password: str | None) -> None:
        self.read_token()
        self.post("/sign-in", name=name, password=password).raise_for_status()
        self.read_token()

    def read_token(self) -> None:
        self.token = re.findall(r'name="csrf_token" value="(.*?)"', self.get("/sign-in").text)[0]

    def pages(self) -> dict[str, Callable[[], Response]]:
        patient = self.chance.choice(self.patients)
        team, path = patient.team, f"/patients/{patient.link}"
        answers = {"stage": "decision", "agreed": "yes", "answer": "contact", "comment": "Ring today."}
        shared: dict[str, Callable[[], Response]] = {
            "a patient": partial(self.get, path),
            "a search": partial(self.post, "/search", text=patient.record_number),
            "saving a review": partial(self.post, f"{path}/reviews", week=patient.week, team=team, **answers),
        }
        if not self.is_manager:
            return shared | {"my patients": partial(self.get, "/patients")}
        earlier = patient.week - self.chance.randrange(2, WEEKS) * WEEK
        return shared | {
            "the meeting": partial(self.get, "/teams/meeting", team=team),
            "an earlier list": partial(self.get, "/teams/list", team=team, week=earlier),
            "the caseload": partial(self.get, "/teams/caseload", team=team),
            "not seen": partial(self.get, "/teams/caseload", team=team, show="unseen"),
            "coordinators": partial(self.get, "/teams/coordinators", team=team),
        }

    def work(self, seconds: float, pause: float) -> list[tuple[str, float]]:
        timings, end = [], time.monotonic() + seconds
        while time.monotonic() + (reading := pause * self.chance.expovariate()) < end:
            time.sleep(reading)
            title, ask = self.chance.choice(list(self.pages().items()))
            started = time.perf_counter()
            (response := ask()).raise_for_status()
            timings.append((title, time.perf_counter() - started))
            assert "<h1>There is no list" not in response.text and "/sign-in" not in response.url
        return timings


def people_of(warehouse: Warehouse, count: int, seed: int) -> list[Person]:
    chance, people = random.Random(seed), []
    with warehouse.connect() as connection:
        teams = connection.value(
            "select array(select distinct team from care.caseloads where care_coordinator is not null "
            "and position is not null order by 1)"
        )
        for number in range(count):
            team, is_manager = chance.choice(teams), number % 3 == 0
            patients = connection.rows(
                "select team, link, record_number, care_coordinator, week from care.caseloads, staff.current_run "
                "where team = %s and care_coordinator is not null order by link",
                [team],
            )
            coordinator = chance.choice(patients).care_coordinator
            own = [each for each in patients if is_manager or each.care_coordinator == coordinator]
            rights = Rights(["manager"], [team]) if is_manager else Rights(["coordinator"], [team], [coordinator])
            (session := Session()).trust_env = False
            people.append(
                person := Person(address(warehouse.settings), is_manager, own, random.Random(chance.random()), session)
            )
            name = f"{number}-{time.time_ns()}"
            person.sign_in(name, add_account(warehouse, name, rights))
        connection.execute(_REVIEWS)
    return people


def main() -> None:
    arguments = parser(__doc__, 59_750)
    arguments.add_argument("--people", type=int, default=50)
    arguments.add_argument("--seconds", type=float, default=60)
    arguments.add_argument("--pauses", type=float, nargs="+", default=[5, 2, 0], help="Mean seconds spent on a page.")
    given = arguments.parse_args()
    with loaded_trust(given.folder, given.patients, given.seed) as warehouse:
        with warehouse.connect() as connection:
            if connection.value("select count(*) from risk.runs") < WEEKS:
                command(warehouse, "run", given.folder / "delta")
                go_live(warehouse, "the benchmark")
                fill_five_years(connection)
        start_web_app(warehouse.settings, {name: text for name, text in os.environ.items() if "MHMODELS_" not in name})
        try:
            people = people_of(warehouse, given.people, given.seed)
            for pause in given.pauses:
                with ThreadPoolExecutor(len(people)) as pool:
                    done = list(pool.map(partial(Person.work, seconds=given.seconds, pause=pause), people))
                by_page = defaultdict(list)
                for title, seconds in (timing for own in done for timing in own):
                    by_page[title].append(1000 * seconds)
                    by_page["all"].append(1000 * seconds)
                print(f"{pause:g} s on each page: {len(by_page['all']) / given.seconds:.0f} pages a second")
                for title, times in sorted(by_page.items()):
                    median, slow = np.percentile(times, [50, 95])
                    print(
                        f"  {title:<16}{len(times):6,} pages, median {median:4.0f} ms, 95% under {slow:4.0f} ms",
                        flush=True,
                    )
        finally:
            stop_web_app(warehouse.settings)


if __name__ == "__main__":
    main()
