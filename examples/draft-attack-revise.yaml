# A plan, three critics who attack it at once, and a revision.
#
#   ask tau-dag examples/queue.md --dag-file examples/draft-attack-revise.yaml
#
# These seats are built in, and need only OPENROUTER_API_KEY. Any name that --handler takes can stand in their place.
nodes:
  draft:
    seat: or-claude
    prompt: >
      Choose a course, and write the plan for it as numbered steps. For each step, say how we
      know that it worked and how we undo it. State each assumption that the brief does not support.

  attack:
    seats: [or-gpt, or-gemini, or-deepseek]
    needs: [draft]
    prompt: >
      Find what breaks this plan. Give at most five problems, the worst first. For each, name the
      step, tell how it fails, and give the smallest fix. Leave out matters of taste.

  final:
    seat: or-claude
    needs: [draft, attack]
    prompt: >
      Revise the plan. Fix each problem that is real, and give the whole plan as it now stands.
      End with the problems that you rejected, each with your reason, and the risks that remain.
