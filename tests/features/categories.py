"""The categories that an extract may hold."""


def _listed(words):
    return tuple(words.split())


SEXES = _listed("female male other")
ETHNICITIES = _listed("white black asian mixed other")
MARITAL_STATUSES = _listed("single married cohabiting divorced separated widowed")
CRISIS_KINDS = _listed(
    "triage home_treatment bed_management inpatient out_of_area street_triage decision_unit place_of_safety liaison "
    "other"
)
WARDS = _listed("acute picu high_dependency rehab secure continuing_care other")
CONTACT_KINDS = _listed("face_to_face telephone video group carer review other")
ATTENDANCES = _listed("attended dna cancelled")
SOURCES = _listed("gp primary_care acute ambulance carer community internal local_authority mental_health self other")
SERVICES = _listed(
    "community early_intervention outreach psychology substance_misuse older_adult forensic crisis other"
)
PRIORITIES = _listed("routine urgent emergency")
DISCHARGE_REASONS = _listed("complete dna declined internal no_need not_suitable security other")
RISKS = _listed(
    "suicide self_harm self_neglect substance_misuse violence forensic to_children absconding physical_health accident "
    "from_others"
)
FACTORS = _listed("emotional personal social severe_disturbance")
STATUSES = _listed("informal detained community_order recalled conditional_discharge")
