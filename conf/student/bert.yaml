_target_: tgod.training.transformer_student.TransformerStudent
name: bert
model: google-bert/bert-base-uncased
window: 512
trained_layers: ${trained_layers}
reuse_gigabytes: 4 # of memory for the frozen layers' output
head: ${head}
selection: ${selection}
length_embedding: 0.3
dropout: 0.1
learning_rate: 1.0e-3
body_learning_rate: 3.0e-5
batch_size: 16
max_epochs: 5
patience: 2
min_steps_per_epoch: 20
validation_share: 0.2
