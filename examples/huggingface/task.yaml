# A Hugging Face Trainer script, as it is. The model is built from a config, so nothing is
# downloaded but the packages.
name: count-gpt2
workdir: .
# The default image has no pip, and its Python takes packages only in a virtual environment.
setup: |
  if ! python3 -c 'import ensurepip' 2>/dev/null; then
    apt-get -o Acquire::Retries=3 update
    DEBIAN_FRONTEND=noninteractive apt-get -o DPkg::Lock::Timeout=300 install -y python3-venv
  fi
  python3 -m venv --system-site-packages .venv
  .venv/bin/python -m pip install --no-cache-dir -r requirements.txt
command:
  - .venv/bin/python
  - train.py
  - --output_dir=out
  - --max_steps=1500
  - --save_steps=100
  - --logging_steps=100
  - --learning_rate=0.003
  - --disable_tqdm=true
vm: {machineType: n2-standard-4}
zones: [us-central1-a, us-central1-b]
policy:
  onDemandAfter: {preemptions: 3, noCapacityFor: 30m}
