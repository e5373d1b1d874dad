"""The resources that become events: drugs, observations and the answers to questionnaires."""

from collections.abc import Iterable, Iterator

from mhmodels.sources.formats.fhir.elements import Coding, Concept, Element, FullUrls, Period, Reference
from mhmodels.sources.formats.fhir.resources import Identified, Resource, Row

_NONE, _NO_CODE = Reference(), Concept()
_COLUMNS = "patient start end part code name value medication"


def _coded(concept: Concept) -> tuple[str | None, str | None]:
    """Its code, and what it is called. Text with no code stands for both."""
    first = concept.coding[0] if concept.coding else Coding()
    return first.code or concept.text, first.display or concept.text


def _text(number: float | None) -> str | None:
    return None if number is None else repr(number)


class Medication(Identified):
    columns = "code name"
    code: Concept = _NO_CODE

    def rows(self, urls: FullUrls) -> Iterable[Row]:
        yield _coded(self.code)


class Contained(Element):
    id: str = ""
    resource_type: str = ""
    code: Concept | tuple[Concept, ...] | str = _NO_CODE


class _Drug(Resource):
    columns = _COLUMNS
    subject: Reference = _NONE
    medication_codeable_concept: Concept = _NO_CODE
    medication_reference: Reference = _NONE
    contained: tuple[Contained, ...] = ()

    def _row(self, urls: FullUrls, start: str | None, end: str | None) -> Row:
        within = (each.code for each in self.contained if f"#{each.id}" == self.medication_reference.reference)
        concept = next((each for each in within if isinstance(each, Concept)), self.medication_codeable_concept)
        return (
            self.subject.target(urls),
            start,
            end,
            None,
            *_coded(concept),
            None,
            self.medication_reference.target(urls),
        )


class MedicationRequest(_Drug):
    authored_on: str | None = None
    do_not_perform: bool = False

    def rows(self, urls: FullUrls) -> Iterable[Row]:
        return [] if self.do_not_perform else [self._row(urls, self.authored_on, None)]


class MedicationStatement(_Drug):
    date_asserted: str | None = None
    effective_date_time: str | None = None
    effective_period: Period = Period()

    def rows(self, urls: FullUrls) -> Iterable[Row]:
        start = self.effective_date_time or self.effective_period.start or self.date_asserted
        yield self._row(urls, start, self.effective_period.end)


class Quantity(Element):
    value: float | None = None


class Component(Element):
    code: Concept = _NO_CODE
    value_quantity: Quantity = Quantity()
    value_integer: int | None = None
    value_boolean: bool | None = None
    value_codeable_concept: Concept = _NO_CODE


class Observation(Resource):
    columns = _COLUMNS
    subject: Reference = _NONE
    effective_date_time: str | None = None
    effective_instant: str | None = None
    effective_period: Period = Period()
    issued: str | None = None
    code: Concept = _NO_CODE
    value_quantity: Quantity = Quantity()
    value_integer: int | None = None
    value_boolean: bool | None = None
    value_codeable_concept: Concept = _NO_CODE
    component: tuple[Component, ...] = ()

    def rows(self, urls: FullUrls) -> Iterable[Row]:
        """One for it, and one for each component. A coded answer is part of the code."""
        start = self.effective_date_time or self.effective_instant or self.effective_period.start or self.issued
        parts: tuple[Observation | Component, ...] = (self, *self.component)
        for number, part in enumerate(parts):
            numbers = part.value_quantity.value, part.value_integer, part.value_boolean
            value = next((float(each) for each in numbers if each is not None), None)
            code, name = _answered(_coded(part.code), _coded(part.value_codeable_concept))
            yield (
                self.subject.target(urls),
                start,
                None,
                str(number) if number else None,
                code,
                name,
                _text(value),
                None,
            )


def _answered(question: tuple[str | None, str | None], answer: tuple[str | None, str | None]) -> Row:
    if not (question[0] and answer[0]):
        return question
    return f"{question[0]}={answer[0]}", f"{question[1] or question[0]}: {answer[1] or answer[0]}"


class Answer(Element):
    value_decimal: float | None = None
    value_integer: int | None = None
    value_boolean: bool | None = None
    value_quantity: Quantity = Quantity()
    value_coding: Coding = Coding()
    item: tuple[Item, ...] = ()


class Item(Element):
    link_id: str = ""
    text: str | None = None
    answer: tuple[Answer, ...] = ()
    item: tuple[Item, ...] = ()


def _answers(items: Iterable[Item]) -> Iterator[tuple[Item, Answer]]:
    for item in items:
        for answer in item.answer:
            yield item, answer
            yield from _answers(answer.item)
        yield from _answers(item.item)


class QuestionnaireResponse(Resource):
    columns = _COLUMNS
    subject: Reference = _NONE
    questionnaire: str = ""
    authored: str | None = None
    item: tuple[Item, ...] = ()

    def rows(self, urls: FullUrls) -> Iterable[Row]:
        """One for each answer that is a number or a code. Free text is not read."""
        form = self.questionnaire.partition("|")[0].rpartition("/")[2]
        for number, (item, answer) in enumerate(_answers(self.item), 1):
            numbers = answer.value_decimal, answer.value_integer, answer.value_boolean, answer.value_quantity.value
            value, chosen = next((float(each) for each in numbers if each is not None), None), answer.value_coding
            if value is not None or chosen.code:
                code, name = _answered((f"{form}/{item.link_id}", item.text), (chosen.code, chosen.display))
                yield self.subject.target(urls), self.authored, None, str(number), code, name, _text(value), None


# Each with the family of its codes.
EVENT_RESOURCES: dict[type[Resource], str] = {
    MedicationRequest: "drug",
    MedicationStatement: "drug",
    Observation: "observation",
    QuestionnaireResponse: "questionnaire",
}
