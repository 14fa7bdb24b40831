# @package _global_
# The rows that learn from a paired prompt, with ten labelled essays of their own.
design: random
labels: 10
out: runs/history
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      prompt: ${every_prompt:${data}}
      row: history_cnn_lstm_att, history_ha_lstm, history_bert, protonet, tpn
