# Two advocates argue blind, a third seat checks both against the brief, and a fourth decides.
#
#   ask tau-dag examples/queue.md --dag-file examples/for-and-against.yaml
#
# These seats are built in, and need only OPENROUTER_API_KEY. Any name that --handler takes can stand in their place.
nodes:
  change:
    seat: or-gpt
    prompt: >
      Make the strongest honest case for the most promising change that the brief allows.
      Give at most five reasons, each with the fact in the brief that it rests on.

  stay:
    seat: or-gemini
    prompt: >
      Make the strongest honest case for changing as little as possible while still meeting the goal.
      Give at most five reasons, each with the fact in the brief that it rests on.

  facts:
    seat: or-deepseek
    needs: [change, stay]
    prompt: >
      Check both cases against the brief, and take no side. List each claim that matters and
      that the brief contradicts or does not support, with the cheapest way to test it.

  ruling:
    seat: or-claude
    needs: [change, stay, facts]
    prompt: >
      Decide. Give the reasons that survived the check, the best argument against your decision,
      and the one test to run first, with the result that should make us change our mind.
