"""Postgres and the model files: connections, migrations, the registry and the note vectors."""

from mhmodels.store.builds import Build
from mhmodels.store.connection import Connection, Lock
from mhmodels.store.registry import ModelKind, ModelVersion, Registry
from mhmodels.store.warehouse import Warehouse, open_warehouse

__all__ = ["Build", "Connection", "Lock", "ModelKind", "ModelVersion", "Registry", "Warehouse", "open_warehouse"]
