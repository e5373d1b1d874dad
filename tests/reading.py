"""Reading a page as a person would."""

import re

from lxml import html


def read_page(file):
    """The parsed page, once it is seen to load and run nothing."""
    page = html.parse(file).getroot()
    assert not page.xpath("//script | //link | //iframe | //*[@href] | //@*[starts-with(name(), 'on')]")
    assert all(source.startswith("data:") for source in page.xpath("//@src"))
    assert not re.search(r"url\(|@import", "".join(page.xpath("//style/text()")))
    return page


def words(element):
    return " ".join(" ".join(element.itertext()).split())


def rows_under(page, heading):
    """The text of each row of the main table in that section."""
    own = f"preceding-sibling::h2[1][starts-with(., '{heading}')]"
    return [
        words(row)
        for row in page.xpath(f"//table[{own} and not(contains(@class, 'new'))]//tr[td and not(@class='running')]")
    ]
