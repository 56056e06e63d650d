name: melt-lammps
workdir: .
setup: command -v lmp || (apt-get update && apt-get install -y lammps)
command: [lmp, -in, in.melt]
cpus: 2
regions: [us]
checkpoints: {localDir: .}
resume: {args: [-var, from, "{checkpoint}"]}
