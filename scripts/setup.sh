# shellcheck shell=bash
# Sourced by the other scripts. Each need_* function uses what is there, or installs it into .tools,
# or says what to run. System packages are installed only as root.

set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

TOOLS=$PWD/.tools
WASM_TARGET=wasm32-unknown-unknown
WINDOWS_TARGET=x86_64-pc-windows-gnu
# The oldest Rust that builds the project, and the oldest for which conda-forge has the wasm target.
RUST_VERSION=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)
CONDA_RUST_VERSION=1.96.0
export PATH=$TOOLS/bin:$TOOLS/node/bin:$TOOLS/geckodriver/bin:$PWD/node_modules/.bin:$PATH
export CARGO_TARGET_DIR=$PWD/target

say() { printf '==> %s\n' "$*" >&2; }
have() { command -v "$1" >/dev/null; }

stop() {
  printf 'error: %s Run this, then try again:\n  %s\n' "$1" "$2" >&2
  exit 1
}

background_jobs=()

# Starts a command that runs beside the script, until `wait_for_background`.
in_background() {
  "$@" &
  background_jobs+=($!)
}

# Fails if any of those commands has.
wait_for_background() {
  local job status=0
  for job in "${background_jobs[@]}"; do wait "$job" || status=1; done
  background_jobs=()
  return $status
}

# The native tests and examples are all built with these arguments, so that they share one build.
# shellcheck disable=SC2034 # For the scripts that source this.
NATIVE=(--locked --workspace --all-features)

is_at_least() { [ "$(printf '%s\n' "$1" "$2" | sort -V | head -n 1)" = "$2" ]; }

# Installs conda-forge packages into .tools/NAME. Fails if there is no client for it.
conda_install() {
  local name=$1 client
  shift
  for client in micromamba mamba conda; do
    have "$client" || continue
    say "Installing $* from conda-forge into .tools/$name"
    rm -rf "${TOOLS:?}/$name"
    "$client" create --yes --quiet --prefix "$TOOLS/$name" --override-channels --channel conda-forge "$@" >&2 && return
    rm -rf "${TOOLS:?}/$name"
  done
  return 1
}

# Installs Debian packages. Fails if that is not ours to do.
apt_install() {
  [ "$(id -u)" = 0 ] && have apt-get || return 1
  say "Installing $*"
  apt-get update -qq >&2 && DEBIAN_FRONTEND=noninteractive apt-get install -qq --yes "$@" >/dev/null
}

# Builds a crate's programs into .tools. Its dependencies' latest versions may need a newer Rust, and
# a mirror may lack those of its lock file, so it tries both.
cargo_install() {
  local install=(env CARGO_PROFILE_DEV_DEBUG=false cargo install --quiet --debug --force --root "$TOOLS" --target-dir "$TOOLS/build" "$@")
  "${install[@]}" || { say "Trying again with the versions in its lock file" && "${install[@]}" --locked; } || return 1
  rm -rf "${TOOLS:?}/build"
}

has_rust() {
  local version
  version=$(rustc --version 2>/dev/null) && is_at_least "$(cut -d ' ' -f 2 <<<"$version")" "$RUST_VERSION"
}

has_wasm_target() { has_rust && [ -d "$(rustc --print target-libdir --target $WASM_TARGET)" ]; }

# Afterwards `cargo` builds for this machine, and `wasm_cargo` for the browser.
need_rust() {
  have cc || apt_install build-essential || stop "Rust needs a C linker." "sudo apt-get install build-essential"
  WASM_PATH=$PATH
  has_wasm_target && return
  if [ ! -x "$TOOLS/rust/bin/cargo" ]; then
    if has_rust && have rustup; then
      say "Adding Rust's $WASM_TARGET target"
      rustup target add $WASM_TARGET 2>/dev/null && return
      say "rustup couldn't add it"
    fi
    conda_install rust "rust=$CONDA_RUST_VERSION" "rust-std-$WASM_TARGET=$CONDA_RUST_VERSION" ||
      stop "This needs Rust $RUST_VERSION or later (https://rustup.rs) and its wasm target." \
        "rustup toolchain install stable --target $WASM_TARGET"
  fi
  WASM_PATH=$TOOLS/rust/bin:$PATH
  has_rust || PATH=$WASM_PATH
}

