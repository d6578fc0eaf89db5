# Reach goals among four orbiting cylinders: stage 4's way of learning, in an easier world.
extends: tb3_stage4
world:
  file: tb3_stage3
run: {steps: 2000000}
