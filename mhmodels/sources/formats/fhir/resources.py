"""The resources that we read, each of which makes flat rows of text."""

import binascii
import re
from collections.abc import Iterable
from email.message import Message
from functools import lru_cache
from typing import ClassVar

from msgspec import Raw, field

from mhmodels.sources.formats.fhir.elements import (
    Coding,
    Concept,
    Element,
    Extension,
    FullUrls,
    Identifier,
    Meta,
    Period,
    Reference,
    extension_codes,
)

Row = tuple[str | None, ...]
IN_ERROR = "entered-in-error"
_NONE, _NO_CODE = Reference(), Concept()
_RESTRICTED = {"R", "V"}
_READABLE = ("text/plain", "text/html", "application/xhtml+xml", "text/rtf", "application/rtf", "text/markdown")


class Resource(Element, tag_field="resourceType", tag=True):
    columns: ClassVar[str] = ""
    id: str | None = None
    meta: Meta = Meta()
    status: str | None = None
    modifier_extension: tuple[Extension, ...] = ()

    @property
    def unsafe_because(self) -> str | None:
        """FHIR forbids taking these for whole, ordinary resources."""
        if self.modifier_extension:
            return "has a modifierExtension, which may change its meaning. Export it without one, or leave it out"
        if self.meta.tag and any(each.code == "SUBSETTED" for each in self.meta.tag):
            return "is tagged SUBSETTED, so it lacks elements. Export it without _elements or _summary"
        return None

    @property
    def is_in_error(self) -> bool:
        return self.status == IN_ERROR

    def rows(self, urls: FullUrls) -> Iterable[Row]:
        """The cells of `columns`."""
        return ()


class Identified(Resource):
    """One that others may refer to by an identifier."""

    identifier: tuple[Identifier, ...] = ()


class PatientLink(Element):
    other: Reference = _NONE
    type: str = ""


class Patient(Identified):
    columns = "gender birthDate deceasedDateTime deceasedBoolean maritalStatus ethnicity recordNumber replacedBy"
    extension: tuple[Extension, ...] = ()
    gender: str | None = None
    birth_date: str | None = None
    deceased_date_time: str | None = None
    deceased_boolean: bool = False
    marital_status: Concept = _NO_CODE
    link: tuple[PatientLink, ...] = ()

    def rows(self, urls: FullUrls) -> Iterable[Row]:
        numbers = [each.value for each in self.identifier if "MR" in each.type.codes()]
        numbers += [each.value for each in self.identifier if each.system.endswith("/nhs-number")]
        races = [code for code in extension_codes(self.extension, "us-core-race") if code[0].isdigit()][:1]
        ethnicity = [code[0] for code in extension_codes(self.extension, "UKCore-EthnicCategory")] or races
        scottish = self.marital_status.codes("scotland")
        marital = f"Scotland {scottish[0]}" if scottish else self.marital_status.code
        if self.marital_status.codes("ukcore", "nhs.uk") == ["P"]:  # separated, which is HL7's L
            marital = "L"
        is_dead = self.deceased_boolean or {"1", "2"} & {
            *extension_codes(self.extension, "UKCore-DeathNotificationStatus")
        }
        survivors = (link.other.target(urls) for link in self.link if link.type == "replaced-by")
        yield (
            self.gender,
            self.birth_date,
            self.deceased_date_time,
            "true" if is_dead else None,
            marital,
            next(iter(ethnicity), None),
            next(iter(numbers), None),
            next(survivors, None),
        )


class Hospitalization(Element):
    extension: tuple[Extension, ...] = ()


class Encounter(Resource):
    columns = "patient class type serviceType serviceProvider start end partOf appointment admissionMethod"
    extension: tuple[Extension, ...] = ()
    kind: Coding = field(default=Coding(), name="class")
    type: tuple[Concept, ...] = ()
    service_type: Concept = _NO_CODE
    priority: Concept = _NO_CODE
    subject: Reference = _NONE
    appointment: tuple[Reference, ...] = ()
    period: Period = Period()
    hospitalization: Hospitalization = Hospitalization()
    service_provider: Reference = _NONE
    part_of: Reference = _NONE

    def rows(self, urls: FullUrls) -> Iterable[Row]:
        extensions = self.extension + self.hospitalization.extension
        methods = extension_codes(extensions, "UKCore-AdmissionMethod") if extensions else ()
        return [
            (
                self.subject.target(urls),
                self.kind.code,
                self.type[0].code if self.type else None,
                self.service_type.code,
                self.service_provider.target(urls),
                self.period.start,
                self.period.end,
                self.part_of.target(urls),
                self.appointment[0].target(urls) if self.appointment else None,
                methods[0] if methods else "11" if self.priority.code == "EL" else None,
            )
        ]


class Participant(Element):
    actor: Reference = _NONE


class Appointment(Resource):
    columns = "patient start appointmentType serviceType"
    appointment_type: Concept = _NO_CODE
    service_type: tuple[Concept, ...] = ()
    start: str | None = None
    participant: tuple[Participant, ...] = ()

    def rows(self, urls: FullUrls) -> Iterable[Row]:
        """One for each participant, since it takes the whole export to tell which are patients."""
        service = self.service_type[0].code if self.service_type else None
        for participant in self.participant or [Participant()]:
            yield participant.actor.target(urls), self.start, self.appointment_type.code, service


