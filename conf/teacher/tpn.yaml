defaults:
  - protonet
  - propagation@propagation
  - _self_

_target_: teachers.episodic.TransductivePropagation
propagation:
  alpha: 0.99
