# @package _global_
# Every row of the paper's Table 2, and ours. The ELMo rows need elmo=FOLDER, and SetFit its extra.
out: runs/table2
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      prompt: ${every_prompt:${data}}
      row: tgod_teacher, tgod_cnn_lstm_att_ordinal, tgod_cnn_lstm_att_regression, tgod_ha_lstm_ordinal,
        tgod_ha_lstm_regression, tgod_bert_ordinal, tgod_bert_regression, supervised_cnn_lstm_att_ordinal,
        supervised_cnn_lstm_att_regression, supervised_ha_lstm_ordinal, supervised_ha_lstm_regression,
        supervised_bert_ordinal, supervised_bert_regression, blrr, label_propagation_word2vec,
        label_propagation_glove, label_propagation_elmo, label_propagation_bert, tsvm_word2vec, tsvm_glove,
        tsvm_elmo, tsvm_bert, history_cnn_lstm_att, history_ha_lstm, history_bert, protonet, tpn, default,
        length, frozen, setfit
