defaults:
  - /student@student: bert
  - _self_

_target_: tgod.keystrokes.transformer.Transformer
mask: own # or the letter that the pretrained tokenizer sees: q, i or X
language_epochs: 0 # of pretraining on the outside essays, and likewise the next
score_epochs: 0
language_learning_rate: 2.0e-4
keystroke_width: 0 # of the Squeezeformer block; 0 leaves it out
keystroke_dropout: 0.5
student:
  model: microsoft/deberta-v3-base
  max_epochs: 3
  validation_share: 0
