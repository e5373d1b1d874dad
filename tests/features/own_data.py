"""A trust's own events and features, and what the reference makes of them."""

from tests.features.reference.sheet import having, starts, still_open

CODES = {"Mood/PHQ-9": "phq_9_mood", "rx:sertraline": "sertraline_rx", "it's {{ 1 }} 100%": "it_s_1_100"}
DECLARATIONS = {
    "Own events.yml": """
signals:
  - name: mood
    plural: moods
    rows: code like 'Mood/%' and value >= 0
    one: mood score
    stale_after: 8
    followed_up_by: contact_with_patient
    features: [8w, open, latest, not_followed_up]
formulas:
  - name: is_low_and_unseen
    sql: mood >= 9 and contacts_4w = 0
    if_yes: Low, and not seen
    if_no: Not low and unseen
""",
    "contacts.yaml": """
facts: stg_contacts
signals:
  - for_each: {review: review, video: video call}
    name: missed_$key
    rows: kind = '$key' and attendance = 'dna'
    one: missed $label
    features: [weeks_since]
""",
}
ADDED = [
    *(
        pattern.format(name)
        for name in CODES.values()
        for pattern in ("events_{}_4w", "events_{}_26w", "weeks_since_event_{}", "event_{}", "event_{}_current")
    ),
    *("moods_8w", "moods_open", "mood", "mood_not_followed_up", "is_low_and_unseen"),
    *("weeks_since_missed_review", "weeks_since_missed_video"),
]


def with_own_features(warehouse):
    for name, text in DECLARATIONS.items():
        (warehouse.settings.folder("features") / name).write_text(text)
    return warehouse


def _latest(sheet, events, stale_after):
    last = max(events, key=lambda event: (event.at, event.cells["value"]), default=None)
    return last.cells["value"] if last and sheet.within(last.day, stale_after) else None


def own_data(sheet, known):
    for code, name in CODES.items():
        events = having(known["events"], "code", code)
        sheet.happened(starts(events), f"events_{name}", f"event_{name}")
        sheet[f"event_{name}"] = _latest(sheet, [each for each in events if each.cells["value"] is not None], 52)
        sheet[f"event_{name}_current"] = bool(still_open(events))
    moods = [each for each in having(known["events"], "code", "Mood/PHQ-9") if (each.cells["value"] or -1) >= 0]
    sheet.happened(starts(moods), "moods")
    seen = [
        each.day
        for each in known["contacts"]
        if each.cells["attendance"] in ("attended", None) and each.cells["kind"] != "carer"
    ]
    sheet["moods_open"], sheet["mood"] = len(still_open(moods)), _latest(sheet, moods, 8)
    sheet["mood_not_followed_up"] = bool(moods) and all(day <= max(starts(moods)) for day in seen)
    is_unseen = sheet["contacts_4w"] == 0
    sheet["is_low_and_unseen"] = is_unseen and (None if sheet["mood"] is None else sheet["mood"] >= 9)
    for kind in "review", "video":
        sheet.happened(
            starts(having(having(known["contacts"], "kind", kind), "attendance", "dna")), timed=f"missed_{kind}"
        )