class EpisodeOfCare(Resource):
    columns = "patient start end type managingOrganization careTeam careManager"
    type: tuple[Concept, ...] = ()
    patient: Reference = _NONE
    managing_organization: Reference = _NONE
    period: Period = Period()
    care_manager: Reference = _NONE
    team: tuple[Reference, ...] = ()

    def rows(self, urls: FullUrls) -> Iterable[Row]:
        manager = self.care_manager.display or (self.care_manager.target(urls) or "").rpartition("/")[2] or None
        yield (
            self.patient.target(urls),
            self.period.start,
            self.period.end,
            self.type[0].code if self.type else None,
            self.managing_organization.target(urls),
            self.team[0].target(urls) if self.team else None,
            manager,
        )


class CareTeam(Identified):
    columns = "name patient start end managingOrganization"
    name: str | None = None
    subject: Reference = _NONE
    period: Period = Period()
    managing_organization: tuple[Reference, ...] = ()

    def rows(self, urls: FullUrls) -> Iterable[Row]:
        organization = (*self.managing_organization, _NONE)[0].target(urls)
        yield self.name, self.subject.target(urls), self.period.start, self.period.end, organization


class Organization(Identified):
    columns = "name"
    name: str | None = None

    def rows(self, urls: FullUrls) -> Iterable[Row]:
        yield (self.name,)


class Condition(Resource):
    columns = "patient start end clinicalStatus verificationStatus code system"
    clinical_status: Concept = _NO_CODE
    verification_status: Concept = _NO_CODE
    code: Concept = _NO_CODE
    subject: Reference = _NONE
    onset_date_time: str | None = None
    onset_period: Period = Period()
    abatement_date_time: str | None = None
    abatement_period: Period = Period()
    recorded_date: str | None = None

    @property
    def is_in_error(self) -> bool:
        return self.verification_status.code == IN_ERROR

    def rows(self, urls: FullUrls) -> Iterable[Row]:
        """It is dated when it was recorded, since an onset is often put in long afterwards."""
        systems = (
            ("icd10", self.code.codes("icd-10", "icd10")),
            ("icd9", self.code.codes("icd-9", "icd9")),
            ("snomed", self.code.codes("snomed")[:1]),
        )
        system, codes = next((pair for pair in systems if pair[1]), (None, []))
        yield (
            self.subject.target(urls),
            self.recorded_date or self.onset_date_time or self.onset_period.start or self.meta.last_updated,
            self.abatement_date_time or self.abatement_period.end or self.abatement_period.start,
            self.clinical_status.code,
            self.verification_status.code,
            " ".join(codes) or None,
            system,
        )


class Attachment(Element):
    content_type: str = ""
    data: str = ""
    creation: str | None = None


class Content(Element):
    attachment: Attachment = Attachment()


class Context(Element):
    period: Period = Period()


class Relation(Element):
    code: str = ""
    target: Reference = _NONE


class DocumentReference(Resource):
    columns = "patient date type restricted replaces text parse_error"
    doc_status: str | None = None
    type: Concept = _NO_CODE
    subject: Reference = _NONE
    date: str | None = None
    relates_to: tuple[Relation, ...] = ()
    security_label: tuple[Concept, ...] = ()
    content: tuple[Content, ...] = ()
    context: Context = Context()

    @property
    def is_in_error(self) -> bool:
        return IN_ERROR in (self.status, self.doc_status)

    def rows(self, urls: FullUrls) -> Iterable[Row]:
        """Attachments of one type are pages. Those of another are the same document again."""
        attached = [each.attachment for each in self.content]
        readable = [each for each in attached if each.data and _media(each.content_type)[0] in _READABLE]
        text = fault = None
        try:
            pages = (each for each in readable if each.content_type == readable[0].content_type)
            text = (
                "\n".join(binascii.a2b_base64(each.data).decode(_media(each.content_type)[1]) for each in pages) or None
            )
        except ValueError, LookupError:
            fault = "the attachment is not base64 of text in its stated charset"
        labels = {each.code for each in self.meta.security} | {
            code for each in self.security_label for code in each.codes()
        }
        day = (attached and attached[0].creation) or self.date or self.context.period.start or self.meta.last_updated
        replaced = (each.target.target(urls) for each in self.relates_to if each.code == "replaces")
        yield (
            self.subject.target(urls),
            day,
            self.type.code,
            "yes" if labels & _RESTRICTED else "no",
            next(replaced, None),
            text,
            fault,
        )


@lru_cache
def _media(content_type: str) -> tuple[str, str]:
    """The type and its charset, which is empty if it is not one for text. RTF is ASCII, but may carry stray bytes."""
    (header := Message())["content-type"] = content_type
    charset = header.get_content_charset("latin-1" if "rtf" in content_type else "utf-8")
    return header.get_content_type(), charset if re.match(
        "utf-?(8|16)|iso-8859|latin|windows-|cp1|(us-)?ascii", charset
    ) else ""


class Issue(Element):
    severity: str = ""


class OperationOutcome(Resource):
    issue: tuple[Issue, ...] = ()


class Request(Element):
    method: str = ""
    url: str = ""


class Entry(Element, gc=True):
    full_url: str = ""
    resource: Raw = Raw()
    request: Request = Request()


class Bundle(Resource, gc=True):
    entry: tuple[Entry, ...] = ()


class AnyResource(Element):
    resource_type: str
    id: str | None = None


READ = (Patient, Encounter, Appointment, EpisodeOfCare, CareTeam, Organization, Condition, DocumentReference)
