# yaml-language-server: $schema=../../docs/task.schema.json
# Takes the cheapest of two GPUs anywhere in Europe, and counts an A100 as three times as fast.
name: cheapest
workdir: .
command: [python3, train.py]
vm:
  gpus: [A100, L4]
  speeds: {A100: 3}
regions: [europe]
maxCost: 20
checkpoints: {uri: "gs://my-bucket/{name}", localDir: out, pattern: "step-{step}", marker: DONE}
resume: {args: [--resume_from, "{checkpoint}"]}
