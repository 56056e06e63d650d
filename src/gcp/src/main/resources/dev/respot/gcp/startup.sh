#!/bin/bash
# Starts respot's agent. RESPOT_HOME is set already only on the local cloud, where the script leaves
# the system alone, unless a test gives it a RESPOT_ROOT to stand for it.
set -eu
foreground=no needs_docker=@DOCKER@ has_gpus=@GPUS@ uses_ssd=@SSD@
root="${RESPOT_ROOT:-}" owns_system=yes
if [ -n "${RESPOT_HOME:-}" ] && [ -z "$root" ]; then owns_system=no; fi
home="${RESPOT_HOME:-/var/lib/respot}"
mkdir -p "$home"
rm -f "$home/boot-fault"
base64 --decode >"$home/agent.zip" <<'AGENT'
@AGENT@
AGENT
base64 --decode >"$home/template-startup-script" <<<'@THEIRS@'
# Or else a package's install may restart the agent, which reads as a shutdown.
export NEEDRESTART_SUSPEND=1
(
  umask 077
  cat >"$home/start" <<START
export RESPOT_HOME="$home" RESPOT_BOOT=@BOOT@ NEEDRESTART_SUSPEND=1
exec python3 "$home/agent.zip"
START
)

# These are called before ||, where `set -e` is off, so each step is checked by hand. All their
# waits together must stay well below the 15 minutes in which the agent has to report.

# retry TIMES COMMAND...
retry() {
  local try
  for ((try = 1; try < $1; try++)); do
    "${@:2}" && return
    sleep 10
  done
  "${@:2}"
}

is_not_updating() {
  [[ $(systemctl show --property=ActiveState apt-daily{,-upgrade}.service) != *=activating* ]]
}

# An automatic update holds apt's locks against setup, and can take the GPUs from a container.
stop_updates() {
  systemctl mask --now apt-daily.timer apt-daily-upgrade.timer
  printf '%s\n' 'DPkg::Lock::Timeout "120";' 'Acquire::Retries "3";' \
    >"$root/etc/apt/apt.conf.d/90respot"
  retry 18 is_not_updating
}

try_install() {
  apt-get -q update && DEBIAN_FRONTEND=noninteractive apt-get -q -y install "$1"
}

# The lock's timeout does not cover the package lists, and mirrors fail now and then.
install_package() {
  local give_up=$((SECONDS + 180)) try
  for try in {1..12}; do
    try_install "$1" && return
    [ $SECONDS -lt $give_up ] || break
    sleep 10
  done
  return 1
}

add_nvidia_source() {
  local site=https://nvidia.github.io/libnvidia-container key=/usr/share/keyrings/respot-nvidia.asc
  retry 3 curl --fail --silent --show-error --location --max-time 20 --output "$root$key" \
    $site/gpgkey || return
  echo "deb [signed-by=$key] $site/stable/deb/\$(ARCH) /" \
    >"$root/etc/apt/sources.list.d/respot-nvidia.list"
}

install_gpu_runtime() {
  apt-cache show nvidia-container-toolkit >/dev/null 2>&1 || add_nvidia_source || return
  install_package nvidia-container-toolkit && systemctl restart docker
}

install_gcsfuse() {
  local site=https://packages.cloud.google.com/apt key=/usr/share/keyrings/respot-google.asc
  if ! apt-cache show gcsfuse >/dev/null 2>&1; then
    retry 3 curl --fail --silent --show-error --location --max-time 20 --output "$root$key" \
      $site/doc/apt-key.gpg || return
    . "$root/etc/os-release" || return
    echo "deb [signed-by=$key] $site gcsfuse-$VERSION_CODENAME main" \
      >"$root/etc/apt/sources.list.d/respot-gcsfuse.list"
  fi
  install_package gcsfuse
}

# Only the agent knows whether a task has mounts, and this way the install runs beside the restore.
{
  declare -p root
  declare -f retry try_install install_package install_gcsfuse
  echo install_gcsfuse
} >"$home/install-gcsfuse"

# Takes only disks that are blank, so it harms nothing that a template's script has set up.
format_local_ssds() {
  local disk disks=() bytes=0 device
  for disk in "$root"/dev/disk/by-id/google-local-{nvme-,}ssd-*; do
    if [[ -e $disk && $disk != *-part* ]]; then
      ! blkid --probe "$disk" >/dev/null || { echo "$disk is in use"; return 1; }
      disks+=("$disk")
      bytes=$((bytes + $(blockdev --getsize64 "$disk")))
    fi
  done
  [ ${#disks[@]} -gt 0 ] || { echo "there is no local SSD"; return 1; }
  ((bytes >= $(stat --file-system --format='%b * %S' "$home"))) ||
    { echo "the boot disk is larger than the local SSDs"; return 1; }
  device=${disks[0]}
  if [ ${#disks[@]} -gt 1 ]; then
    device=/dev/md/respot
    command -v mdadm >/dev/null || install_package mdadm || return
    mdadm --create $device --run --level=0 --raid-devices=${#disks[@]} "${disks[@]}" || return
  fi
  mkfs.ext4 -q -F -m 0 -E nodiscard -L respot-work "$device"
}

# The folder holds the working directory. After a reboot, its disks are still formatted.
mount_local_ssds() {
  local folder="$home/@UID@"
  mkdir -p "$folder"
  mountpoint -q "$folder" || blkid --label respot-work >/dev/null || format_local_ssds || return
  mountpoint -q "$folder" || mount LABEL=respot-work "$folder"
}

# The agent reports this as the machine's fault, with the end of the log.
give_up() {
  echo "$1 could not be installed" | tee "$home/boot-fault"
}

# The agent must start whatever fails here, since it is what ships this log.
{
  if [ $owns_system = yes ] && command -v apt-get >/dev/null; then
    stop_updates || echo "an automatic update is still running"
  fi
  if [ -s "$home/template-startup-script" ]; then
    chmod +x "$home/template-startup-script"
    "$home/template-startup-script" || echo "the template's startup script exited with code $?"
  fi
  if [ $owns_system = yes ] && [ $uses_ssd = yes ]; then
    mount_local_ssds && echo "the working directory is on local SSD" ||
      echo "the working directory stays on the boot disk"
  fi
  if [ $owns_system = yes ] && [ $needs_docker = yes ]; then
    if ! { command -v docker >/dev/null || install_package docker.io; }; then
      give_up Docker
    elif [ $has_gpus = yes ] && ! command -v nvidia-container-runtime-hook >/dev/null; then
      install_gpu_runtime || give_up "NVIDIA's container toolkit"
    fi
  fi
} >>"$home/boot.log" 2>&1

if [ $foreground = yes ] || [ $owns_system = no ]; then
  exec bash "$home/start"
fi
# As a service of its own, the agent alone gets the shutdown signal, keeps the network and Docker
# until it has finished, and outlives a command that the kernel kills for memory. The login shell
# finds the image's own Python and CUDA.
exec systemd-run --unit=respot-agent --collect --setenv=HOME=/root \
  --property="After=network-online.target docker.service" --property=KillMode=mixed \
  --property=OOMPolicy=continue --property=Restart=on-failure --property=TimeoutStopSec=120 \
  --property=LimitNOFILE=1048576 --property=LimitMEMLOCK=infinity \
  --property=StandardOutput=journal+console /bin/bash --login "$home/start"
