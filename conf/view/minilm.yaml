_target_: tgod.views.encoder.Encoder
model: sentence-transformers/all-MiniLM-L6-v2
layer: 0 # its upper layers are trained to group by topic
window: 256
pooling: sum
