# The task of `respot doctor --drill`, which sets its name and checkpoints.uri.
workdir: .
command: [python3, train.py]
vm: {machineType: e2-micro, diskGb: 10}
zones: [us-central1-a, us-central1-b, us-central1-c]
checkpoints: {localDir: out, pattern: "step-{step}", marker: DONE, keep: 1}
resume: {args: ["{checkpoint}"]}
policy: {capacity: spot, maxFaults: 0, maxRunTime: 45m}
