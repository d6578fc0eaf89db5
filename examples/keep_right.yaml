# Wander along the walls, with the reward and the feature of keep_right.py.
extends: wander
task:
  plugin: keep_right.py
reward:
  function: keep_right
features:
  gap: {kind: plugin, function: right_gap_m, edges: [0.2, 0.28, 0.35, 0.42, 0.5, 0.8]}
  front: {kind: sector, from_deg: -18, to_deg: 18, edges: [0.28, 0.4, 0.65]}
  front_left: {kind: sector, from_deg: 18, to_deg: 54, edges: [0.26, 0.4]}
  front_right: {kind: sector, from_deg: -54, to_deg: -18, edges: [0.26, 0.36, 0.5, 0.7]}
  last: {kind: last_action}
tilings:
  - [gap, last]
  - [gap, front, front_left, front_right]
run:
  steps: 500000
