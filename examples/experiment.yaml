hypothesis: Compressing our manual with lzma saves enough over zlib to be worth changing.
expected_result: lzma's output is at least a tenth smaller.
method: Compress the same bytes with both at their default levels, and compare the sizes.
data: Every page in docs/, at the pinned commit.
n_trials: 1
success_criteria:
  - saving >= 0.10
failure_criteria:
  - saving < 0.02
command: |
  python3 -c '
  import json, lzma, pathlib, zlib
  text = b"".join(page.read_bytes() for page in sorted(pathlib.Path("docs").glob("*.md")))
  print(json.dumps({"saving": 1 - len(lzma.compress(text)) / len(zlib.compress(text))}))'
