-- Written by `make generate` from mhmodels/features/declared. Do not edit.
{{ history(ref('stg_legal_statuses'), {
    "legal_informal__facts": "change = 1 and (status = 'informal')",
    "legal_detained__facts": "change = 1 and (status = 'detained')",
    "legal_community_order__facts": "change = 1 and (status = 'community_order')",
    "legal_recalled__facts": "change = 1 and (status = 'recalled')",
    "legal_conditional_discharge__facts": "change = 1 and (status = 'conditional_discharge')",
    "under_community_order__ends": "change = -1 and (status = 'community_order')",
    "under_conditional_discharge__ends": "change = -1 and (status = 'conditional_discharge')",
    "detention_ended__facts": "change = -1 and (status = 'detained')"
}) }}
