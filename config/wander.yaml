# Keep moving through cluttered rooms without contact.
task:
  kind: wander
