"""Puts notes together from the phrasebook's sentences."""

import numpy as np
import polars as pl

from mhmodels.simulate.draws import Choices, Ints, Rng, repeats
from mhmodels.simulate.groups import GROUPS
from mhmodels.simulate.wording.phrasebook import PRONOUNS, STYLES, Phrasebook

# A topic's bank of sentences, which may depend on the occasion, on how unwell the patient seems, and on their group.
_TOPICS = [
    "admin.any",
    "history.{group}",
    "background.any",
    "state.{level}",
    "symptoms.{group}_{activity}",
    "medication.{group}",
    "closing.any",
    "opening.{occasion}",
    "plan.{level}",
]
_HISTORY, _MEDICATION, _OPENING, _PLAN = 1, 5, 7, 8
_LEVELS, _LEVEL_EDGES = ["well", "strained", "unwell", "crisis"], [1.0, 1.9, 2.8]

_CLINICAL = [4, 5, 24, 40, 14, 5, 8]
_CLERICAL = [70, 4, 4, 2, 0, 2, 18]
# occasion: (median sentences between the opening and the plan, weights of the first seven topics)
_OCCASIONS = {
    "face_to_face": (15.5, _CLINICAL),
    "video": (13.0, _CLINICAL),
    "telephone": (7.0, _CLINICAL),
    "group": (5.0, _CLINICAL),
    "carer": (7.5, _CLINICAL),
    "review": (32.0, [5, 9, 28, 32, 12, 6, 8]),
    "dna": (1.2, _CLERICAL),
    "admin": (2.6, _CLERICAL),
    "crisis_assessment": (32.0, [3, 8, 27, 37, 14, 4, 7]),
    "home_treatment": (13.0, _CLINICAL),
    "ward": (11.0, _CLINICAL),
}
_COPIED_FORWARD = 0.09
_NOTES_PER_BATCH = 100_000


def compose(rng: Rng, notes: pl.DataFrame) -> pl.Series:
    """A text for each row of patient, occasion, sex, group, second_group, severity and style.

    Rows are in order of patient and time.
    """
    if notes.is_empty():
        return pl.Series(dtype=pl.String)
    patient = notes["patient"].to_numpy()
    phrasebook = Phrasebook(rng, variants=int(np.clip(len(notes) // 2_000, 10, 200)))
    notes = notes.with_columns(
        pl.col("occasion").replace_strict({name: n for n, name in enumerate(_OCCASIONS)}, return_dtype=pl.Int64),
        pl.col("sex").fill_null("other").replace_strict({sex: n for n, sex in enumerate(PRONOUNS)}),
        patient_draw=rng.random(patient.max() + 1)[patient],
    )
    banks = _bank_numbers(phrasebook)
    return pl.concat(_compose_some(rng, phrasebook, banks, some) for some in notes.iter_slices(_NOTES_PER_BATCH))


def _bank_numbers(phrasebook: Phrasebook) -> Ints:
    """The number of each sentence bank, indexed by [topic, occasion, group, level]."""
    number = {name: n for n, name in enumerate(phrasebook.bank_names)}
    banks = [
        number[topic.format(occasion=occasion, group=group.name, level=level, activity=activity)]
        for topic in _TOPICS
        for occasion in _OCCASIONS
        for group in GROUPS
        for level, activity in zip(_LEVELS, ["quiet", "quiet", "active", "active"], strict=True)
    ]
    return np.array(banks).reshape(len(_TOPICS), len(_OCCASIONS), len(GROUPS), len(_LEVELS))


def _compose_some(rng: Rng, phrasebook: Phrasebook, banks: Ints, notes: pl.DataFrame) -> pl.Series:
    occasion, style, sex = (notes[name].to_numpy() for name in ("occasion", "style", "sex"))
    medians, weights = zip(*_OCCASIONS.values(), strict=True)
    length = np.array(medians)[occasion] * np.array([each.length for each in STYLES])[style]
    body = np.minimum(length * rng.lognormal(0, 0.78, len(notes)), 250).astype(np.int64)
    has_plan = np.array([each is not _CLERICAL for each in weights])[occasion] & (rng.random(len(notes)) < 0.85)
    note, nth = repeats(1 + has_plan + body)

    topic = np.select(
        [nth == 0, (nth == 1) & has_plan[note]], [_OPENING, _PLAN], Choices(weights).draw(rng, occasion[note])
    )
    level = np.digitize(notes["severity"].to_numpy()[note] + rng.normal(0, 0.45, len(note)), _LEVEL_EDGES)
    of_second = rng.random(len(note)) < 0.25
    group = np.where(of_second, notes["second_group"].to_numpy()[note], notes["group"].to_numpy()[note])
    # Symptoms cross diagnostic lines.
    lasting = (topic == _HISTORY) | (topic == _MEDICATION)
    group = np.where(~lasting & (rng.random(len(note)) < 0.07), rng.integers(0, len(GROUPS), len(note)), group)
    # A patient's history and medication read the same from note to note.
    position = np.where(lasting, notes["patient_draw"].to_numpy()[note], rng.random(len(note)))
    sentence = phrasebook.choose(banks[topic, occasion[note], group, level], position)

    # Sorting puts each note in reading order, and two uses of one template side by side.
    keys = np.sort(note * phrasebook.size + sentence)
    keys = keys[np.diff(keys // phrasebook.variants, prepend=-1) > 0]
    note, sentence = np.divmod(keys, phrasebook.size)
    said = pl.DataFrame({"note": note, "text": phrasebook.say(sentence, style[note], sex[note])})
    fresh = said.set_sorted("note").group_by("note", maintain_order=True).agg("text")["text"].list.join("")
    return _copy_forward(rng, fresh.str.strip_chars_end(), notes["patient"])


def _copy_forward(rng: Rng, fresh: pl.Series, patient: pl.Series) -> pl.Series:
    """Paste the patient's last note under some notes, stale as it may be, as some authors do."""
    size = len(fresh)
    pastes = (patient == patient.shift(1)).fill_null(False) & pl.Series(rng.random(size) < _COPIED_FORWARD)
    heading = pl.Series([" ", "\n", "\n\nFrom last entry: ", "\nPrevious note: "]).gather(rng.integers(0, 4, size))
    pasted = [pl.when(pastes).then(part) for part in (heading, fresh.shift(1))]
    return pl.select(pl.concat_str(pl.lit(fresh), *pasted, ignore_nulls=True)).to_series()
