_target_: teachers.episodic.ProtoNet
hidden_size: 100
episodes: 200
queries: 75
learning_rate: 1.0e-4 # any faster, and it learns the other prompt by heart
seed: 0
