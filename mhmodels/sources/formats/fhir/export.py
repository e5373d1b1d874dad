"""Reads an export's files once, into flat rows for each type of resource."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import reduce
from operator import or_
from pathlib import Path
from urllib.parse import unquote

import msgspec
import numpy as np
import polars as pl

from mhmodels.core import Refusal, counted, progress
from mhmodels.sources.formats.adapter import Adapter
from mhmodels.sources.formats.fhir.elements import FullUrls
from mhmodels.sources.formats.fhir.event_resources import EVENT_RESOURCES, Medication
from mhmodels.sources.formats.fhir.resources import READ, AnyResource, Bundle, Identified, OperationOutcome, Resource
from mhmodels.sources.readers import limits
from mhmodels.sources.readers.folder import MANIFEST
from mhmodels.sources.readers.table import LINES_PER_FILE, OnProgress, Origin, refusal
from mhmodels.sources.readers.text import open_text

_READ: tuple[type[Resource], ...] = (*READ, Medication, *EVENT_RESOURCES)
_DECODER = msgspec.json.Decoder(reduce(or_, _READ, Bundle | OperationOutcome))
_ANY = msgspec.json.Decoder(AnyResource)
_COLUMNS = {kind.__name__: ["line", "id", "lastUpdated", "status", *kind.columns.split()] for kind in _READ}
_STRING = re.compile(rb'"(?:[^"\\]++|\\.)*+"?', re.DOTALL)
_LITERAL = r"(?:^|/){}/([^/?]+)(?:/_history/[^/]+)?$"
_NOT_FHIR = ("log.ndjson", MANIFEST)  # SMART's client writes the first


def json_files(paths: Sequence[Path]) -> list[Path]:
    return [
        path
        for path in paths
        if re.search(r"(?i)\.(ndjson|jsonl|json)(\.gz)?$", path.name) and path.name.lower() not in _NOT_FHIR
    ]


class Export:
    def __init__(self, adapter: Adapter) -> None:
        paths = adapter.files.take(json_files(adapter.files.paths))
        if not paths:
            raise Refusal(
                f"{adapter.files.folder} has no FHIR file: .ndjson, .jsonl or .json, each with or without .gz."
            )
        self.adapter, self.origin = adapter, Origin(tuple(map(adapter.files.name_of, paths)))
        self.counts = Counter[str]()  # by type
        self.withdrawn = defaultdict[str, dict[str, str | None]](dict)  # by type and id: when, unless it was deleted
        self._aliases = defaultdict[str, dict[str, str | None]](dict)  # by type: the id behind an identifier or a urn
        self._spools = {name: adapter.spool([_frame(name, [])]) for name in _COLUMNS}
        self._waiting: dict[str, list[tuple[object, ...]]] = {name: [] for name in _COLUMNS}
        with progress.bar("Reading the resources", sum(path.stat().st_size for path in paths) or None) as advance:
            size = 0
            for number, path in enumerate(paths):
                for line, document, is_whole in self._documents(path, number * LINES_PER_FILE, advance):
                    self._add(self._decode(document, line), line, {}, is_whole=is_whole)
                    if (size := size + len(document)) > 6 * limits.BATCH_BYTES:
                        self._flush()
                        size = 0
        self._flush()
        self._check_counts()

    def rows(self, name: str) -> Iterator[pl.DataFrame]:
        """A type's rows, less the versions that a deletion or an error withdraws."""
        withdrawn = pl.DataFrame(list(self.withdrawn[name].items()), {"id": pl.String, "at": pl.String}, orient="row")
        for batch in self._spools[name]:
            if withdrawn.height:
                stamps = (
                    self.adapter.calendar.read(batch["lastUpdated"]),
                    self.adapter.calendar.read(batch["id"].replace_strict(*withdrawn, default=None)),
                )
                batch = batch.filter(
                    ~batch["id"].is_in(withdrawn["id"].implode()) | (stamps[0] > stamps[1]).fill_null(False)
                )
            yield batch

    def ids(self, references: pl.Series, kind: str) -> pl.Series:
        """The ids of the resources of one type that these refer to, and null for any other."""
        ids = references.str.extract(_LITERAL.format(kind))
        others = references.filter(ids.is_null()).drop_nulls().unique()
        if others.is_empty():
            return ids
        named = pl.Series([self._id(each, kind) for each in others], dtype=pl.String)
        return ids.fill_null(references.replace_strict(others, named, default=None))

    def _id(self, reference: str, kind: str) -> str | None:
        if reference.startswith("urn:"):  # a server that was given it may have kept it as the id
            bare = reference.rpartition(":")[2]
            return self._aliases[kind].get(
                reference, bare if kind not in ("Patient", "CareTeam") or bare in self._aliases[kind] else None
            )
        conditional = re.fullmatch(rf"(?:.*/)?(?:{kind})?\?identifier=([^&]*)", reference)
        return (
            self._aliases[kind].get("|" * ("|" not in (token := unquote(conditional[1]))) + token)
            if conditional
            else None
        )

    def _documents(self, path: Path, before: int, advance: OnProgress) -> Iterator[tuple[int, bytes, bool]]:
        """Each line of NDJSON, or the whole of a file that is one document."""
        with open_text(path, advance, None) as text:
            is_json = path.name.lower().removesuffix(".gz").endswith(".json")
            block = text.read(limits.JSON_BYTES if is_json else limits.BATCH_BYTES).lstrip("\ufeff")
            first, _, rest = block.strip().partition("\n")
            if is_json and first and not (first.rstrip().endswith("}") and rest.lstrip().startswith("{")):
                if len(block) > limits.JSON_BYTES:
                    raise Refusal(
                        f"{path.name} is larger than {limits.JSON_BYTES // limits.MB} MB, the limit for a Bundle. "
                        "Export NDJSON."
                    )
                yield before + 1, block.encode(), True
                return
            while block:
                for line in block.encode().split(b"\n")[:-1]:
                    before += 1
                    if line.strip():
                        yield before, line, False
                block = text.read(limits.BATCH_BYTES)

    def _decode(self, document: bytes | msgspec.Raw, line: int) -> Resource | AnyResource:
        """No message of the decoder's is passed on whole, since it may quote a value."""
        if isinstance(document, bytes) and _is_too_deep(document):
            raise refusal(
                self.origin, line, f"the JSON is nested more than {limits.JSON_NESTING} deep, which is the limit."
            )
        try:
            try:
                return _DECODER.decode(document)
            except msgspec.ValidationError as error:
                if (other := _ANY.decode(document)).resource_type in (*_COLUMNS, "Bundle"):
                    place = "".join(re.findall(r" - at `\$\.?(.*)`", str(error)))
                    raise refusal(
                        self.origin, line, f"{other.resource_type}.{place} is not as FHIR R4 has it."
                    ) from None
                if not re.fullmatch("[A-Z][A-Za-z]{2,40}", other.resource_type) or other.resource_type.isupper():
                    raise refusal(self.origin, line, "the resourceType is not spelt as FHIR spells one.") from None
                return other
        except msgspec.ValidationError:
            raise refusal(self.origin, line, "this is not a FHIR resource: it has no resourceType.") from None
        except msgspec.DecodeError:
            raise refusal(
                self.origin, line, "this is not JSON, or is cut short. NDJSON has one whole resource on each line."
            ) from None

    def _add(
        self, resource: Resource | AnyResource, line: int, urls: FullUrls, *, is_whole: bool = False, url: str = ""
    ) -> None:
        if isinstance(resource, AnyResource):
            self.counts[resource.resource_type] += 1
            return
        self.counts[name := type(resource).__name__] += 1
        if (waiting := self._waiting.get(name)) is None:
            if isinstance(resource, Bundle):
                self._add_entries(resource, line, is_whole)
            elif isinstance(resource, OperationOutcome) and {"error", "fatal"} & {
                each.severity for each in resource.issue
            }:
                raise refusal(
                    self.origin, line, "the server reports an error, so the export may be incomplete. Export it again."
                )
            return
        key = resource.id or _last_part(url)
        if not key:
            raise refusal(self.origin, line, f"the {name} has no id.")
        if resource.is_in_error:
            self.withdrawn[name][key] = resource.meta.last_updated
            return
        if cause := resource.unsafe_because:
            raise refusal(self.origin, line, f"the {name} {cause}.")
        if isinstance(resource, Identified):
            aliases = self._aliases[name]
            tokens = (
                f"{system}|{each.value}" for each in resource.identifier if each.value for system in (each.system, "")
            )
            for alias in key, url, *tokens:  # one that two resources share names neither
                aliases[alias] = key if aliases.get(alias, key) == key else None
        for row in resource.rows(urls):
            waiting.append((line, key, resource.meta.last_updated, resource.status, *row))

    def _add_entries(self, bundle: Bundle, line: int, is_whole: bool) -> None:
        """In a file that is one Bundle, an entry's number stands for its line."""
        entries = [(line + at * is_whole, entry) for at, entry in enumerate(bundle.entry)]
        held = [
            (place, entry.full_url, self._decode(entry.resource, place))
            for place, entry in entries
            if len(entry.resource)
        ]
        urls = {
            url: f"{getattr(each, 'resource_type', type(each).__name__)}/{each.id or _last_part(url)}"
            for _, url, each in held
            if url
        }
        for place, url, resource in held:
            self._add(resource, place, urls, url=url)
        for place, entry in entries:
            if entry.request.method == "DELETE":
                if not (deleted := re.search(_LITERAL.format(r"([A-Z]\w+)"), entry.request.url)):
                    raise refusal(self.origin, place, "a deletion does not name its resource as Type/id.")
                self.withdrawn[deleted[1]][deleted[2]] = None

    def _flush(self) -> None:
        for name, rows in self._waiting.items():
            if rows:
                self._spools[name].add(_frame(name, rows))
                rows.clear()

    def _check_counts(self) -> None:
        listed = Counter[str]()
        manifest = self.adapter.manifest
        for file in *manifest.output, *manifest.deleted, *manifest.error:
            listed[file.type] += file.count if file.count is not None else 1
        for name, count in listed.items():
            if name in (*_COLUMNS, "Bundle", "OperationOutcome") and self.counts[name] < count:
                raise Refusal(
                    f"The manifest lists {counted(count, name)} or more, "
                    f"and the files have {self.counts[name]:,}. Download them again."
                )
        for name, count in sorted(self.counts.items()):
            if name not in (*_COLUMNS, "Bundle"):
                self.adapter.remarks[f"{name} resources, not read"] += count
        for name in _COLUMNS:
            self.adapter.remarks[f"{name} resources deleted or entered in error"] += len(self.withdrawn[name])


def _frame(name: str, rows: Sequence[tuple[object, ...]]) -> pl.DataFrame:
    cells = zip(*rows, strict=True) if rows else [()] * len(_COLUMNS[name])
    return pl.DataFrame(
        [
            pl.Series(column, own, pl.Int64 if column == "line" else pl.String)
            for column, own in zip(_COLUMNS[name], cells, strict=True)
        ]
    )


def _last_part(url: str) -> str:
    return re.split("[:/]", url)[-1]


def _is_too_deep(document: bytes) -> bool:
    if document.count(b"{") + document.count(b"[") <= limits.JSON_NESTING:
        return False
    brackets = np.frombuffer(
        _STRING.sub(b"", document).translate(None, bytes(set(range(256)) - set(b"{}[]"))), np.uint8
    )
    return bool(
        np.cumsum(np.where(np.isin(brackets, list(b"{[")), np.int8(1), np.int8(-1)), dtype=np.int32).max(initial=0)
        > limits.JSON_NESTING
    )
