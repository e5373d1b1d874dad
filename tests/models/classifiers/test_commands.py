import csv
import json

import openpyxl
import pytest
from sklearn.metrics import f1_score

from mhmodels.cli.messages import describe
from mhmodels.core import Refusal
from mhmodels.core.settings import Settings
from mhmodels.models.classifier_training.notes import TrainingOptions, from_file
from mhmodels.models.classifiers.key_words import FALSE_NEGATIVE, FALSE_POSITIVE
from mhmodels.reports.classifiers.compare import compare_classifiers
from mhmodels.reports.classifiers.explain import ExplainOptions, explain_notes
from mhmodels.reports.classifiers.review import KEY, WORKBOOKS, read_review, summarise
from mhmodels.sources.parsing.cells import DateContext
from tests.models.classifiers.conftest import made_up_notes
from tests.reading import read_page, words


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    folder, notes = tmp_path_factory.mktemp("labelled"), made_up_notes(600)
    with (folder / "notes.csv").open("w", encoding="utf-16", newline="") as file:
        writer = csv.writer(file, delimiter="\t")
        writer.writerows([["Our notes"], ["ID", "Patient ID", "Labels", "Text", "Split"]])
        for at, (key, patient, labels, text) in enumerate(
            zip(notes.ids, notes.patients, notes.labels, notes.texts, strict=True)
        ):
            named = [name.upper() if at > 300 else name for name, has in zip(notes.names, labels, strict=True) if has]
            writer.writerow([key, patient, " ; ".join(named), text, "Train" if at < 300 else "TEST"])
    return from_file(Settings(home=folder / "home"), folder / "notes.csv")


def test_compare_writes_the_predictions_behind_its_report(source, tmp_path):
    comparison, test = compare_classifiers(source, ["SVM", " keyword"], TrainingOptions(), tmp_path), source.splits.test
    assert test.names == ("=sleep", "anxiety", "psychotic")
    with (tmp_path / "predictions.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert [(row["id"], row["model"]) for row in rows] == [
        (key, model) for model in ("keyword", "svm") for key in test.ids
    ]
    assert not any(row["labels_f1"].startswith("=") for row in rows)
    predicted = [[name in row["labels_f1"].lstrip("'").split(";") for name in test.names] for row in rows[300:]]
    f1, page = f1_score(test.labels, predicted, average="micro"), words(read_page(comparison.page))
    assert f"{f1:.3f} (" in page
    assert f"{f1:.3f} (" in describe(comparison)
    assert "10,000 resamples" in page
    assert not source.settings.home.exists()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("text\nSeen\n", "no column labels"),
        ("id,text,labels\n1,a,x\n1,b,y\n", "line 3: an earlier row has this id"),
        ("text,labels,split\na,x,holdout\n", "line 2: column split"),
        ("text,labels\na,x\nb,y\n", "too few labelled notes"),
    ],
)
def test_a_faulty_file_is_refused(source, tmp_path, text, cause):
    (tmp_path / "notes.csv").write_text(text)
    with pytest.raises(Refusal, match=cause):
        from_file(source.settings, tmp_path / "notes.csv")


def test_errors_go_out_blinded_and_the_answers_come_back(source, tmp_path, few_epochs, monkeypatch):
    monkeypatch.setattr(
        "mhmodels.models.classifiers.training.MAX_EPOCHS", 12
    )  # until its only errors are the miscoded notes
    asked, calendar = ExplainOptions("lstm", "Anxiety", notes=4), DateContext.of(source.settings)
    assert "add up" in describe(explain_notes(source, asked, TrainingOptions(), tmp_path))
    page = read_page(tmp_path / "explained.html")
    assert len(page.xpath("//section")) == 12
    assert "anxiety" in page.xpath("//section//mark[@class='key']/text()")
    assert not page.xpath("//b")
    errors = [about["error"] for about in json.loads((tmp_path / KEY).read_text()).values()]
    assert errors.count(FALSE_POSITIVE) == 4
    with pytest.raises(Refusal, match="there is no answer"):
        read_review(tmp_path, (), calendar)
    for name in WORKBOOKS:
        book = openpyxl.load_workbook(tmp_path / name)
        assert not [cell for row in book.active.iter_rows(values_only=True) for cell in row if "false" in str(cell)]
        for _, answer, note in book.active.iter_rows(min_row=5):
            answer.value = "YES" if "anxiety" in note.value else "no"
        book.save(tmp_path / name)
    assert f"of those agreed on: {len(errors)} of {len(errors)}" in describe(read_review(tmp_path, (), calendar))
    with pytest.raises(Refusal, match="holds a review already"):
        explain_notes(source, asked, TrainingOptions(), tmp_path)


def test_a_review_with_the_papers_counts_gives_its_agreement():
    """12 false positives and 4 misses that both would code, 2 misses that neither would, 3 split and 4 unsure."""
    rows = (
        [(FALSE_POSITIVE, True, True)] * 12 + [(FALSE_NEGATIVE, True, True)] * 4 + [(FALSE_NEGATIVE, False, False)] * 2
    )
    rows += [(FALSE_NEGATIVE, True, False)] * 3 + [(FALSE_NEGATIVE, None, True)] * 4
    said = describe(summarise(*(dict(enumerate(column)) for column in zip(*rows, strict=True))))
    for figure in "not sure of 4", "18 of 21 (85.7%)", "kappa: 0.50", "14 of 18 (77.8%)", "12 of 12", "2 of 6":
        assert figure in said
