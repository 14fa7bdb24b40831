_target_: teachers.propagation.LabelPropagation
k: 20
alpha: 0.9
bandwidth: 1.0
decode: argmax # or mean, which uses the order of the scores
search: auto # exact or faiss
exact_up_to: 20000 # essays; auto uses FAISS above this
