#!/bin/sh
# Runs `ask` from the checkout that holds this skill, or else from PATH. `ask setup` installs one that knows the way.
set -eu

checkout=$(CDPATH='' cd -P -- "$(dirname -- "$0")/../.." && pwd)
if [ -x "$checkout/run.sh" ] && [ -f "$checkout/src/ask/rundir.py" ]; then
  exec "$checkout/run.sh" "$@"
elif command -v ask >/dev/null 2>&1; then
  exec ask "$@"
fi
echo "ask: this skill was copied without ask itself. In a checkout of ask, run: ./run.sh setup --client NAME" >&2
exit 2
