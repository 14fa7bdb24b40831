# @package _global_
# TGOD with a teacher of one graph, against all of them. The ELMo row needs elmo=FOLDER.
out: runs/graphs
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      prompt: ${every_prompt:${data}}
      row: one_graph_word2vec, one_graph_glove, one_graph_elmo, one_graph_bert, tgod_cnn_lstm_att_ordinal
