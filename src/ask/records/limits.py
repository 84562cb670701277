"""The stated limits. Past one, the refusal is quick and names it."""

MIB = 1024 * 1024

MAX_SEATS = 200
MAX_INPUT_BYTES = 8 * MIB
MAX_REPLY_BYTES = MIB
MAX_YAML_BYTES = MIB
MAX_YAML_DEPTH = 32
