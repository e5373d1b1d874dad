-- Written by `make generate` from mhmodels/features/declared. Do not edit.
{{ history(ref('stg_legal_statuses'), [
    {"name": "legal_informal__total", "kind": "total", "value": "1", "rows": "change = 1 and (status = 'informal')", "windows": []},
    {"name": "legal_informal__last_day", "kind": "last", "value": "own_day", "rows": "change = 1 and (status = 'informal')", "windows": []},
    {"name": "legal_detained__total", "kind": "total", "value": "1", "rows": "change = 1 and (status = 'detained')", "windows": []},
    {"name": "legal_detained__last_day", "kind": "last", "value": "own_day", "rows": "change = 1 and (status = 'detained')", "windows": []},
    {"name": "legal_community_order__total", "kind": "total", "value": "1", "rows": "change = 1 and (status = 'community_order')", "windows": []},
    {"name": "legal_community_order__last_day", "kind": "last", "value": "own_day", "rows": "change = 1 and (status = 'community_order')", "windows": []},
    {"name": "legal_recalled__total", "kind": "total", "value": "1", "rows": "change = 1 and (status = 'recalled')", "windows": []},
    {"name": "legal_recalled__last_day", "kind": "last", "value": "own_day", "rows": "change = 1 and (status = 'recalled')", "windows": []},
    {"name": "legal_conditional_discharge__total", "kind": "total", "value": "1", "rows": "change = 1 and (status = 'conditional_discharge')", "windows": []},
    {"name": "legal_conditional_discharge__last_day", "kind": "last", "value": "own_day", "rows": "change = 1 and (status = 'conditional_discharge')", "windows": []},
    {"name": "under_community_order__open", "kind": "total", "value": "change", "rows": "status = 'community_order'", "windows": []},
    {"name": "under_conditional_discharge__open", "kind": "total", "value": "change", "rows": "status = 'conditional_discharge'", "windows": []},
    {"name": "detention_ended__last_day", "kind": "last", "value": "own_day", "rows": "change = -1 and (status = 'detained')", "windows": []},
]) }}
