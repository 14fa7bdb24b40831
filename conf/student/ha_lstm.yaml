defaults:
  - cnn_lstm_att

name: ha_lstm
