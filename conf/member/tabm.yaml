_target_: tgod.keystrokes.tabular.TabularNetwork
members: 8
width: 128
layers: 2
dropout: 0.25
learning_rate: 2.0e-3
batch_size: 64
max_epochs: 10
