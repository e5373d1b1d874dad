category: Mental Health Act
table: legal_statuses
facts: stg_legal_statuses
has_ends: true
signals:
  - for_each:
      informal: informal stay
      detained: detention
      community_order: community treatment order
      recalled: recall to hospital
      conditional_discharge: conditional discharge
    name: legal_$key
    plural: legal_$key
    rows: status = '$key'
    one: $label
    many: {recalled: recalls to hospital}
    features: [ever, weeks_since]
  - for_each: {community_order: community treatment order, conditional_discharge: conditional discharge}
    name: under_$key
    rows: status = '$key'
    one: $label
    features: [current]
  - name: detention_ended
    at: end
    rows: status = 'detained'
    one: end of a detention
    features: [weeks_since]
