# SetFit's own defaults.
_target_: tgod.training.setfit_student.SetFitStudent
name: setfit
model: sentence-transformers/all-MiniLM-L6-v2
batch_size: 16
epochs: 1
