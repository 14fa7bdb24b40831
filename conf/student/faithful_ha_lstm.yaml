# With nothing added to the paper: it sees length only by attending over its padding.
defaults:
  - ha_lstm

name: faithful_ha_lstm
architecture: ha_lstm
length_embedding: 0
attend_padding: true
max_epochs: 30 # it has to learn to count
patience: 10
