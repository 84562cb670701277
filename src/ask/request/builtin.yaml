# The seats and panels that need no roster, in the roster's own form. A user's roster overrides them by name.
seats:
  webgpt: {provider: browser, site: webgpt}
  webclaude: {provider: browser, site: webclaude}
  webgemini: {provider: browser, site: webgemini}
  webkimi: {provider: browser, site: webkimi}
  webgrok: {provider: browser, site: webgrok}
  webdeepseek: {provider: browser, site: webdeepseek}

  granite-risk: {provider: local, model: ibm-granite/granite-4.0-350m, lens: risk}
  granite-cost: {provider: local, model: ibm-granite/granite-4.0-350m, lens: cost}
  granite-simple: {provider: local, model: ibm-granite/granite-4.0-350m, lens: simplicity}
  smollm-ops: {provider: local, model: HuggingFaceTB/SmolLM2-360M-Instruct, lens: operations}
  smollm-speed: {provider: local, model: HuggingFaceTB/SmolLM2-360M-Instruct, lens: speed}

  local-qwen: {provider: local, model: unsloth/Qwen3-4B-Instruct-2507-GGUF}
  local-granite: {provider: local, model: ibm-granite/granite-4.0-micro-GGUF}
  local-ministral: {provider: local, model: mistralai/Ministral-3-3B-Instruct-2512-GGUF}

  # A seat's successors are its vendor's, and take over in turn when its model is retired.
  or-gpt: {provider: openrouter, model: openai/gpt-6.1-sol, successors: [openai/gpt-6-sol, openai/gpt-6.1-terra]}
  or-claude:
    provider: openrouter
    model: anthropic/claude-opus-5.5
    successors: [anthropic/claude-opus-5.6, anthropic/claude-sonnet-5.6]
  or-gemini:
    provider: openrouter
    model: google/gemini-4-carbon
    successors: [google/gemini-4-neon, google/gemini-3.8-flash]
  or-grok: {provider: openrouter, model: x-ai/grok-4.7, successors: [x-ai/grok-4.6, x-ai/grok-4.3]}
  or-deepseek:
    provider: openrouter
    model: deepseek/deepseek-v4-pro
    successors: [deepseek/deepseek-v4.1-flash, deepseek/deepseek-v4.1-flash-1214]

  # The first seat of a panel is also its reader. A first successor is on no other seat, so that five voices remain.
  api-sol: {provider: openai, model: gpt-6.2-sol, successors: [gpt-6-sol, gpt-6.1-sol], lens: simplicity}
  api-astra: {provider: openai, model: gpt-6.2-astra, successors: [gpt-6.3-astra, gpt-6.2-sol], lens: risk}
  api-sol-6.1: {provider: openai, model: gpt-6.1-sol, successors: [gpt-6-sol, gpt-6.2-sol], lens: operations}
  api-terra: {provider: openai, model: gpt-6.1-terra, successors: [gpt-5.6-terra, gpt-6.2-sol], lens: cost}
  api-luna: {provider: openai, model: gpt-6-luna, successors: [gpt-5.6-luna, gpt-6.1-terra], lens: user}

  api-sonnet:
    {provider: anthropic, model: claude-sonnet-5-6, successors: [claude-sonnet-5, claude-sonnet-5-5], lens: simplicity}
  api-opus: {provider: anthropic, model: claude-opus-5-6, successors: [claude-opus-5, claude-opus-5-5], lens: risk}
  api-opus-5.5:
    {provider: anthropic, model: claude-opus-5-5, successors: [claude-opus-5, claude-opus-5-6], lens: operations}
  api-sonnet-5.5:
    {provider: anthropic, model: claude-sonnet-5-5, successors: [claude-sonnet-5, claude-sonnet-5-6], lens: cost}
  api-haiku: {provider: anthropic, model: claude-haiku-5-5, successors: [claude-haiku-4-5, claude-sonnet-5-6], lens: user}

  api-neon: {provider: gemini, model: gemini-4-neon, successors: [gemini-3.1-pro-preview, gemini-4-hydrogen], lens: simplicity}
  api-carbon: {provider: gemini, model: gemini-4-carbon, successors: [gemini-3.1-pro-preview, gemini-4-neon], lens: risk}
  api-hydrogen:
    {provider: gemini, model: gemini-4-hydrogen, successors: [gemini-3.6-flash, gemini-3.8-flash], lens: operations}
  api-flash: {provider: gemini, model: gemini-3.8-flash, successors: [gemini-3.7-flash, gemini-4-hydrogen], lens: cost}
  api-flash-lite:
    {provider: gemini, model: gemini-3.5-flash-lite, successors: [gemini-3.1-flash-lite, gemini-3.8-flash], lens: user}

panels:
  starter:
    seats: [granite-risk, granite-cost, granite-simple, smollm-ops, smollm-speed]
    synthesizer: [none]
    notice: The starter panel's advice is only a demonstration. Its models are tiny and often wrong, so decide nothing on it.
  local: [local-qwen, local-granite, local-ministral]
  openrouter: [or-gpt, or-claude, or-gemini, or-grok, or-deepseek]
  openai:
    seats: [api-sol, api-astra, api-sol-6.1, api-terra, api-luna]
    notice: The openai panel has only OpenAI's models, and one vendor's models share blind spots.
  anthropic:
    seats: [api-sonnet, api-opus, api-opus-5.5, api-sonnet-5.5, api-haiku]
    notice: The anthropic panel has only Anthropic's models, and one vendor's models share blind spots.
  gemini:
    seats: [api-neon, api-carbon, api-hydrogen, api-flash, api-flash-lite]
    notice: The gemini panel has only Google's models, and one vendor's models share blind spots.
