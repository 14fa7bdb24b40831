_target_: tgod.views.encoder.Encoder
model: sentence-transformers/all-MiniLM-L6-v2
layer: 4 # its top layers are trained to group by topic
window: 256
pooling: unit
