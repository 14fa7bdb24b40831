# Row titles for `tgod table`, in the order shown, with published QWK by corpus, design and prompt. A row takes the
# entry with the most conditions that its settings meet.
#
# ASAP: Jiang et al., WWW 2021, Table 2, the ablation, and figures read off its plots. Its one-shot students report
# their best epoch on the test essays, which no method here does.
data: # the digests of the whole prompts that the figures are for, as this and earlier releases read them
  asap:
    "1": ["9d8ff0cde42d"]
    "2": ["3f60891f0c98"]
    "3": ["c8eb0b0bb91d"]
    "4": ["f28a811af69c"]
    "5": ["1c0d62656f37"]
    "6": ["66c5e4e23037"]
    "7": ["3dfd9dce56d0"]
    "8": ["8fd95623ffb7", "9131d3b55090"]
  sas:
    "10": ["72eccea0fa47", "c7f9ac42e495"]
rows:
  - title: tgod default
    when: {method: default, teacher: Ranking, student: LinearStudent}
  - title: tgod strong
    when: {method: strong}
  - title: Judge alone
    when: {method: judge}
  - title: Word count
    when: {method: length}
  - title: TGOD teacher
    when: {method: paper, teacher: LabelPropagation, student: null}
    figures:
      asap-1shot: {1: 0.667, 2: 0.525, 3: 0.648, 4: 0.693, 5: 0.734, 6: 0.570, 7: 0.619, 8: 0.447, mean: 0.613}
  - title: TGOD CNN-LSTM-Att, ordinal
    when: {method: paper, teacher: LabelPropagation, student.name: cnn_lstm_att, student.head: Ordinal}
    figures:
      asap-1shot: {1: 0.784, 2: 0.626, 3: 0.652, 4: 0.689, 5: 0.777, 6: 0.651, 7: 0.723, 8: 0.619, mean: 0.690}
      asap-3shot: {mean: 0.693}
      asap-5shot: {mean: 0.702}
      asap-10shot: {mean: 0.718}
  - title: TGOD CNN-LSTM-Att, ordinal, faithful
    when: {method: paper, teacher: LabelPropagation, student.name: faithful_cnn_lstm_att, student.head: Ordinal}
  - title: TGOD HA-LSTM, ordinal, faithful
    when: {method: paper, teacher: LabelPropagation, student.name: faithful_ha_lstm, student.head: Ordinal}
  - title: TGOD CNN-LSTM-Att, regression
    when: {method: paper, teacher: LabelPropagation, student.name: cnn_lstm_att, student.head: Regression}
    figures:
      asap-1shot: {1: 0.772, 2: 0.617, 3: 0.649, 4: 0.694, 5: 0.773, 6: 0.606, 7: 0.721, 8: 0.608, mean: 0.680}
  - title: TGOD HA-LSTM, ordinal
    when: {method: paper, teacher: LabelPropagation, student.name: ha_lstm, student.head: Ordinal}
    figures:
      asap-1shot: {1: 0.792, 2: 0.593, 3: 0.661, 4: 0.689, 5: 0.759, 6: 0.674, 7: 0.738, 8: 0.635, mean: 0.693}
  - title: TGOD HA-LSTM, regression
    when: {method: paper, teacher: LabelPropagation, student.name: ha_lstm, student.head: Regression}
    figures:
      asap-1shot: {1: 0.780, 2: 0.565, 3: 0.674, 4: 0.678, 5: 0.741, 6: 0.667, 7: 0.700, 8: 0.581, mean: 0.673}
  - title: TGOD BERT, ordinal
    when: {method: paper, teacher: LabelPropagation, student.name: bert, student.head: Ordinal}
    figures:
      asap-1shot: {1: 0.772, 2: 0.581, 3: 0.690, 4: 0.725, 5: 0.776, 6: 0.691, 7: 0.766, 8: 0.505, mean: 0.688}
  - title: TGOD BERT, regression
    when: {method: paper, teacher: LabelPropagation, student.name: bert, student.head: Regression}
    figures:
      asap-1shot: {1: 0.752, 2: 0.571, 3: 0.665, 4: 0.644, 5: 0.773, 6: 0.668, 7: 0.691, 8: 0.577, mean: 0.668}
  - title: TGOD CNN-LSTM-Att without selection
    when: {method: paper, teacher: LabelPropagation, student.name: cnn_lstm_att, student.head: Ordinal,
      student.selection.share: 1}
    figures:
      asap-1shot: {mean: 0.657}
  - title: TGOD CNN-LSTM-Att without smoothing
    when: {method: paper, teacher: LabelPropagation, student.name: cnn_lstm_att, student.head: Ordinal,
      student.head.tau: null}
    figures:
      asap-1shot: {mean: 0.617}
  - title: TGOD CNN-LSTM-Att without ordinal head
    when: {method: paper, teacher: LabelPropagation, student.name: cnn_lstm_att, student.head: Softmax}
    figures:
      asap-1shot: {mean: 0.652}
  - title: TGOD CNN-LSTM-Att without smoothing or ordinal head
    when: {method: paper, teacher: LabelPropagation, student.name: cnn_lstm_att, student.head: Softmax,
      student.head.tau: null}
    figures:
      asap-1shot: {mean: 0.572}
  - title: TGOD CNN-LSTM-Att without selection or ordinal head
    when: {method: paper, teacher: LabelPropagation, student.name: cnn_lstm_att, student.head: Softmax,
      student.selection.share: 1}
    figures:
      asap-1shot: {mean: 0.631}
  - title: TGOD CNN-LSTM-Att without selection or smoothing
    when: {method: paper, teacher: LabelPropagation, student.name: cnn_lstm_att, student.head: Ordinal,
      student.selection.share: 1,
      student.head.tau: null}
    figures:
      asap-1shot: {mean: 0.601}
  - title: TGOD CNN-LSTM-Att without all three
    when: {method: paper, teacher: LabelPropagation, student.name: cnn_lstm_att, student.head: Softmax,
      student.selection.share: 1,
      student.head.tau: null}
    figures:
      asap-1shot: {mean: 0.590}
  - title: TGOD CNN-LSTM-Att, ordinal, on 10% of the essays
    when: {method: paper, teacher: LabelPropagation, student.name: cnn_lstm_att, student.head: Ordinal,
      unlabelled_share: 0.1}
    figures:
      asap-1shot: {mean: 0.607}
  - title: TGOD CNN-LSTM-Att, ordinal, on 30% of the essays
    when: {method: paper, teacher: LabelPropagation, student.name: cnn_lstm_att, student.head: Ordinal,
      unlabelled_share: 0.3}
    figures:
      asap-1shot: {mean: 0.676}
  - title: TGOD CNN-LSTM-Att, ordinal, on 50% of the essays
    when: {method: paper, teacher: LabelPropagation, student.name: cnn_lstm_att, student.head: Ordinal,
      unlabelled_share: 0.5}
    figures:
      asap-1shot: {mean: 0.684}
  - title: TGOD CNN-LSTM-Att, ordinal, on 70% of the essays
    when: {method: paper, teacher: LabelPropagation, student.name: cnn_lstm_att, student.head: Ordinal,
      unlabelled_share: 0.7}
    figures:
      asap-1shot: {mean: 0.688}
  - title: TGOD CNN-LSTM-Att, ordinal, on 90% of the essays
    when: {method: paper, teacher: LabelPropagation, student.name: cnn_lstm_att, student.head: Ordinal,
      unlabelled_share: 0.9}
    figures:
      asap-1shot: {mean: 0.689}
  - title: BLRR
    when: {method: blrr}
    figures:
      asap-1shot: {1: 0.731, 2: 0.553, 3: 0.578, 4: 0.644, 5: 0.623, 6: 0.581, 7: 0.583, 8: 0.574, mean: 0.608}
  - title: CNN-LSTM-Att alone, ordinal
    when: {method: supervised, student.name: cnn_lstm_att, student.head: Ordinal}
    figures:
      asap-1shot: {1: 0.626, 2: 0.443, 3: 0.352, 4: 0.526, 5: 0.643, 6: 0.475, 7: 0.170, 8: 0.145, mean: 0.422}
  - title: CNN-LSTM-Att alone, regression
    when: {method: supervised, student.name: cnn_lstm_att, student.head: Regression}
    figures:
      asap-1shot: {1: 0.545, 2: 0.477, 3: 0.202, 4: 0.569, 5: 0.671, 6: 0.493, 7: 0.580, 8: 0.641, mean: 0.522}
  - title: HA-LSTM alone, ordinal
    when: {method: supervised, student.name: ha_lstm, student.head: Ordinal}
    figures:
      asap-1shot: {1: 0.576, 2: 0.507, 3: 0.617, 4: 0.553, 5: 0.635, 6: 0.585, 7: 0.620, 8: 0.222, mean: 0.539}
  - title: HA-LSTM alone, regression
    when: {method: supervised, student.name: ha_lstm, student.head: Regression}
    figures:
      asap-1shot: {1: 0.616, 2: 0.515, 3: 0.338, 4: 0.531, 5: 0.746, 6: 0.649, 7: 0.555, 8: 0.480, mean: 0.554}
  - title: BERT alone, ordinal
    when: {method: supervised, student.name: bert, student.head: Ordinal}
    figures:
      asap-1shot: {1: 0.695, 2: 0.535, 3: 0.629, 4: 0.621, 5: 0.748, 6: 0.660, 7: 0.706, 8: 0.447, mean: 0.630}
  - title: BERT alone, regression
    when: {method: supervised, student.name: bert, student.head: Regression}
    figures:
      asap-1shot: {1: 0.704, 2: 0.562, 3: 0.648, 4: 0.631, 5: 0.775, 6: 0.647, 7: 0.687, 8: 0.568, mean: 0.653}
  - title: Label propagation, Word2Vec
    when: {method: label_propagation, student: null, views.embedding: Word2Vec}
    figures:
      asap-1shot: {1: 0.703, 2: 0.525, 3: 0.654, 4: 0.657, 5: 0.627, 6: 0.571, 7: 0.540, 8: 0.429, mean: 0.588}
  - title: Label propagation, GloVe
    when: {method: label_propagation, student: null, views.embedding: WordVectors}
    figures:
      asap-1shot: {1: 0.675, 2: 0.552, 3: 0.642, 4: 0.668, 5: 0.686, 6: 0.546, 7: 0.588, 8: 0.385, mean: 0.593}
  - title: Label propagation, ELMo
    when: {method: label_propagation, student: null, views.embedding: ElmoView}
    figures:
      asap-1shot: {1: 0.658, 2: 0.382, 3: 0.577, 4: 0.635, 5: 0.583, 6: 0.640, 7: 0.443, 8: 0.422, mean: 0.543}
  - title: Label propagation, BERT
    when: {method: label_propagation, student: null, views.embedding.model: google-bert/bert-base-uncased}
    figures:
      asap-1shot: {1: 0.668, 2: 0.467, 3: 0.603, 4: 0.641, 5: 0.753, 6: 0.545, 7: 0.615, 8: 0.471, mean: 0.595}
  - title: TSVM, Word2Vec
    when: {method: tsvm, student: null, views.embedding: Word2Vec}
    figures:
      asap-1shot: {1: 0.167, 2: 0.423, 3: 0.479, 4: 0.507, 5: 0.619, 6: 0.474, 7: 0.215, 8: 0.188, mean: 0.384}
  - title: TSVM, GloVe
    when: {method: tsvm, student: null, views.embedding: WordVectors}
    figures:
      asap-1shot: {1: 0.152, 2: 0.435, 3: 0.386, 4: 0.530, 5: 0.547, 6: 0.488, 7: 0.131, 8: 0.135, mean: 0.350}
  - title: TSVM, ELMo
    when: {method: tsvm, student: null, views.embedding: ElmoView}
    figures:
      asap-1shot: {1: 0.189, 2: 0.327, 3: 0.480, 4: 0.573, 5: 0.541, 6: 0.412, 7: 0.224, 8: 0.109, mean: 0.357}
  - title: TSVM, BERT
    when: {method: tsvm, student: null, views.embedding.model: google-bert/bert-base-uncased}
    figures:
      asap-1shot: {1: 0.201, 2: 0.193, 3: 0.523, 4: 0.561, 5: 0.611, 6: 0.450, 7: 0.175, 8: 0.202, mean: 0.365}
  - title: CNN-LSTM-Att taught by one graph, Word2Vec
    when: {method: label_propagation, student.name: cnn_lstm_att, views.embedding: Word2Vec}
  - title: CNN-LSTM-Att taught by one graph, GloVe
    when: {method: label_propagation, student.name: cnn_lstm_att, views.embedding: WordVectors}
  - title: CNN-LSTM-Att taught by one graph, ELMo
    when: {method: label_propagation, student.name: cnn_lstm_att, views.embedding: ElmoView}
  - title: CNN-LSTM-Att taught by one graph, BERT
    when: {method: label_propagation, student.name: cnn_lstm_att, views.embedding.model: google-bert/bert-base-uncased}
  - title: CNN-LSTM-Att with history
    when: {method: history, student.name: cnn_lstm_att, student.head: Regression}
    figures:
      asap-1shot: {1: 0.592, 2: 0.553, 3: 0.666, 4: 0.680, 5: 0.690, 6: 0.656, 7: 0.640, 8: 0.565, mean: 0.630}
  - title: HA-LSTM with history
    when: {method: history, student.name: ha_lstm, student.head: Regression}
    figures:
      asap-1shot: {1: 0.633, 2: 0.545, 3: 0.685, 4: 0.683, 5: 0.729, 6: 0.629, 7: 0.281, 8: 0.436, mean: 0.578}
  - title: BERT with history
    when: {method: history, student.name: bert, student.head: Regression}
    figures:
      asap-1shot: {1: 0.661, 2: 0.669, 3: 0.651, 4: 0.698, 5: 0.709, 6: 0.599, 7: 0.725, 8: 0.574, mean: 0.661}
  - title: ProtoNet with history
    when: {method: protonet}
    figures:
      asap-1shot: {1: 0.693, 2: 0.599, 3: 0.676, 4: 0.714, 5: 0.735, 6: 0.612, 7: 0.545, 8: 0.415, mean: 0.624}
  - title: TPN with history
    when: {method: tpn}
    figures:
      asap-1shot: {1: 0.648, 2: 0.479, 3: 0.663, 4: 0.681, 5: 0.704, 6: 0.575, 7: 0.514, 8: 0.402, mean: 0.583}
  - title: Frozen all-MiniLM-L6-v2, nominal logistic
    when: {method: frozen, teacher.name: nominal logistic, teacher.pca: null,
      views.embedding.model: sentence-transformers/all-MiniLM-L6-v2}
    figures:
      sas-5folds: {10: 0.711} # the best head of the frozen-head study
  - title: SetFit
    when: {method: setfit}
