import hashlib
import subprocess
import sys
import time
from dataclasses import replace
from uuid import UUID

import numpy as np
import pytest

from mhmodels.cli.messages import describe
from mhmodels.core import Refusal
from mhmodels.models.encode import EncodeReport, encode, known_encoder
from mhmodels.models.encoder.encoder import Encoder, cosines
from tests.conftest import environment_of
from tests.models.encoder.conftest import SMALL


@pytest.fixture
def warehouse(new_warehouse):
    return new_warehouse(encoder=SMALL)


def using(warehouse, encoder):
    return replace(warehouse, settings=warehouse.settings.model_copy(update={"encoder": str(encoder)}))


def add_notes(warehouse, texts):
    """Each is written a day after the one before."""
    with warehouse.connect() as connection:
        connection.execute(
            """
            insert into raw.notes (patient_id, written_at, text)
            select 'a', date '2010-01-01' + day::integer, text
            from unnest(%s::text[]) with ordinality as new (text, day)
            """,
            [texts],
        )


def stored(warehouse):
    with warehouse.connect() as connection:
        found = connection.rows("select text_hash::text, vector from vectors.texts")
    return {key: np.frombuffer(bytes(vector), "<f2") for key, vector in found}


def key(text):
    return str(UUID(hashlib.md5(text.encode()).hexdigest()))


def visits(count):
    return [f"Visit {number}. Canary Quillfeather is sleeping better. " * 6 for number in range(count)]


def test_each_distinct_text_is_encoded_once_and_leaves_with_its_last_note(warehouse, plain):
    add_notes(warehouse, ["Low mood.", "Low mood.", "Slept well.", None, ""])
    assert encode(warehouse) == EncodeReport(encoded=2, waiting=0)
    found = np.stack([stored(warehouse)[key(text)] for text in ("Low mood.", "Slept well.")])
    assert cosines(found, plain(["Low mood.", "Slept well."])).min() > 0.999
    assert encode(warehouse) == EncodeReport(encoded=0, waiting=0)

    with warehouse.connect() as connection:
        connection.execute("delete from raw.notes where written_at = '2010-01-02'")
        connection.execute("update raw.notes set text = 'Slept badly.' where text = 'Slept well.'")
    assert encode(warehouse) == EncodeReport(encoded=1, waiting=0, deleted=1)
    assert stored(warehouse).keys() == {key("Low mood."), key("Slept badly.")}

    with warehouse.connect() as connection:
        connection.execute("delete from raw.notes")
    assert encode(using(warehouse, "/no/such/encoder")) == EncodeReport(encoded=0, waiting=0, deleted=2)
    assert known_encoder(warehouse) is None


def test_a_time_limit_leaves_the_oldest_waiting(warehouse):
    texts = visits(60)
    add_notes(warehouse, texts)
    report = encode(warehouse, minutes=1e-6)
    assert 0 < report.encoded == 60 - report.waiting < 60
    assert stored(warehouse).keys() == set(map(key, texts[-report.encoded :]))
    assert f"Still waiting: {report.waiting}." in describe(report)


def test_shards_split_the_texts_by_hash(warehouse):
    texts = visits(30)
    add_notes(warehouse, texts)
    for shard in range(3):
        mine = [text for text in texts if int(key(text)[:8], 16) % 3 == shard]
        assert encode(warehouse, shard=shard, shards=3) == EncodeReport(encoded=len(mine), waiting=0)
    assert len(stored(warehouse)) == 30


@pytest.mark.parametrize("options", [{"shard": 2, "shards": 2}, {"shards": 0}, {"minutes": 0}])
def test_senseless_options_are_refused(warehouse, options):
    with pytest.raises(Refusal, match=r"no shard|more than 0"):
        encode(warehouse, **options)


def test_a_load_can_replace_the_notes_while_they_are_encoded(warehouse, monkeypatch):
    add_notes(warehouse, visits(60))
    real = Encoder.encode

    def meanwhile(self, texts):
        with warehouse.connect() as other:
            locks = "select count(*) from pg_locks join pg_database on oid = database and datname = current_database()"
            assert other.value(f"{locks} where pid != pg_backend_pid() and locktype = 'advisory'") == 0
            other.execute("set lock_timeout = '5s'; truncate raw.notes")
        return real(self, texts)

    monkeypatch.setattr(Encoder, "encode", meanwhile)
    report = encode(warehouse)
    assert 0 < report.encoded < 60
    assert encode(warehouse) == EncodeReport(encoded=0, waiting=0, deleted=report.encoded)


def test_the_known_encoder_is_the_one_with_the_same_files(warehouse, encoder, folder):
    add_notes(warehouse, ["Low mood."])
    assert known_encoder(warehouse) is None
    encode(using(warehouse, folder))
    first = known_encoder(warehouse)
    assert (first.identity, first.name, first.dimension) == (encoder.identity, str(folder), 128)
    assert encode(warehouse).encoded == 0

    (folder / "tokenizer_config.json").write_text('{"do_lower_case": false}')
    assert known_encoder(using(warehouse, folder)) is None
    assert encode(using(warehouse, folder)).encoded == 1
    second = known_encoder(using(warehouse, folder))
    assert known_encoder(warehouse) == first != second

    folder.rename(folder.with_name("on another machine"))
    assert known_encoder(using(warehouse, folder)) == second


def test_nothing_to_encode_imports_no_model_library(warehouse):
    add_notes(warehouse, ["Low mood."])
    encode(warehouse)
    script = """
import sys
from mhmodels.cli.context import warehouse
from mhmodels.models.encode import encode, known_encoder
print(known_encoder(warehouse()).dimension, encode(warehouse()).encoded, {"torch", "transformers"} & set(sys.modules))
"""
    environment = environment_of(warehouse) | {"MHMODELS_ENCODER": SMALL}
    assert subprocess.check_output([sys.executable, "-c", script], env=environment, text=True) == "128 0 set()\n"


def test_a_killed_command_resumes(warehouse, encoder):
    texts = visits(800)
    add_notes(warehouse, texts)
    command = [sys.executable, "-m", "mhmodels", "encode", "--shard", "0/1"]
    environment = environment_of(warehouse) | {"MHMODELS_ENCODER": SMALL}
    with subprocess.Popen(command, env=environment) as first, warehouse.connect() as connection:
        while first.poll() is None and not connection.value("select count(*) from vectors.texts"):
            time.sleep(0.01)
        first.kill()
    kept = len(stored(warehouse))
    assert 0 < kept < 800

    second = subprocess.run(command, env=environment, capture_output=True, text=True, check=True)
    assert second.stdout == f"Texts encoded: {800 - kept}. Still waiting: 0.\n"
    assert "Encoding" in second.stderr
    assert "Quillfeather" not in second.stderr
    found = stored(warehouse)
    assert cosines(np.stack([found[key(text)] for text in texts[::40]]), encoder.encode(texts[::40])).min() > 0.999
