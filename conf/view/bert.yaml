_target_: tgod.views.encoder.Encoder
model: google-bert/bert-base-uncased
layer: 4 # teaches better than the last, at a third of the cost
window: 512
pooling: sum
