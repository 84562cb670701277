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

  or-gpt: {provider: openrouter, model: openai/gpt-6.1-sol}
  or-claude: {provider: openrouter, model: anthropic/claude-opus-5.5}
  or-gemini: {provider: openrouter, model: google/gemini-4-argon}
  or-grok: {provider: openrouter, model: x-ai/grok-4.7}
  or-deepseek: {provider: openrouter, model: deepseek/deepseek-v4-pro}

  # The first seat of a panel is also its reader.
  api-sol: {provider: openai, model: gpt-6.2-sol, lens: simplicity}
  api-astra: {provider: openai, model: gpt-6.2-astra, lens: risk}
  api-sol-6.1: {provider: openai, model: gpt-6.1-sol, lens: operations}
  api-terra: {provider: openai, model: gpt-6.1-terra, lens: cost}
  api-luna: {provider: openai, model: gpt-6-luna, lens: user}

  api-sonnet: {provider: anthropic, model: claude-sonnet-5-6, lens: simplicity}
  api-opus: {provider: anthropic, model: claude-opus-5-6, lens: risk}
  api-opus-5.5: {provider: anthropic, model: claude-opus-5-5, lens: operations}
  api-sonnet-5.5: {provider: anthropic, model: claude-sonnet-5-5, lens: cost}
  api-haiku: {provider: anthropic, model: claude-haiku-5-5, lens: user}

  api-neon: {provider: gemini, model: gemini-4-neon, lens: simplicity}
  api-carbon: {provider: gemini, model: gemini-4-carbon, lens: risk}
  api-hydrogen: {provider: gemini, model: gemini-4-hydrogen, lens: operations}
  api-flash: {provider: gemini, model: gemini-3.8-flash, lens: cost}
  api-flash-lite: {provider: gemini, model: gemini-3.5-flash-lite, lens: user}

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
