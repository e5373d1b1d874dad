"""Each patient's recent notes, and their stored scores, so that no note is scored twice."""

from dataclasses import dataclass
from datetime import date

import numpy as np
import polars as pl

from mhmodels.core.weeks import WEEK
from mhmodels.store import Connection
from mhmodels.store.vectors import HAS_TEXT

LATEST_NOTES, WEEKS = 20, 104


@dataclass(frozen=True)
class NoteScores:
    """One model's note scores. Notes are copied into the temporary table `recent`, so that scoring blocks no load."""

    connection: Connection
    model_version: str

    def choose_notes(self, cutoff: date, score_opted_out: bool) -> None:
        self.connection.execute(
            f"""
            drop table if exists pg_temp.recent;
            create temp table recent as
            with texts as (
                select cohort.patient_id, text_hash, max(written_at) as written_at,
                    bool_or(restricted is true) as restricted
                from raw.notes join derived.stg_patient_keys using (patient_id) join derived.cohort using (patient_key)
                where {HAS_TEXT} and written_at >= %(since)s and (%(all)s or not opted_out)
                    and cohort.patient_id not in (select ops.dead_patient_ids())
                group by 1, 2
            )
            select patient_id, text_hash, written_at::date as written_on, restricted from (
                select *, row_number() over (partition by patient_id order by written_at desc, text_hash) from texts
            ) as numbered where row_number <= {LATEST_NOTES};
            analyze recent;
            delete from coding.note_scores as scores where model_version != %(version)s or not exists (
                select from recent where (recent.patient_id, recent.text_hash) = (scores.patient_id, scores.text_hash)
            )
            """,
            {"since": cutoff - WEEKS * WEEK, "all": score_opted_out, "version": self.model_version},
        )

    def waiting(self) -> pl.DataFrame:
        """The notes with no score yet, by patient, starting with those who have the newest notes."""
        return self.connection.read_frame("""
            select patient_id, text_hash::text from recent left join coding.note_scores using (patient_id, text_hash)
            where probabilities is null order by max(written_on) over (partition by patient_id) desc, 1, 2
            """)

    def with_texts(self, notes: pl.DataFrame) -> pl.DataFrame:
        """Add each note's text. A note that has been withdrawn meanwhile is left out."""
        texts = self.connection.read_frame(
            "select distinct on (text_hash) text_hash::text, text from raw.notes where text_hash = any(%s::uuid[])",
            [notes["text_hash"].drop_nulls().to_list()],
        )
        return notes.join(texts, on="text_hash", maintain_order="left")

    def store(self, notes: pl.DataFrame, probabilities: np.ndarray) -> None:
        arrays = pl.Series(["{" + ",".join(f"{each:.5g}" for each in row) + "}" for row in probabilities.tolist()])
        scored = notes.select("patient_id", "text_hash", probabilities=arrays, model_version=pl.lit(self.model_version))
        self.connection.write_frame("coding.note_scores", scored)
