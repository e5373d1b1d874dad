from datetime import date

import pytest

from mhmodels.core import Refusal
from mhmodels.models.classifier_training.labelled import file_notes
from mhmodels.sources.parsing.cells import DateContext

SETS = [["low"], ["low", "voices"], ["tense", "voices"], ["tense"]] * 10


def read(tmp_path, header, rows):
    (tmp_path / "notes.tsv").write_text("".join("\t".join(row) + "\n" for row in [header, *rows]))
    return vars(file_notes(tmp_path / "notes.tsv", DateContext("UTC", date(2025, 1, 1)))).values()


@pytest.mark.parametrize("joined", [";".join, "#".join, " | ".join, str])
def test_labels_are_told_apart_as_annotation_tools_join_them(tmp_path, joined):
    train, *_ = read(tmp_path, ["text", "labels"], [[f"note {at}", joined(own)] for at, own in enumerate(SETS)])
    assert train.names == ("low", "tense", "voices")


def test_a_comma_is_part_of_a_label_unless_it_seems_to_separate_them(tmp_path):
    with pytest.raises(Refusal, match="a comma seems to separate"):
        read(tmp_path, ["text", "labels"], [[f"note {at}", ", ".join(own)] for at, own in enumerate(SETS)])
    train, *_ = read(tmp_path, ["text", "labels"], [[f"note {at}", f"mood, {own[0]}"] for at, own in enumerate(SETS)])
    assert train.names == ("mood, low", "mood, tense")


@pytest.mark.parametrize("has_patients", [False, True])
def test_no_text_is_in_two_splits(tmp_path, has_patients):
    texts = [spelling for at in range(100) for spelling in (f"note {at}", f"Note  {at}.")]
    header = ["text", "labels", "patient_id" if has_patients else "ward"]
    parts = read(tmp_path, header, [[text, "low", str(at)] for at, text in enumerate(texts)])
    numbers = [{text.strip(".").split()[1] for text in part.texts} for part in parts]
    assert sum(map(len, numbers)) == len(set.union(*numbers)) == 100
    assert has_patients or sum(map(len, parts)) == 200
