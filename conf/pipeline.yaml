# What `tgod score`, `Scorer` and `tgod run` share. A method picks the views, and may replace any of the rest.
defaults:
  - _self_
  - teacher: propagation
  - student: cnn_lstm_att
  - head: ordinal
  - method: default

# The head and the selection serve the neural students.
selection:
  at_least: 50
  share: 0.25

device: auto # cpu, cuda or cuda:N
precision: auto # float32, bfloat16 or float16
cache_dir: null # $TGOD_CACHE, or else the user's cache folder
