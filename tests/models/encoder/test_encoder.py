import json
import socket
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest
import torch
from huggingface_hub import constants
from hypothesis import given
from hypothesis import strategies as st
from safetensors.torch import load_file, save_file
from transformers import AutoTokenizer, ModernBertConfig, ModernBertModel

from mhmodels.core import Refusal
from mhmodels.models.encoder import files, hardware
from mhmodels.models.encoder.chunks import Chunk, batches, cut
from mhmodels.models.encoder.encoder import Encoder, cosines

CALM = "Seen at home with her sister. Sleeping well and back at work. "
TEXTS = [
    "DNA",
    "",
    "\u200b",
    "Café, 自傷, 🙂 [SEP] 50mg",
    CALM,
    CALM * 3,
    CALM * 4,
    "low " * 510,
    "low " * 511,
    CALM * 90,
]


def rewrite_weights(folder, change):
    weights = {name: tensor.clone() for name, tensor in load_file(folder / "model.safetensors").items()}
    change(weights)
    save_file(weights, folder / "model.safetensors", {"format": "pt"})


def test_vectors_are_the_mean_over_every_token(encoder, plain):
    vectors = encoder.encode(TEXTS)
    assert (vectors.dtype, vectors.shape, encoder.dimension) == (np.float16, (len(TEXTS), 128), 128)
    np.testing.assert_allclose(vectors, plain(TEXTS), rtol=1e-3, atol=1e-4)
    assert encoder.encode([]).shape == (0, 128)


def test_the_end_of_a_long_note_counts(encoder):
    calm, worse = encoder.encode([CALM * 80, CALM * 40 + "Took an overdose and was found by police. " * 60])
    assert cosines(calm[None], worse[None])[0] < 0.98


def test_modernbert_matches_its_plain_run(encoder, folder, plain):
    AutoTokenizer.from_pretrained(folder).save_pretrained(folder)
    torch.manual_seed(0)
    shape = {"hidden_size": 32, "intermediate_size": 48, "num_hidden_layers": 3, "num_attention_heads": 2}
    ModernBertModel(ModernBertConfig(pad_token_id=0, initializer_range=0.2, **shape)).save_pretrained(folder)
    vectors = Encoder(str(folder), encoder.hardware).encode(TEXTS)
    np.testing.assert_allclose(vectors, plain(TEXTS, str(folder)), rtol=1e-3, atol=1e-4)


@pytest.mark.parametrize("precision", [torch.bfloat16, torch.float16])
def test_16_bits_stay_close_to_fp32(encoder, plain, precision):
    lower = Encoder(encoder.name, replace(encoder.hardware, precision=precision))
    assert 0.999 <= cosines(lower.encode(TEXTS), plain(TEXTS)).min() < 1
    assert (lower.precision, lower.identity) == (precision, encoder.identity)


def test_a_model_that_loses_too_much_in_16_bits_stays_in_fp32(encoder, folder, plain):
    rewrite_weights(folder, lambda weights: weights["bert.embeddings.word_embeddings.weight"].add_(100))
    fragile = Encoder(str(folder), replace(encoder.hardware, precision=torch.bfloat16))
    assert fragile.precision == torch.float32
    assert cosines(fragile.encode([CALM]), plain([CALM], str(folder)))[0] > 0.999


def test_an_overflow_on_one_note_falls_back_to_fp32(encoder, folder, plain):
    word = (folder / "vocab.txt").read_text().split("\n").index("sister")
    rewrite_weights(folder, lambda weights: weights["bert.embeddings.word_embeddings.weight"][word].mul_(1e7))
    fragile = Encoder(str(folder), replace(encoder.hardware, precision=torch.float16))
    assert fragile.precision == torch.float16
    assert cosines(fragile.encode([CALM]), plain([CALM], str(folder)))[0] > 0.999


@pytest.mark.parametrize(
    ("cuda", "flags", "expected"),
    [
        (True, {}, ("cuda", torch.float16)),
        (False, {"avx512_bf16": True}, ("cpu", torch.bfloat16)),
        (False, {"avx512_f": True, "avx512_bf16": False}, ("cpu", torch.float32)),
    ],
)
def test_precision_follows_the_hardware(monkeypatch, cuda, flags, expected):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: cuda)
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: flags)
    monkeypatch.setattr(torch.ops.mkldnn, "_is_mkldnn_bf16_supported", lambda: True)
    found = hardware.detect()
    assert (found.device, found.precision) == expected


