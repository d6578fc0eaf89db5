# A maze of walls. Set world.file to learn a route on your own grid or Nav2 map.
extends: cliff
world:
  file: gridworld
