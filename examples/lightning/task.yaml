# A Lightning script, as it is, with Lightning's default checkpoints.
name: sine-lightning
workdir: .
# The default image has no pip, and its Python takes packages only in a virtual environment.
setup: |
  if ! python3 -c 'import ensurepip' 2>/dev/null; then
    apt-get -o Acquire::Retries=3 update
    DEBIAN_FRONTEND=noninteractive apt-get -o DPkg::Lock::Timeout=300 install -y python3-venv
  fi
  python3 -m venv --system-site-packages .venv
  .venv/bin/python -m pip install --no-cache-dir -r requirements.txt
command: [.venv/bin/python, train.py, --default_root_dir=out]
vm: {machineType: n2-standard-4}
zones: [us-central1-a, us-central1-b]
policy:
  onDemandAfter: {preemptions: 3, noCapacityFor: 30m}
