name: argon-gromacs
workdir: .
setup: |
  command -v gmx || (apt-get update && apt-get install -y gromacs)
  bash prepare.sh
command: [gmx, -quiet, mdrun, -nt, 1, -cpt, 0.03]
cpus: 2
regions: [us]
checkpoints: {localDir: .}
resume: {args: [-cpi, "{checkpoint}"]}
