# yaml-language-server: $schema=../../docs/task.schema.json
# One of many language pairs. Each gets a name with --set, and so a checkpoint folder of its own.
name: mt-ca-en
labels: {group: pairs}
workdir: .
command: [python3, train.py]
env: {PAIR: ca-en}
vm: {machineType: g2-standard-8}
zones: [us-central1-a, us-central1-b, us-east4-a]
checkpoints: {uri: "gs://my-bucket/{name}", localDir: out, pattern: "step-{step}", marker: DONE}
resume: {args: [--resume_from, "{checkpoint}"]}
