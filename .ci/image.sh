# shellcheck shell=bash
# Functions that lay out a small system in the folder `$root`, for a container's image or a sandbox.

# Adds Busybox, under the name of each of its tools.
add_busybox() {
  local tool
  mkdir -p "${root:?}"/{bin,etc,usr/bin}
  cp /bin/busybox "$root/bin/"
  for tool in $(/bin/busybox --list | grep -vx busybox); do ln -s busybox "$root/bin/$tool"; done
}

# Adds the libraries that these files need. Files that are no programs need none.
add_libraries_of() {
  { ldd "$@" 2>/dev/null || true; } | grep -oP '\s\K/\S+' | sort -u | xargs cp -L --parents -t "$root"
}
