# Thirty language pairs through cleaning, a teacher and a distilled student, and one table of scores.
# The stages are small stand-ins that need only Python. docs/pipelines.md walks through it.
pipeline: mt
matrix:
  pair: [
    bg-en, en-bg, ca-en, en-ca, cs-en, en-cs, da-en, en-da, de-en, en-de, el-en, en-el,
    es-en, en-es, et-en, en-et, fi-en, en-fi, fr-en, en-fr, hu-en, en-hu, it-en, en-it,
    nl-en, en-nl, pl-en, en-pl, pt-en, en-pt
  ]
maxRunning: 8
defaults:
  workdir: code
  vm: {machineType: e2-standard-2}
  zones: [us-central1-a, us-central1-b]
tasks:
  - name: clean-{pair}
    command: [python3, stages.py, clean, "{pair}"]
    # With real data, add: inputs: {corpus.tsv: "gs://my-corpora/{pair}.tsv"}
    outputs: [clean.tsv]
  - name: teach-{pair}
    command: [python3, stages.py, teach, "{pair}"]
    inputs: {clean.tsv: "task:clean-{pair}/clean.tsv"}
    checkpoints: {uri: "gs://my-bucket/{name}", localDir: out, pattern: "step-{step}", marker: DONE}
    resume: {args: [--resume_from, "{checkpoint}"]}
    outputs: [teacher.json]
  - name: distil-{pair}
    command: [python3, stages.py, distil, "{pair}"]
    inputs:
      clean.tsv: task:clean-{pair}/clean.tsv
      teacher.json: task:teach-{pair}/teacher.json
    outputs: [student]
  - name: scores
    command: [python3, stages.py, scores]
    inputs: {"students/{pair}": "task:distil-{pair}/student"}
    outputs: [scores.tsv]
