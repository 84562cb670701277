"""Bodies and replies that are wrong on purpose, each in one way, to show that the checks can fail."""

import json
from copy import deepcopy

_EFFORTS = {
    "chat": {"reasoning_effort": "utmost"},
    "responses": {"reasoning": {"effort": "utmost"}},
    "messages": {"output_config": {"effort": "utmost"}},
}


def bodies(wire, with_image):
    """A name, a body, and words that its faults must hold."""
    yield "an unknown field", with_image | {"colour": "red"}, "$.colour is no field"
    yield "an unknown effort", with_image | _EFFORTS[wire], "effort 'utmost' is not"
    yield "a truth value as text", with_image | {"stream": "true"}, "$.stream 'true' is not"
    deep = deepcopy(with_image)
    (deep.get("input") or deep["messages"])[0]["content"][-1]["colour"] = "red"
    yield "an unknown field in a list in a list", deep, "[0].content[1].colour is no field"


def _replacing(old, new):
    def send(got, events):
        got.stream(*(json.loads(json.dumps(event).replace(old, new)) for event in events))

    return send


def _without_openings(got, events):
    got.stream(*(event for event in events if not event["type"].endswith(("block_start", "part.added"))))


def _without_names(got, events):
    got.stream(*map(json.dumps, events))


REPLIES = {
    "misnamed-id": _replacing('"id":', '"name_of_it":'),
    "count-as-text": _replacing('"total_tokens":', '"total_tokens": "many", "all":'),
    "unknown-finish": _replacing('"finish_reason": "stop"', '"finish_reason": "bored"'),
    "no-openings": _without_openings,
    "no-event-names": _without_names,
}
_PARSER = "the SDK's parser raised"
FAULTS_OF_REPLIES = {
    "chat": {"misnamed-id": "$.id is missing", "count-as-text": "'many' is not", "unknown-finish": "'bored' is not"},
    "responses": {"misnamed-id": ".id is missing", "count-as-text": "'many' is not", "no-openings": _PARSER},
    "messages": {"misnamed-id": ".id is missing", "no-openings": _PARSER, "no-event-names": _PARSER},
}


def listing(listed):
    return listed | {"data": [{name: model[name] for name in model if name != "id"} for model in listed["data"]]}