# Afterwards `cargo`, with OTHER_PATH, can check code for OTHER_TARGETS.
# shellcheck disable=SC2034 # For the scripts that source this.
need_other_systems() {
  OTHER_TARGETS="x86_64-pc-windows-msvc aarch64-apple-darwin" OTHER_PATH=$PATH
  local target missing=() packages=("rust=$CONDA_RUST_VERSION")
  for target in $OTHER_TARGETS; do
    packages+=("rust-std-$target=$CONDA_RUST_VERSION")
    [ -d "$(rustc --print target-libdir --target "$target")" ] || missing+=("$target")
  done
  [ ${#missing[@]} -gt 0 ] || return 0
  if [ ! -x "$TOOLS/rust-other/bin/cargo" ]; then
    have rustup && rustup target add "${missing[@]}" 2>/dev/null && return
    conda_install rust-other "${packages[@]}" ||
      stop "This needs Rust's targets for Windows and macOS." "rustup target add ${missing[*]}"
  fi
  OTHER_PATH=$TOOLS/rust-other/bin:$PATH
}

need_wine() {
  local packages=(wine wine64 gcc-mingw-w64-x86-64)
  { have wine && have x86_64-w64-mingw32-gcc; } || apt_install --no-install-recommends "${packages[@]}" ||
    stop "This needs Wine and MinGW." "sudo apt-get install ${packages[*]}"
  [ -d "$(rustc --print target-libdir --target $WINDOWS_TARGET)" ] || rustup target add $WINDOWS_TARGET ||
    stop "This needs Rust's target for Windows." "rustup target add $WINDOWS_TARGET"
}

wasm_cargo() {
  local command=$1
  shift
  PATH=$WASM_PATH cargo "$command" --locked --target $WASM_TARGET "$@"
}

need_wasm_bindgen() {
  # The command and the crate must be of one version.
  local version
  version=$(sed -n '/^name = "wasm-bindgen"$/{n;s/version = "\(.*\)"/\1/p;}' Cargo.lock)
  have wasm-bindgen-test-runner && [ "$(wasm-bindgen --version)" = "wasm-bindgen $version" ] && return
  say "Building wasm-bindgen $version into .tools, which takes a minute or two"
  cargo_install --version "$version" wasm-bindgen-cli
}

need_node() {
  { have npm && is_at_least "$(node --version)" v20.19; } || conda_install node nodejs ||
    stop "This needs Node.js 20.19 or later (https://nodejs.org)." "nvm install --lts"
  hash -r
  # The root's own script is for installs from git, and would start this build again.
  need_packages --ignore-scripts
}

# Those of the current folder's lock file. Any arguments go to npm.
need_packages() {
  cmp -s package-lock.json node_modules/.installed-lock.json && return
  say "Installing JavaScript packages into $PWD/node_modules"
  npm ci --include=dev --no-audit --no-fund --loglevel error "$@" >&2
  cp package-lock.json node_modules/.installed-lock.json
}

# Packs the package in a folder as a tarball of this name.
pack() {
  local folder
  folder=$(mktemp -d)
  (cd "$1" && npm pack --silent --pack-destination "$folder" >/dev/null)
  mv "$folder"/*.tgz "$2"
  rmdir "$folder"
}

node_tests() { node --test --test-reporter=spec --test-concurrency=1 "$@"; }

need_build_tools() {
  need_rust
  need_wasm_bindgen
  need_node
}

browser_packages() {
  case $1 in
    chromium) echo chromium chromium-driver ;;
    firefox) echo firefox-esr ;;
    webkit) echo webkit2gtk-driver xvfb xauth ;;
  esac
}

has_browser() {
  case $1 in
    chromium) have chromedriver && CHROMIUM=$(type -P "${CHROMIUM:-chromium}" chromium-browser google-chrome | head -n 1 || true) && [ -n "$CHROMIUM" ] && export CHROMIUM ;;
    firefox) have firefox || have firefox-esr ;;
    webkit) have WebKitWebDriver && have xvfb-run && have xauth ;;
  esac
}

# Fails if the browser or its driver is missing and can't be installed.
need_browser() {
  # shellcheck disable=SC2046 # One word for each package.
  has_browser "$1" || { apt_install $(browser_packages "$1") && has_browser "$1"; } || return 1
  [ "$1" != firefox ] || have geckodriver || conda_install geckodriver geckodriver || {
    say "Building geckodriver into .tools"
    cargo_install geckodriver
  }
}

need_server_tools() {
  { have openssl && have pgrep; } || apt_install openssl procps ||
    stop "The test servers need OpenSSL and pgrep." "sudo apt-get install openssl procps"
}

# Debian's package would also start a service, so conda-forge's comes first.
need_redis() {
  need_server_tools
  PATH=$PATH:$TOOLS/redis/bin
  have redis-server || conda_install redis redis-server || apt_install redis-server ||
    stop "This needs Redis." "sudo apt-get install redis-server"
}

has_postgres() {
  local folder
  for folder in /usr/lib/postgresql/*/bin "$TOOLS/postgres/bin"; do
    have initdb || PATH=$PATH:$folder
  done
  have initdb && have postgres
}

# Root runs it as nobody, who may have no way into the checkout. So Debian's comes first.
need_postgres() {
  need_server_tools
  has_postgres || { { apt_install postgresql || conda_install postgres postgresql; } && has_postgres; } ||
    stop "This needs PostgreSQL." "sudo apt-get install postgresql"
}

need_pgbouncer() {
  need_postgres
  PATH=$PATH:/usr/sbin
  have pgbouncer || apt_install pgbouncer || stop "This needs PgBouncer." "sudo apt-get install pgbouncer"
}

need_sqlite() {
  PATH=$PATH:$TOOLS/sqlite/bin
  have sqlite3 || apt_install sqlite3 || conda_install sqlite sqlite ||
    stop "This needs SQLite's shell." "sudo apt-get install sqlite3"
}
