# yaml-language-server: $schema=../../docs/task.schema.json
# Three pods on a GKE cluster, as one JobSet. Each is told its rank, as the VMs of a gang are.
name: gke
workdir: .
image: python:3.12
command: [python3, train.py]
gke: {cluster: training, machineType: e2-standard-2, count: 3}
zones: [us-central1-a, us-central1-b]
checkpoints: {uri: "gs://my-bucket/{name}", localDir: out, pattern: "step-{step}", marker: DONE}
resume: {args: [--resume_from, "{checkpoint}"]}
policy:
  onDemandAfter: {preemptions: 1}
