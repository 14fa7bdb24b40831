# With nothing added to the paper: it sees length only by attending over its padding.
defaults:
  - cnn_lstm_att

name: faithful_cnn_lstm_att
architecture: cnn_lstm_att
length_embedding: 0
attend_padding: true
max_epochs: 30 # it has to learn to count
patience: 10
