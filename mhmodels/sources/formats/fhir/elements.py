"""FHIR's data types, with only the elements that we read."""

from collections.abc import Mapping, Sequence

from msgspec import Struct

FullUrls = Mapping[str, str]  # a Bundle's entries, each as Type/id


class Element(Struct, frozen=True, gc=False, rename="camel", kw_only=True):
    pass


class Coding(Element):
    system: str = ""
    code: str | None = None
    display: str | None = None


class Concept(Element):
    coding: tuple[Coding, ...] = ()
    text: str | None = None

    def codes(self, *systems: str) -> list[str]:
        """Those whose system's address has one of these in it, if any is given."""
        return [
            each.code
            for each in self.coding
            if each.code and (not systems or any(name in each.system.lower() for name in systems))
        ]

    @property
    def code(self) -> str | None:
        return self.coding[0].code if self.coding else None


class Identifier(Element):
    system: str = ""
    value: str | None = None
    type: Concept = Concept()


class Reference(Element):
    reference: str | None = None
    type: str = ""
    identifier: Identifier | None = None
    display: str | None = None

    def target(self, urls: FullUrls) -> str | None:
        """As written, unless its Bundle has it. One by identifier alone is written as a conditional one."""
        if self.reference:
            return urls.get(self.reference, self.reference)
        return f"{self.type}?identifier={self.identifier.system}|{self.identifier.value}" if self.identifier else None


class Period(Element):
    start: str | None = None
    end: str | None = None


class Extension(Element):
    url: str = ""
    extension: tuple[Extension, ...] = ()
    value_coding: Coding | None = None
    value_codeable_concept: Concept = Concept()


class Meta(Element):
    last_updated: str | None = None
    security: tuple[Coding, ...] = ()
    tag: tuple[Coding, ...] = ()


def extension_codes(extensions: Sequence[Extension], ending: str) -> list[str]:
    """The codes in the extensions whose address ends so, and in those within them."""
    return [
        code
        for each in extensions
        if each.url.endswith(ending)
        for code in (
            each.value_coding and each.value_coding.code,
            each.value_codeable_concept.code,
            *extension_codes(each.extension, ""),
        )
        if code
    ]
