"""A YAML file that a user wrote. Every value in it is text, so that `01` and `No` stay as they are written."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import yaml
from pydantic import BaseModel, ValidationError

from mhmodels.core import Refusal
from mhmodels.sources.readers import limits

_CAUSES = {
    "extra_forbidden": "a {noun} has no such setting",
    "model_type": "this must be settings, each as NAME: VALUE",
}


class _Loader(yaml.BaseLoader):
    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        """Refuse a duplicate key, of which YAML's loader would silently keep the last."""
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                raise yaml.MarkedYAMLError(problem=f"{key.value} is given twice", problem_mark=key.start_mark)
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


def yaml_files(folder: Path) -> list[Path]:
    """Less hidden files and editors' backups. Any other file is refused, as it would silently do nothing."""
    files = sorted(folder.glob("[!.~#]*[!~]"))
    for file in files:
        if file.suffix.lower() not in (".yml", ".yaml"):
            raise Refusal(f"{file} must end in .yml or .yaml, or be moved out of {folder.name}.")
    return files


def read_yaml[Settings: BaseModel](file: Path, model: type[Settings], noun: str) -> Settings:
    if file.stat().st_size > limits.MB:
        raise Refusal(f"{file.name} is larger than 1 MB, the limit for a {noun}.")
    try:
        content = file.read_bytes()
        _check_shape(file, content, noun)
        return model.model_validate(yaml.load(content, _Loader) or {})
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise Refusal(f"{file.name}, line {line}: {error.problem}.") from None
    except yaml.YAMLError:
        raise Refusal(f"{file.name} is not YAML in UTF-8 or UTF-16.") from None
    except ValidationError as error:
        faults = []
        for fault in error.errors()[:5]:
            path = ".".join(part for part in fault["loc"] if isinstance(part, str))
            cause = _CAUSES.get(fault["type"], "").format(noun=noun) or fault["msg"].removeprefix("Value error, ")
            faults.append(f"{place_in_yaml(file, fault['loc'])}: {path}{': ' * bool(path)}{cause}.")
        raise Refusal("\n".join(dict.fromkeys(faults))) from None


def place_in_yaml(file: Path, path: Sequence[str | int]) -> str:
    """The file and the line of a setting or, if that is missing, of what should hold it."""
    node, line = yaml.compose(file.read_bytes(), _Loader), 0
    for part in path:
        if isinstance(node, yaml.SequenceNode) and isinstance(part, int):
            node = node.value[part]
            line = node.start_mark.line
        elif isinstance(node, yaml.MappingNode):
            node, line = next(
                ((own, key.start_mark.line) for key, own in node.value if key.value == part), (node, line)
            )
    return f"{file.name}, line {line + 1}"


def _check_shape(file: Path, content: bytes, noun: str) -> None:
    depth = aliases = 0
    for event in yaml.parse(content, _Loader):
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        aliases += isinstance(event, yaml.AliasEvent)
        if depth > limits.NESTING or aliases > limits.ALIASES:
            raise Refusal(
                f"{file.name} is past a {noun}'s limit of {limits.NESTING} levels or {limits.ALIASES} aliases."
            )
