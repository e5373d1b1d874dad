"""Opening the registry's models, and refusing those that do not fit the build."""

from mhmodels.crisis.calibrated import Calibrated
from mhmodels.errors import Refusal
from mhmodels.features.catalogue import features
from mhmodels.registry.files import verified_folder
from mhmodels.registry.versions import Version
from mhmodels.settings import Settings
from mhmodels.warehouse.builds import Build


def fingerprints(names: tuple[str, ...], build: Build) -> dict[str, str]:
    return {name: features()[name].fingerprint(build.code_lists) for name in names if name in features()}


def open_model(settings: Settings, build: Build, version: Version) -> Calibrated:
    trained_with = version.card["features"]
    now = fingerprints(tuple(trained_with), build)
    if changed := [name for name, fingerprint in trained_with.items() if now.get(name) != fingerprint]:
        raise Refusal(
            f"Model {version.model_version} was trained with other definitions or code lists for {len(changed)} "
            f"features, such as {changed[0]}. Run `mhmodels train`."
        )
    folder = verified_folder(settings.folder("models"), version.model_version, version.checksum)
    return Calibrated.load(version.model, folder)
