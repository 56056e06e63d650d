# yaml-language-server: $schema=../../docs/task.schema.json
# Two TPU slices under Pathways. The command runs once, in the head pod, and outlives a lost slice.
# A real one needs JAX and pathwaysutils in its image, and must catch the error that a loss raises.
name: pathways
workdir: .
image: python:3.12
command: [python3, train.py]
gke:
  cluster: training
  machineType: ct6e-standard-4t
  topology: 4x4
  count: 2
  pathways: {elasticSlices: 1, version: 20260128-jax_0.9.0}
zones: [us-east5-b]
# A real one saves straight to this folder, since every worker writes its own shards.
checkpoints: {uri: "gs://my-bucket/{name}"}
policy:
  elastic: {waitLimit: 10m, maxFailedPauses: 5}
