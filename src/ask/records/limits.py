"""The stated limits. Past one, the refusal is quick and names it."""

MIB = 1024 * 1024

MAX_SEATS = 200
MAX_CALLS_AT_ONCE = 200
MAX_ROUNDS = 3
MAX_TURNS = 200
MAX_WAIT_S = 86_400
MAX_INPUT_BYTES = 8 * MIB
MAX_DOCUMENT_BYTES = 64 * MIB  # before its text is taken out, or an image is scaled down
MAX_READING_BYTES = 1024 * MIB
MAX_READING_S = 60
MAX_FETCH_S = 30
MAX_IMAGES = 100
MAX_IMAGE_PIXELS = 64_000_000
MAX_REPLY_BYTES = MIB
MAX_MESSAGE_BYTES = 64 * 1024
MAX_YAML_BYTES = MIB
MAX_YAML_DEPTH = 32
MAX_FLOW_NODES = 50
MAX_FLOW_CALLS = 200
MAX_CHECKLIST_ITEMS = 100
MAX_COPIED_FILES = 50_000
MAX_COPIED_BYTES = 1024 * MIB

INPUT_TOO_LONG = "The brief is past the limit of 8 MiB for a brief and its attachments. Send less."
REPLY_TOO_LONG = "the reply went over the limit of 1 MiB of text"
