"""Generated panels with known votes, failing seats and lying readers. `./run.sh eval ten-thousand` runs many more."""

import pytest

from ask.panel import format1, forms
from tests.support import panels


@pytest.mark.parametrize("seed", range(120))
def test_no_vote_is_wrong_no_dissenter_is_dropped_and_nothing_is_found_below_quorum(tmp_path, server, seed):
    panels.check(seed, server, tmp_path)


def test_those_panels_catch_the_parser_of_format_1_recording_wrong_votes(tmp_path, server, monkeypatch):
    def read(task, letter, text, options, format_version):
        return format1.Format1Parser.parse(text, letter, dict(options))

    monkeypatch.setattr(forms, "_read", read)
    failures = []
    for seed in range(10):
        try:
            panels.check(seed, server, tmp_path)
        except AssertionError as failure:
            failures.append(str(failure))
    assert any(failure.startswith("a wrong vote") for failure in failures)
