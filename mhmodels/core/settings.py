"""All settings. Each is read from the environment as MHMODELS_<NAME>."""

import os
from datetime import date, datetime
from difflib import get_close_matches
from ipaddress import IPv4Address
from pathlib import Path
from typing import Annotated
from zoneinfo import ZoneInfo

from pydantic import AnyUrl, Field, HttpUrl, IPvAnyAddress, SecretStr, UrlConstraints, ValidationError, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from mhmodels.core import Refusal


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="MHMODELS_", env_ignore_empty=True, frozen=True)

    home: Path = Field(Path("~/.mhmodels"), description="The folder for the private database, models and reports.")
    database_url: SecretStr | None = Field(
        None, description="A `postgresql://` URL of the trust's own database, in place of the private one."
    )
    postgres_bin: Path | None = Field(
        None, description="The folder that holds `initdb` and `pg_ctl`, if it is in no usual place."
    )
    timezone: ZoneInfo = Field(ZoneInfo("Europe/London"), description="The trust's time zone.")
    workers: int = Field(
        default_factory=lambda: min(os.cpu_count() or 1, 8),
        ge=1,
        le=64,
        description="Connections used side by side. The default is one a core, up to 8.",
    )
    extract: Path | None = Field(None, description="A folder that the weekly DAG loads, in place of the inbox.")
    inbox: Path | None = Field(None, description="Where extracts arrive. The default is `inbox` in the home.")
    delivery: Path | None = Field(
        None, description="Where teams' files go once live. The default is `delivery` in the home."
    )
    port: int = Field(8080, ge=1, le=65535, description="Of Airflow's web UI, on loopback.")
    web_port: int = Field(8090, ge=1, le=65535, description="Of the web app.")
    web_host: IPvAnyAddress = Field(
        IPv4Address("127.0.0.1"), description="Where the web app listens. Any address but loopback needs a web URL."
    )
    web_url: Annotated[AnyUrl, UrlConstraints(allowed_schemes=["https"], host_required=True)] | None = Field(
        None, description="The `https://HOST` at which staff reach the web app, through one proxy that does the TLS."
    )
    web_database_url: SecretStr | None = Field(
        None, description="With the trust's own database: its URL for the web app's role, which must be a separate one."
    )
    oidc_issuer: HttpUrl | None = Field(None, description="The issuer URL of the trust's OpenID Connect provider.")
    oidc_client_id: str | None = Field(None, description="The web app's id at that provider.")
    oidc_client_secret: SecretStr | None = Field(None, description="The web app's secret at that provider.")
    oidc_claim: str = Field("email", description="The claim that holds an account's name.")
    alert_to: str | None = Field(None, description="Email addresses for alerts, with commas between.")
    shards: int = Field(1, ge=1, le=64, description="Encoding or tuning tasks that run side by side.")
    keep_notes_weeks: int | None = Field(
        None, ge=1, le=5200, description="Older notes lose their text. By default none does."
    )
    keep_team_files_weeks: int | None = Field(
        None, ge=1, le=5200, description="Older teams' files are deleted. By default none is."
    )
    keep_inbox_weeks: int | None = Field(
        None,
        ge=0,
        le=5200,
        description="The inbox's folders are deleted this long after they load. By default none is.",
    )
    keep_models_weeks: int | None = Field(
        None, ge=1, le=5200, description="Older models that are not in use are deleted. By default none is."
    )
    keep_reviews_weeks: int | None = Field(
        None, ge=1, le=5200, description="Older reviews and coders' decisions are deleted. By default none is."
    )
    keep_access_log_weeks: int | None = Field(
        None, ge=1, le=5200, description="Older entries of the access log are deleted. By default none is."
    )
    encoder: str = Field(
        "google-bert/bert-base-uncased", description="The note encoder: a Hugging Face model's name, or a folder."
    )
    list_size: int | None = Field(
        None, ge=1, description="Patients on each team's list. By default they are filled by risk."
    )
    list_average: int = Field(25, ge=1, description="Places for each list, which are shared out by risk.")
    list_floor: int = Field(5, ge=0, description="The fewest on a list that is filled by risk.")
    list_ceiling: int = Field(50, ge=1, description="The most on a list that is filled by risk.")
    default_team: str | None = Field(None, description="The code of the team that takes the patients who have none.")
    quote_notes: bool = Field(False, description="Whether teams' files and the coding audit may quote notes.")
    score_opted_out: bool = Field(True, description="Whether patients who opted out are scored.")
    ethnicity_as_input: bool = Field(False, description="Whether new models may use ethnicity.")

    @field_validator("home", "extract", "inbox", "delivery")
    @classmethod
    def _absolute(cls, folder: Path | None) -> Path | None:
        return folder and folder.expanduser().resolve()

    def today(self) -> date:
        return datetime.now(self.timezone).date()

    def inbox_folder(self) -> Path:
        return self.inbox or self.folder("inbox")

    def delivery_folder(self) -> Path:
        return self.delivery or self.folder("delivery")

    def folder(self, *parts: str) -> Path:
        """A folder in the home, made if need be and closed to other users."""
        folder = self.home
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        for part in parts:
            folder /= part
            folder.mkdir(mode=0o700, exist_ok=True)
        return folder


def read_settings() -> Settings:
    names = [name.upper() for name in Settings.model_fields]
    for given in {name.removeprefix("MHMODELS_") for name in os.environ if name.startswith("MHMODELS_")}:
        for meant in get_close_matches(given.upper(), names, 1, cutoff=0.9):
            if meant != given.upper():  # or the typo would silently leave the default
                raise Refusal(f"MHMODELS_{given} is not a setting. Did you mean MHMODELS_{meant}?")
    try:
        return Settings()
    except ValidationError as error:
        faults = (f"MHMODELS_{str(fault['loc'][0]).upper()}: {fault['msg']}" for fault in error.errors())
        raise Refusal("; ".join(faults)) from None
