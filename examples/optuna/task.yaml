name: rate-optuna
workdir: .
setup: python3 -c 'import optuna' || pip install optuna
command: [python3, search.py]
cpus: 2
regions: [us]
checkpoints: {localDir: .}
