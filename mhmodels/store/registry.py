"""The registry of trained models, and the champion of each task and of the note classifiers."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import UTC, date, datetime
from enum import StrEnum, auto
from pathlib import Path
from typing import Any

from psycopg2.extras import Json

from mhmodels.core import Refusal
from mhmodels.core.settings import Settings
from mhmodels.store.builds import Build
from mhmodels.store.connection import Connection
from mhmodels.store.model_files import verified_folder, write_folder
from mhmodels.store.warehouse import Warehouse

LIST_TASKS = ("caseload", "relapse")  # a promotion for the first takes the lists from the second


class ModelKind(StrEnum):
    CRISIS = auto()
    NOTES = auto()

    def folder(self, settings: Settings) -> Path:
        return settings.folder("models") if self is ModelKind.CRISIS else settings.folder("models", "notes")


@dataclass(frozen=True)
class ModelVersion:
    model_version: str
    model: str
    kind: str
    trained_at: datetime
    build_id: int | None
    seen_until: date  # it was trained on data from before this day
    checksum: str
    card: Mapping[str, Any]
    deleted_at: datetime | None = None
    task: str | None = None  # none for a note classifier

    def folder(self, settings: Settings) -> Path:
        """The folder of its files, verified against the checksum."""
        return verified_folder(ModelKind(self.kind).folder(settings), self.model_version, self.checksum)


@dataclass(frozen=True)
class ModelList:
    kind: ModelKind
    versions: list[ModelVersion]
    champion: ModelVersion | None
    task: str | None


def list_task(connection: Connection) -> str:
    return connection.value("select task from ops.list_task")


def list_models(warehouse: Warehouse, kind: ModelKind = ModelKind.CRISIS, task: str | None = None) -> ModelList:
    with warehouse.connect() as connection:
        registry = Registry(connection, kind, task)
        return ModelList(kind, registry.versions(), registry.champion(), registry.task)


def register(
    warehouse: Warehouse,
    kind: ModelKind,
    model: str,
    build: Build,
    seen_until: date,
    details: Mapping[str, Any],
    save: Callable[[Path], None],
) -> ModelVersion:
    """Write a trained model's files and its card, and then add it to the registry."""
    now = datetime.now(UTC)
    data = {"data_cutoff": str(build.cutoff), "is_simulated": build.is_simulated, "seen_until": str(seen_until)}
    card = {"model": model, "trained_at": now.isoformat(), **data, **details}
    name, checksum = write_folder(kind.folder(warehouse.settings), model, card, save)
    version = ModelVersion(name, model, kind, now, build.build_id, seen_until, checksum, card, task=card.get("task"))
    with warehouse.connect() as connection:
        connection.insert("ops.model_versions", **vars(version) | {"card": Json(card)})
    return version


class Registry:
    """The note classifiers, or the crisis models of one task: by default, of the one that makes the lists."""

    def __init__(self, connection: Connection, kind: ModelKind = ModelKind.CRISIS, task: str | None = None) -> None:
        self.connection, self.kind = connection, kind
        self.task = task or list_task(connection) if kind is ModelKind.CRISIS else None

    @classmethod
    def of_each_task(cls, connection: Connection) -> list[Registry]:
        tasks = connection.value("select array(select distinct task from ops.models order by 1)")
        return [cls(connection, task=task) for task in tasks]

    @property
    def makes_lists(self) -> bool:
        return self.task == list_task(self.connection)

    @property
    def promotes_to_lists(self) -> bool:
        """Whether a new champion of this task would make the lists."""
        return self.makes_lists or self.task == LIST_TASKS[0]

    def versions(self) -> list[ModelVersion]:
        return self._select("order by trained_at")

    def version(self, name: str) -> ModelVersion | None:
        """Of any task."""
        query = "select * from ops.model_versions where kind = %s and deleted_at is null and model_version = %s"
        return self.connection.first_as(ModelVersion, query, [self.kind, name])

    def find(self, name: str) -> ModelVersion:
        """A version by its name, or a model's newest version."""
        if found := self.version(name) or next((each for each in self.versions()[::-1] if each.model == name), None):
            return found
        command = "models" if self.kind is ModelKind.CRISIS else "notes models"
        raise Refusal(f"There is no trained model called {name}. `mhmodels {command}` lists them.")

    def champion(self) -> ModelVersion | None:
        latest = self._select("join ops.model_promotions using (model_version) order by promotion_id desc limit 1")
        return next(iter(latest), None)

    def in_use(self) -> dict[str, ModelVersion]:
        """By model: the champion, and the newest version of each other model."""
        return {version.model: version for version in (*self.versions(), self.champion()) if version}

    def promote(self, version: ModelVersion, reason: str, *, by: str | None = None, is_rollback: bool = False) -> None:
        makes_lists = self.makes_lists if is_rollback else self.promotes_to_lists
        why = {"reason": reason, "promoted_by": by, "is_rollback": is_rollback, "makes_lists": makes_lists}
        self.connection.insert("ops.model_promotions", model_version=version.model_version, **why)

    def previous_champion(self) -> ModelVersion | None:
        """The champion that a rollback restores. Each undoes one promotion, so a second goes further back.

        For the lists, that may be the champion of the task that made them before.
        """
        promotions = self.connection.rows(
            "select * from ops.model_promotions join ops.model_versions using (model_version) "
            "where case when %s then makes_lists else task = %s end order by promotion_id",
            [self.makes_lists, self.task],
        )
        champions: list[str] = []
        for promotion in promotions:
            champions = champions[:-1] if promotion.is_rollback else [*champions, promotion.model_version]
        return self.version(champions[-2]) if len(champions) > 1 else None

    def recommend(self, version: ModelVersion, reason: str) -> None:
        self.connection.insert("ops.recommendations", model_version=version.model_version, reason=reason)

    def recommended(self) -> ModelVersion | None:
        """The latest model to pass the gate for the lists, if nobody has changed their champion since."""
        return self.version(
            self.connection.value(
                "select model_version from ops.recommendations "
                "where recommended_at > (select max(promoted_at) from ops.promotions) order by recommended_at desc"
            )
        )

    def _select(self, clauses: str) -> list[ModelVersion]:
        stored = (
            "select * from ops.model_versions where kind = %s and task is not distinct from %s and deleted_at is null"
        )
        return self.connection.rows_as(
            ModelVersion, f"select stored.* from ({stored}) as stored {clauses}", [self.kind, self.task]
        )
