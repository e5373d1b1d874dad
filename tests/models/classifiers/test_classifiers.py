import sys
import time
from dataclasses import replace

import numpy as np
import pytest
import torch

from mhmodels.models.catalogue import NOTE_CLASSIFIERS, classifier_class
from mhmodels.models.classifiers import networks
from mhmodels.models.classifiers.architecture import TextNetwork
from mhmodels.models.classifiers.attribution import attribute
from mhmodels.models.classifiers.batching import Batcher
from mhmodels.models.classifiers.classifier import ClassifierContext
from mhmodels.models.classifiers.comparison import Predictions as OnTest
from mhmodels.models.classifiers.corpus import Corpus
from mhmodels.models.classifiers.key_words import in_context, key_word
from mhmodels.models.classifiers.lexicon import clinical_stems
from mhmodels.models.classifiers.tokens import placed_stems, stems
from mhmodels.models.classifiers.trained import TrainedClassifier, train_each
from mhmodels.models.classifiers.training import TrainConfig, initialise_to_prior, train
from mhmodels.models.classifiers.vocabulary import word_vectors
from mhmodels.operations.demo import SMALL_ENCODER

pytestmark = pytest.mark.usefixtures("few_epochs")


@pytest.fixture(scope="module")
def context(splits, few_epochs):
    return ClassifierContext(
        splits.train, splits.validation, encoder=SMALL_ENCODER, frozen_encoders=["no/such model", SMALL_ENCODER]
    )


@pytest.fixture(scope="module")
def trained(context):
    return {each.name: each for each in train_each(list(NOTE_CLASSIFIERS), context)}


@pytest.mark.parametrize("name", NOTE_CLASSIFIERS)
def test_a_classifier_learns_and_comes_back_from_files_that_hold_no_word(trained, splits, name, tmp_path):
    assert OnTest.of(trained[name], splits.test).micro_f1(splits.test.labels) > 0.8
    trained[name].save(tmp_path)
    assert {file.suffix for file in tmp_path.iterdir()} <= {".json", ".safetensors"}
    assert name == "bert" or not [file for file in tmp_path.iterdir() if b"footbal" in file.read_bytes()]
    texts = [*splits.test.texts[:5], "", "the", "unheard " * 3000]
    assert np.array_equal(
        TrainedClassifier.load(name, tmp_path).classifier.probabilities(texts),
        trained[name].classifier.probabilities(texts),
    )


@pytest.mark.parametrize("name", [name for name, spec in NOTE_CLASSIFIERS.items() if spec.has_word_attributions])
def test_padding_changes_no_networks_result(name):
    torch.manual_seed(0)
    network, tokens = (
        TextNetwork(classifier_class(name).default_architecture, 50, 3).eval(),
        torch.randint(1, 50, (4, 23)),
    )
    mask = torch.arange(23) < torch.tensor([[23], [1], [8], [14]])
    together = network(tokens * mask, mask)
    for row, length in enumerate(mask.sum(1)):
        assert torch.allclose(network(tokens[[row], :length], mask[[row], :length]), together[row], atol=1e-5)


def test_fusion_reads_a_known_patient_with_the_fold_that_never_saw_them(trained, context):
    fusion, notes = trained["fusion"].classifier, context.train.joined(context.validation)
    assert fusion.encoder.name == SMALL_ENCODER
    assert np.allclose(fusion.probabilities(notes.texts, notes.patients), fusion.held_out(context)[0], atol=2e-3)
    assert not np.allclose(fusion.probabilities(notes.texts), fusion.held_out(context)[0], atol=2e-3)


def test_with_no_time_left_each_model_still_comes_or_says_why_not(context):
    remarks = []
    late = replace(context, deadline=time.monotonic(), remark=remarks.append, encoder="no/such model")
    assert [each.name for each in train_each(["fusion", "cnn", "bert"], late)] == ["fusion", "cnn"]
    assert {remark.split()[0] for remark in remarks} == {"fusion", "cnn", "bert"}


def test_a_busy_machine_gives_the_same_fusion(trained, context, splits):
    late = classifier_class("fusion").fit(replace(context, deadline=time.monotonic()))
    assert np.array_equal(
        late.probabilities(splits.test.texts), trained["fusion"].classifier.probabilities(splits.test.texts)
    )


def test_fusion_says_so_when_its_minutes_cannot_hold_the_encoder(context):
    remarks = []
    assert classifier_class("fusion").fit(replace(context, budget=1e-3, remark=remarks.append)).encoder is None
    assert f"does without the encoder {SMALL_ENCODER}" in remarks[-1]


