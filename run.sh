#!/bin/sh
# Runs `ask` from this checkout, in an environment of its own that is made on first use.
# `./run.sh test`, `eval`, `bench` and `lint` run the project's own checks.
set -eu

self=$0
while [ -L "$self" ]; do
  link=$(readlink "$self")
  case $link in /*) self=$link ;; *) self=$(dirname "$self")/$link ;; esac
done
here=$(CDPATH='' cd -- "$(dirname -- "$self")" && pwd -P)
venv=$here/.venv
python=$venv/bin/python
extras=acp,board,mcp,temporal
job=

say() { printf 'ask: %s\n' "$*" >&2; }

# What the environment was built from: a moved checkout or a changed dependency builds it again.
recipe() { printf '%s\n' "$here"; cat "$here/pyproject.toml"; }
installed() { [ -x "$python" ] && recipe | cmp -s - "$venv/$1.stamp"; }

create() {
  say "making a Python environment in $venv (once)"
  if command -v uv >/dev/null 2>&1; then
    uv venv --quiet --clear --no-project --python '>=3.11' "$venv"
    return
  fi
  for candidate in python3 python3.14 python3.13 python3.12 python3.11; do
    if "$candidate" -I -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
      "$candidate" -I -m venv --clear "$venv" && return
      rm -rf "$venv"
      say "$candidate could not make an environment. Install its venv module (Debian: python3-venv), or install uv."
      exit 2
    fi
  done
  say "Python 3.11 or newer was not found. Install it, or install uv."
  exit 2
}

# The checks import little of what they install, and compile that much as they go.
add() {
  [ -n "$job" ] && compile=--no-compile || compile=--compile
  if command -v uv >/dev/null 2>&1; then
    uv pip install --quiet "$compile" --python "$python" --editable "${here}[$1]"
  else
    "$python" -I -m pip --version >/dev/null 2>&1 || "$python" -I -m ensurepip >/dev/null
    "$python" -I -m pip install --quiet --disable-pip-version-check "$compile" --editable "${here}[$1]"
  fi
}

install() (
  # Two first uses at once must not build over each other.
  until mkdir "$venv.lock" 2>/dev/null; do
    [ -w "$here" ] || { say "$here is not writable, so no environment can be made there."; exit 2; }
    owner=$(cat "$venv.lock/pid" 2>/dev/null || true)
    if [ -n "$owner" ] && ! kill -0 "$owner" 2>/dev/null; then rm -rf "$venv.lock"; continue; fi
    [ -n "${told:-}" ] || say "waiting for another set-up to finish (if there is none, remove $venv.lock)"
    told=1
    sleep 1
  done
  trap 'rm -rf "$venv.lock"' EXIT
  trap 'exit 130' INT TERM
  echo $$ >"$venv.lock/pid"
  installed "$1" && exit
  [ -x "$python" ] && [ "$(head -n 1 "$venv/run.stamp" 2>/dev/null)" = "$here" ] || create
  say "installing dependencies, which takes about a minute with pip and less with uv"
  if ! add "$2,local"; then
    say "trying again without local models, which have no build for some platforms"
    add "$2" || { say "the install failed; the reason is above. Run this command again to retry."; exit 2; }
  fi
  recipe >"$venv/run.stamp"
  recipe >"$venv/$1.stamp"
  say "ready"
)

case ${1:-} in
  test | eval | bench | lint)
    job=$1
    installed dev || install dev "$extras,dev" >&2
    shift
    cd "$here"
    # Or every process that the checks start compiles every module for itself.
    unset PYTHONDONTWRITEBYTECODE
    case $job in
      test)
        if [ "${1:-}" = --fast ]; then
          shift
          set -f # the brackets in a test's name are no pattern
          set -- -n 2 $(grep '^tests/' tests/fast.txt) "$@"
        fi
        exec "$python" -m pytest -n 4 --dist loadgroup "$@"
        ;;
      eval) exec "$python" -m evals "$@" ;;
      bench) exec "$python" -m evals --bench "$@" ;;
      lint)
        "$venv/bin/ruff" check .
        "$venv/bin/ruff" format --check .
        "$venv/bin/mypy"
        exec "$venv/bin/lint-imports"
        ;;
    esac
    ;;
esac

installed run || install run "$extras" >&2
# ASK_COMMAND makes the commands that ask suggests begin as this one did. -P keeps the working directory off sys.path.
ASK_COMMAND=$0 exec "$python" -P -m ask "$@"