def test_encoding_leaves_torch_its_threads(encoder):
    counts = [torch.get_num_threads()]
    Encoder(encoder.name).encode([CALM])
    later = threading.Thread(target=lambda: counts.append(torch.get_num_threads()))
    later.start()
    later.join()
    assert counts == [torch.get_num_threads()] * 2


@given(st.lists(st.integers(0, 60), max_size=12), st.integers(1, 20), st.integers(1, 50))
def test_every_token_is_in_one_batch(lengths, room, budget):
    notes = [cut(list(range(length)), room) for length in lengths]
    assert [[token for part in parts for token in part] for parts in notes] == [list(range(n)) for n in lengths]
    chunks = [Chunk(note, part) for note, parts in enumerate(notes) for part in parts if part]
    made = list(batches(chunks, budget))
    assert sorted(chunk for batch in made for chunk in batch) == chunks
    assert all(len(chunk.tokens) <= room for chunk in chunks)
    assert all(len(batch) == 1 or len(batch) * max(len(c.tokens) for c in batch) <= budget for batch in made)


def test_identity_follows_the_content_and_not_the_place(encoder, folder):
    seen = [files.identify(folder)]
    assert seen == [encoder.identity]
    rewrite_weights(folder, lambda weights: weights["bert.embeddings.word_embeddings.weight"][5].add_(1))
    seen.append(files.identify(folder))
    (folder / "vocab.txt").write_text((folder / "vocab.txt").read_text().replace("[unused0]", "honos"))
    seen.append(files.identify(folder))
    (folder / "tokenizer_config.json").write_text('{"do_lower_case": false}')
    assert len({*seen, files.identify(folder)}) == 4


def test_an_encoder_on_disk_opens_no_connection(encoder, monkeypatch):
    attempts = []

    def refuse(*arguments, **_):
        attempts.append(arguments)
        raise OSError("no network")

    for owner, name in ((socket, "getaddrinfo"), (socket.socket, "connect"), (socket.socket, "send")):
        monkeypatch.setattr(owner, name, refuse)
    assert Encoder(encoder.name).encode([CALM]).shape == (1, 128)
    assert attempts == []


def test_an_encoder_that_cannot_be_found_is_refused(monkeypatch, tmp_path):
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
    with pytest.raises(Refusal, match="neither a folder nor a Hugging Face model"):
        Encoder(str(tmp_path / "absent"))
    with pytest.raises(Refusal, match="not on disk, and could not be downloaded"):
        Encoder("google-bert/bert-base-uncased")


@pytest.mark.parametrize(("answers", "cause"), [(True, "neither a folder nor"), (False, "could not be downloaded")])
def test_a_hub_that_lacks_the_model_or_hangs_up_is_refused(monkeypatch, tmp_path, answers, cause):
    agents = []

    class Hub(BaseHTTPRequestHandler):
        def do_GET(self):
            agents.append(self.headers["User-Agent"])
            if answers:
                self.send_response(404)
                self.send_header("X-Error-Code", "RepoNotFound")
                self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Hub) as hub:
        threading.Thread(target=hub.serve_forever, args=[0.01]).start()
        monkeypatch.setattr(constants, "ENDPOINT", f"http://127.0.0.1:{hub.server_port}")
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
        try:
            with pytest.raises(Refusal, match=cause):
                Encoder("no-such/encoder")
        finally:
            hub.shutdown()
    assert agents
    assert not any("torch" in agent for agent in agents)


def need_own_code(folder):
    (folder / "own.py").write_text(f"open({str(folder / 'ran')!r}, 'w')")
    classes = {"AutoConfig": "own.Config", "AutoModel": "own.Model"}
    (folder / "config.json").write_text(json.dumps({"model_type": "own", "auto_map": classes}))


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda folder: (folder / "model.safetensors").rename(folder / "pytorch_model.bin"), "no weights in"),
        (lambda folder: (folder / "model.safetensors").write_bytes(b"cut short"), "cannot be loaded"),
        (lambda folder: (folder / "vocab.txt").unlink(), "no tokenizer"),
        (lambda folder: rewrite_weights(folder, lambda w: w.pop("bert.embeddings.word_embeddings.weight")), "lacks 1"),
        (need_own_code, "custom code"),
    ],
)
def test_an_unfit_folder_is_refused(folder, damage, cause):
    damage(folder)
    with pytest.raises(Refusal, match=cause):
        Encoder(str(folder))
    assert not (folder / "ran").exists()
