"""The registry of trained models, and which crisis model and which note classifier is the champion."""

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

    def folder(self, settings: Settings) -> Path:
        """The folder of its files, verified against the checksum."""
        return verified_folder(ModelKind(self.kind).folder(settings), self.model_version, self.checksum)


@dataclass(frozen=True)
class ModelList:
    kind: ModelKind
    versions: list[ModelVersion]
    champion: ModelVersion | None


def list_models(warehouse: Warehouse, kind: ModelKind = ModelKind.CRISIS) -> ModelList:
    with warehouse.connect() as connection:
        return ModelList(kind, Registry(connection, kind).versions(), Registry(connection, kind).champion())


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
    version = ModelVersion(name, model, kind, now, build.build_id, seen_until, checksum, card)
    with warehouse.connect() as connection:
        connection.insert("ops.model_versions", **vars(version) | {"card": Json(card)})
    return version


@dataclass(frozen=True)
class Registry:
    connection: Connection
    kind: ModelKind = ModelKind.CRISIS

    def versions(self) -> list[ModelVersion]:
        return self._select("order by trained_at")

    def find(self, name: str) -> ModelVersion:
        """A version by its name, or a model's newest version."""
        for version in reversed(self.versions()):
            if name in (version.model_version, version.model):
                return version
        command = "models" if self.kind is ModelKind.CRISIS else "notes models"
        raise Refusal(f"There is no trained model called {name}. `mhmodels {command}` lists them.")

    def champion(self) -> ModelVersion | None:
        latest = self._select("join ops.model_promotions using (model_version) order by promotion_id desc limit 1")
        return next(iter(latest), None)

    def in_use(self) -> dict[str, ModelVersion]:
        """By model: the champion, and the newest version of each other model."""
        return {version.model: version for version in (*self.versions(), self.champion()) if version}

    def promote(self, version: ModelVersion, reason: str, *, by: str | None = None, is_rollback: bool = False) -> None:
        why = {"reason": reason, "promoted_by": by, "is_rollback": is_rollback}
        self.connection.insert("ops.model_promotions", model_version=version.model_version, **why)

    def previous_champion(self) -> ModelVersion | None:
        """The champion that a rollback restores. Each undoes one promotion, so a second goes further back."""
        query = "select * from ops.model_promotions join ops.model_versions using (model_version) where kind = %s"
        champions: list[str] = []
        for promotion in self.connection.rows(f"{query} order by promotion_id", [self.kind]):
            champions = champions[:-1] if promotion.is_rollback else [*champions, promotion.model_version]
        return next((each for each in self.versions() if each.model_version in champions[-2:-1]), None)

    def recommend(self, version: ModelVersion, reason: str) -> None:
        self.connection.insert("ops.recommendations", model_version=version.model_version, reason=reason)

    def recommended(self) -> ModelVersion | None:
        """The latest model to pass the gate, if nobody has changed the champion since."""
        since = "where recommended_at > (select max(promoted_at) from ops.promotions) order by recommended_at desc"
        return next(iter(self._select(f"join ops.recommendations using (model_version) {since}")), None)

    def _select(self, clauses: str) -> list[ModelVersion]:
        stored = "select * from ops.model_versions where kind = %s and deleted_at is null"
        return self.connection.rows_as(
            ModelVersion, f"select stored.* from ({stored}) as stored {clauses}", [self.kind]
        )
