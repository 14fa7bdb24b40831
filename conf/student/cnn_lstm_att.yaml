_target_: tgod.training.lstm_student.LstmStudent
name: cnn_lstm_att
architecture: ${.name}
vectors: ${word_vectors}
hidden_size: 100
sentence_length: 50 # tokens; longer sentences are split
head: ${head}
selection: ${selection}
length_embedding: 0.3 # its starting size; 0 leaves it out
dropout: 0.5
learning_rate: 1.0e-3
batch_size: 16
max_epochs: 8 # any longer, and it copies the teacher's mistakes
patience: 3
min_steps_per_epoch: 20
validation_share: 0.2
