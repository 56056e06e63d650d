#!/usr/bin/env bash
# Makes topol.tpr: 1,000 atoms of liquid argon, which start on a grid.
set -euo pipefail

cat >topol.top <<'TOP'
[ defaults ]
1 2 no 1.0 1.0
[ atomtypes ]
Ar 18 39.948 0 A 0.34 0.996
[ moleculetype ]
Ar 0
[ atoms ]
1 Ar 1 Ar Ar 1 0
[ system ]
Argon
[ molecules ]
Ar 1000
TOP

cat >grompp.mdp <<MDP
nsteps = ${STEPS:-120000}
dt = 0.005
nstxout-compressed = 500
nstenergy = 500
nstlog = 500
gen-vel = yes
gen-temp = 90
gen-seed = 2027
MDP

awk 'BEGIN {
  print "Argon"; print 1000
  for (n = 0; n < 1000; n++)
    printf "%5d%-5s%5s%5d%8.3f%8.3f%8.3f\n", n + 1, "Ar", "Ar", n + 1,
      0.36 * (n % 10), 0.36 * (int(n / 10) % 10), 0.36 * int(n / 100)
  print "3.6 3.6 3.6"
}' >conf.gro

gmx -quiet grompp -maxwarn 1
