"""What an extract says of itself."""

import json
from collections.abc import Sequence
from datetime import date
from pathlib import Path
from zoneinfo import ZoneInfo

from pydantic import AwareDatetime, BaseModel, Field, ValidationError

from mhmodels.core import Refusal
from mhmodels.sources.readers import limits


class ExportedFile(BaseModel, frozen=True):
    type: str
    count: int | None = None


class Manifest(BaseModel, frozen=True, strict=True):
    as_of: date | None = None
    delta: bool = False
    restate: bool = False
    simulated: bool = False
    format: str | None = None
    mapping: str | None = None
    # A FHIR bulk export has a manifest of the same name.
    transaction_time: AwareDatetime | None = Field(None, alias="transactionTime")
    request: str = ""
    output: Sequence[ExportedFile] = ()
    deleted: Sequence[ExportedFile] = ()
    error: Sequence[ExportedFile] = ()

    def completed(self, zone: ZoneInfo) -> Manifest:
        """With what a bulk export's own manifest implies."""
        if self.transaction_time is None:
            return self
        implied = {
            "format": "fhir",
            "as_of": self.transaction_time.astimezone(zone).date(),
            "delta": "_since=" in self.request or bool(self.deleted),  # a POST's request shows no parameters
        }
        return self.model_copy(
            update={name: value for name, value in implied.items() if name not in self.model_fields_set}
        )


def read_manifest(path: Path) -> Manifest:
    with path.open("rb") as file:
        content = file.read(limits.ROW_BYTES)
    try:
        return Manifest.model_validate_json(json.dumps(json.loads(content)))
    except ValidationError as error:
        faults = (": ".join([*map(str, fault["loc"]), fault["msg"]]) for fault in error.errors())
        raise Refusal(f"{path.name}: {'; '.join(faults)}.") from None
    except (ValueError, RecursionError) as error:
        raise Refusal(f"{path.name}, line {getattr(error, 'lineno', 1)}: this is not JSON.") from None
