# As sentence-transformers runs it.
_target_: tgod.views.encoder.Encoder
model: sentence-transformers/all-MiniLM-L6-v2
layer: null
window: 256
truncate: true
pooling: unit
