# Sourced by installer/quickstart and tests/run: gets what a fresh machine lacks, or says how to.

has() { command -v "$1" >/dev/null; }

give_up() {
  printf '%s\n' "$@" >&2
  exit 1
}

# Installs Debian packages. Fails where there is no apt, or no way to become root.
apt_install() {
  has apt-get || return 1
  local as_root=(env DEBIAN_FRONTEND=noninteractive)
  if [[ $(id -u) != 0 ]]; then
    has sudo || return 1
    as_root=(sudo "${as_root[@]}")
  fi
  echo "Installing $*"
  "${as_root[@]}" apt-get update -qq || true
  "${as_root[@]}" apt-get install -y -qq --no-install-recommends "$@" >/dev/null
}

need_rust() {
  has cargo || PATH=$PATH:${CARGO_HOME:-$HOME/.cargo}/bin
  has cargo || give_up "Tabclaw is built with Rust, and cargo is not on the PATH. Install it from https://rustup.rs and run this again."
  [[ -d $(rustc --print target-libdir --target wasm32-unknown-unknown) ]] || rustup target add wasm32-unknown-unknown ||
    give_up "Rust's WebAssembly target is missing. Run: rustup target add wasm32-unknown-unknown"
}

has_browser() {
  local name
  for name in "${TABCLAW_CHROME:-}" chromium chromium-browser google-chrome google-chrome-stable microsoft-edge brave-browser; do
    has "$name" && return
  done
  for name in {,"$HOME"}/Applications/{"Google Chrome",Chromium,"Microsoft Edge","Brave Browser"}.app; do
    [[ -d $name ]] && return
  done
  return 1
}

need_browser() {
  has_browser || apt_install chromium fonts-liberation ||
    give_up "No Chrome or Chromium was found. Install one (macOS: brew install --cask google-chrome; Fedora: dnf install chromium;" \
      "Arch: pacman -S chromium), or set TABCLAW_CHROME to its executable, and run this again."
}
