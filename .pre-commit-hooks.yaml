# The `args` in a user's configuration go to `ask review`, and a later --fail-on overrides this one.
- id: ask-review
  name: ask review (staged changes)
  description: Has a panel of language models look for the bugs in what is being committed.
  # Nothing is staged when only a commit's message is amended.
  entry: sh -c 'git diff --staged --quiet || exec ask review --staged --yes --unattended --fail-on high "$@"' ask-review
  language: python
  stages: [pre-commit]
  pass_filenames: false
  always_run: true
  verbose: true
  minimum_pre_commit_version: "3.2.0"

- id: ask-review-push
  name: ask review (commits to push)
  description: Has a panel of language models look for the bugs in what is being pushed.
  # pre-commit names no range for a repository's first push, which is then compared with the empty tree.
  entry: >-
    sh -c 'range=$PRE_COMMIT_FROM_REF...$PRE_COMMIT_TO_REF;
    [ -n "$PRE_COMMIT_FROM_REF" ] || range=$(git hash-object -t tree /dev/null)..${PRE_COMMIT_LOCAL_BRANCH:-HEAD};
    git diff --quiet "$range" -- || exec ask review "$range" --yes --unattended --fail-on high "$@"' ask-review-push
  language: python
  stages: [pre-push]
  pass_filenames: false
  always_run: true
  verbose: true
  minimum_pre_commit_version: "3.2.0"