def test_without_gensim_a_network_says_how_to_get_it_and_the_others_are_trained(context, monkeypatch):
    monkeypatch.setitem(sys.modules, "gensim", None)
    remarks = []
    assert [each.name for each in train_each(["svm", "cnn"], replace(context, remark=remarks.append, shared={}))] == [
        "svm"
    ]
    assert "scripts/install-gensim" in remarks[0]


def test_the_search_tries_other_settings_and_keeps_the_best(context, monkeypatch):
    tried = []

    def scripted(network, *_):
        tried.append(network)
        return [0.2, 0.4, 0.7, 0.1][len(tried) - 1]

    monkeypatch.setattr(networks, "train", scripted)
    kept = classifier_class("lstm").fit(replace(context, train=context.train.take(np.arange(32)), trials=4, shared={}))
    assert len(tried) == 4
    assert len({repr(network) for network in tried}) > 2
    assert kept.network is tried[2]


def test_word_vectors_come_from_a_file_by_their_stems(tmp_path):
    (file := tmp_path / "pubmed.txt").write_text("3 2\nVoices 1 0\nvoice 5 5\nsleeping -1 0\n")
    vectors = word_vectors(["voic", "sleep", "other"], [], 400, file, 0)
    assert vectors.shape == (5, 2)
    assert vectors[2, 0] == -vectors[3, 0] > 0 == vectors[2, 1]


@pytest.mark.parametrize("name", ["cb_atn", "cb_mh"])
def test_integrated_gradients_add_up_and_find_the_word(trained, name):
    text, model = "Talked about the bus. Her anxiety is severe. Talked about the dog.", trained[name].classifier
    found = attribute(model, text, 0)
    blank = model.network.from_embeddings(
        torch.zeros(1, len(found.tokens), 400), torch.ones(1, len(found.tokens), dtype=bool)
    )
    change = torch.tensor(model.probabilities([text])[0, 0]).logit() - blank[0, 0]
    assert found.is_complete
    assert change > 1
    assert found.attributions.sum() == pytest.approx(change.item(), rel=0.05)
    in_sentence = np.array([token.stem in ("anxieti", "sever") for token in found.tokens])
    assert found.attributions[in_sentence].sum() > 2 * abs(found.attributions[~in_sentence].sum())
    assert key_word(text, found.tokens, found.attributions, clinical_stems()).token.stem == "anxieti"


@pytest.mark.parametrize(
    ("text", "status"),
    [
        ("A long history of depression, treated.", "affirmed"),
        ("No alcohol. Depression is worse.", "affirmed"),
        ("Denies voices but depression persists.", "affirmed"),
        ("No improvement in her depression.", "affirmed"),
        ("No evidence of mania, psychosis or depression.", "negated"),
        ("She doesn't report depression.", "negated"),
        ("Depression was ruled out.", "negated"),
        ("Depression: nil", "negated"),
        ("Mother had depression.", "unclear"),
        ("Impression: ?depression", "unclear"),
        ("No " + "word " * 15 + "depression", "affirmed"),
    ],
)
def test_a_key_words_context(text, status):
    (token,) = (token for token in placed_stems(text) if token.stem == "depress")
    assert in_context(text, token)[1] == status


def test_negations_are_kept_and_umls_files_replace_the_lexicon(tmp_path):
    assert stems("She is not sleeping and doesn't eat; no voices") == ["not", "sleep", "doesn't", "eat", "no", "voic"]
    (tmp_path / "MRSTY.RRF").write_text("C1|T048|x\nC2|T023|x\n")
    terms = (("C1", "ENG", "Paranoia"), ("C1", "FRE", "Délire"), ("C1", "ENG", "Paranoid state"), ("C2", "ENG", "Arm"))
    (tmp_path / "MRCONSO.RRF").write_text(
        "".join(f"{concept}|{language}{'|' * 13}{term}|0|\n" for concept, language, term in terms)
    )
    assert clinical_stems(tmp_path) == {"paranoia"}


def test_long_notes_with_little_to_learn_do_not_switch_off_the_dense_layer():
    random = np.random.default_rng(0)
    torch.manual_seed(0)
    ids, batcher = np.arange(320).astype(str), Batcher(random.integers(2, 500, (320, 64)))
    notes = Corpus(tuple("abcdefgh"), ids, ids, ids, random.random((320, 8)) < 0.3)
    network, active = TextNetwork(replace(classifier_class("cnn").default_architecture, embedding=20), 500, 8), []
    initialise_to_prior(network.output, notes.labels)
    network.dense.register_forward_hook(lambda _, __, units: active.append(int(units.any(0).sum())))
    train(network, batcher, batcher, ClassifierContext(notes, notes), TrainConfig(1e-3, batch_size=16, epochs=3))
    assert active[-1] > 10
