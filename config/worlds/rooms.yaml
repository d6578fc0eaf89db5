# A furnished flat of four rooms, joined in a ring by doorways 0.9 to 1.2 m wide.
bounds_m: [-4, -4, 4, 4]
start: {at_m: [-1, -1], yaw_deg: 0}
segments:
  - {from_m: [0.5, -4], to_m: [0.5, -2.4], thickness_m: 0.1}
  - {from_m: [0.5, -1.2], to_m: [0.5, 0.55], thickness_m: 0.1}
  - {from_m: [-4, 0.5], to_m: [-2.6, 0.5], thickness_m: 0.1}
  - {from_m: [-1.6, 0.5], to_m: [1.7, 0.5], thickness_m: 0.1}
  - {from_m: [2.6, 0.5], to_m: [4, 0.5], thickness_m: 0.1}
  - {from_m: [-0.3, 0.5], to_m: [-0.3, 1.6], thickness_m: 0.1}
  - {from_m: [-0.3, 2.6], to_m: [-0.3, 4], thickness_m: 0.1}
  - {from_m: [2.9, 4], to_m: [4, 2.9]}  # a screen across a corner
boxes:
  - {at_m: [-3.6, -1.8], size_m: [0.8, 2]}  # sofa
  - {at_m: [-2, -2.1], size_m: [0.9, 0.5], yaw_deg: 65}  # coffee table
  - {at_m: [-0.6, -3.8], size_m: [1.4, 0.4]}  # sideboard
  - {at_m: [3.7, -2.6], size_m: [0.6, 2.8]}  # kitchen counter
  - {at_m: [-3, 3.3], size_m: [2, 1.4]}  # bed
  - {at_m: [-3.3, 1.4], size_m: [0.5, 0.4], yaw_deg: 30}  # suitcase
  - {at_m: [1.1, 3.7], size_m: [1.4, 0.6]}  # desk
  - {at_m: [2.3, 2.1], size_m: [0.6, 0.6], yaw_deg: 40}  # armchair
circles:
  - {at_m: [1.6, -3], radius_m: 0.03}  # the dining table's legs
  - {at_m: [2.4, -3], radius_m: 0.03}
  - {at_m: [1.6, -1.8], radius_m: 0.03}
  - {at_m: [2.4, -1.8], radius_m: 0.03}
  - {at_m: [3.5, 0], radius_m: 0.2}  # bin
  - {at_m: [-3.5, -3.5], radius_m: 0.25}  # plant
  - {at_m: [-1.2, 3.2], radius_m: 0.12}  # lamp
  - {at_m: [0.8, 2.4], radius_m: 0.05}  # coat stand
