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

panels:
  starter:
    seats: [granite-risk, granite-cost, granite-simple, smollm-ops, smollm-speed]
    synthesizer: [none]
    notice: The starter panel's advice is only a demonstration. Its models are tiny and often wrong, so decide nothing on it.
  local: [local-qwen, local-granite, local-ministral]
  openrouter: [or-gpt, or-claude, or-gemini, or-grok, or-deepseek]
