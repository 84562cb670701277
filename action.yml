name: ask review
description: Has a panel of language models look for the bugs in a pull request.
inputs:
  max-spend:
    description: The most that one review may cost, in US dollars.
    required: true
  panel:
    description: The panel that reviews. Give its keys in the step's `env`. The default is `openrouter`, or the roster's own.
    default: ""
  roster:
    description: The path of a roster in the repository. It is read from the base commit, never from the pull request.
    default: ""
  fail-on:
    description: The step fails for a headline finding that is this severe (critical, high, medium or low) or worse.
    default: high
  paths:
    description: Git pathspecs, one on each line.
    default: ""
  post:
    description: "`true` posts the findings as a review, which needs the permission `pull-requests: write`."
    default: "false"
  github-token:
    description: The token with which the pull request is read and the review is posted.
    default: ${{ github.token }}
outputs:
  run:
    description: The run's directory. It is empty if the review was skipped.
    value: ${{ steps.review.outputs.run }}
  sarif:
    description: The path of the findings as SARIF. It is empty if the review was skipped.
    value: ${{ steps.review.outputs.sarif }}
runs:
  using: composite
  # Values reach a script only through `env`, since a template would paste them in as code.
  steps:
    - id: check
      name: Check the event and the inputs
      shell: bash
      env:
        MAX_SPEND: ${{ inputs.max-spend }}
        POST: ${{ inputs.post }}
      run: |
        refuse() { echo "::error title=ask review::$1"; exit 2; }
        [[ $GITHUB_EVENT_NAME == pull_request ]] ||
          refuse "This action runs only on pull_request. Events such as pull_request_target would let a stranger's change spend your keys."
        [[ $MAX_SPEND =~ ^[0-9]*\.?[0-9]+$ ]] ||
          refuse "Give max-spend, the most that one review may cost, as a number of US dollars such as 5."
        [[ $POST == true || $POST == false ]] || refuse "Give post as true or false."

    - id: install
      name: Install ask
      shell: bash
      run: |
        # Away from the checkout and with -I, so that Python imports none of the pull request's files.
        cd "$RUNNER_TEMP"
        python3 -I -m venv ask-venv
        ask-venv/bin/python -I -m pip install --quiet --disable-pip-version-check --no-compile "$GITHUB_ACTION_PATH"

    - id: review
      name: Review the pull request
      shell: bash
      env:
        MAX_SPEND: ${{ inputs.max-spend }}
        PANEL: ${{ inputs.panel }}
        ROSTER: ${{ inputs.roster }}
        FAIL_ON: ${{ inputs.fail-on }}
        PATHS: ${{ inputs.paths }}
        POST: ${{ inputs.post }}
        GH_TOKEN: ${{ inputs.github-token }}
        GH_ENTERPRISE_TOKEN: ${{ inputs.github-token }}
        NUMBER: ${{ github.event.pull_request.number }}
        BASE: ${{ github.event.pull_request.base.sha }}
        HEAD_REPOSITORY: ${{ github.event.pull_request.head.repo.full_name }}
      run: |
        python=$RUNNER_TEMP/ask-venv/bin/python
        ask() { "$python" -I -m ask "$@"; }
        work=$(mktemp -d "$RUNNER_TEMP/ask-XXXXXX")
        export GH_HOST=${GITHUB_SERVER_URL#*://}
        export GH_REPO=$GH_HOST/$GITHUB_REPOSITORY ASK_RUN_ROOT=$work/runs

        # A roster can name programs and say where keys are sent, so only the base's is read.
        unset ASK_ROSTER
        flags=(--pr "$NUMBER" --max-spend "$MAX_SPEND" --yes --unattended --json)
        if [[ -n $ROSTER ]]; then
          if ! git cat-file blob "$BASE:$ROSTER" >"$work/roster.yaml"; then
            echo "::error title=ask review::The roster is not in the base commit. Merge it first, and check out with fetch-depth: 0."
            exit 2
          fi
          flags+=(--roster "$work/roster.yaml")
        else
          PANEL=${PANEL:-openrouter}
        fi
        [[ -z $PANEL ]] || flags+=(--panel "$PANEL")
        [[ -z $FAIL_ON ]] || flags+=(--fail-on "$FAIL_ON")
        [[ $POST == false ]] || flags+=(--post)
        flags+=(--)
        while read -r path; do [[ -z $path ]] || flags+=("$path"); done <<<"$PATHS"

        code=0
        ask review "${flags[@]}" >"$work/result.json" || code=$?
        runs=("$ASK_RUN_ROOT"/*/)
        run=${runs[0]%/}
        if [[ ! -d $run ]]; then
          echo "::error title=ask review::The review could not start. The log says why."
          exit "$code"
        fi

        lacks_keys='import json, sys; r = json.load(sys.stdin); sys.exit(r["status"] != "BLOCKED" or " is not set" not in r["detail"])'
        if [[ $HEAD_REPOSITORY != "$GITHUB_REPOSITORY" || $GITHUB_ACTOR == 'dependabot[bot]' ]] &&
          "$python" -I -c "$lacks_keys" <"$work/result.json"; then
          skipped="Skipped: this change was not reviewed, because GitHub gives no keys to a pull request from a fork or from Dependabot."
          echo "::warning title=ask review::$skipped"
          echo "$skipped" >>"$GITHUB_STEP_SUMMARY"
          exit 0
        fi

        # `show` exits as the run did, which is 4 if a seat is missing.
        show() { ask show "$run" --format "$1" 2>/dev/null || [[ $? == 4 ]]; }
        show text
        show github
        show md >>"$GITHUB_STEP_SUMMARY"
        show sarif >"$work/review.sarif"
        printf 'run=%s\nsarif=%s\n' "$run" "$work/review.sarif" >>"$GITHUB_OUTPUT"
        exit "$code"
