condition: [blocked, mixed]
n_seeds: 2
set: {n_train: 72, checkpoints: [40]}
thresholds: [0, 0.2]
