"""The preview, the charts, the terminal and the commands that read runs."""

import json
import re
import shlex
from importlib.metadata import packages_distributions
from pathlib import Path
from xml.etree import ElementTree

import networkx as nx
import pytest

from tests.support.server import Say, answer, error
from tests.support.terminal import Terminal
from tests.support.user import QUEUE


def test_the_preview_says_what_goes_where_and_ends_with_the_command_that_runs_it(ask, server):
    ask.roster(server.seats("alpha", "bravo", "charlie") | server.seats("delta", key_env="HOUSE_KEY"))
    ask.write("notes.txt", "x" * 3000)
    done = ask("tau-dag", QUEUE, "--attach-file", "notes.txt", "--run-output-root", "my runs")
    assert done.code == 0
    assert not server.received
    text = " ".join(done.out.split())
    for words in (
        "handler-alpha",
        f"alpha at 127.0.0.1:{server.server_port} ready",
        "HOUSE_KEY is not set",
        "5 planned",
    ):
        assert words in text
    assert "notes.txt (2.9 KiB)" in text
    assert "the odds of quorum are 51%; with five seats they are 94%" in text
    assert ask(*shlex.split(done.out.splitlines()[-1])[1:], "--json").json["status"] == "DEGRADED"


def test_the_run_directory_has_the_files_of_the_contract(ask, five):
    done = ask.roundtable()
    names = {path.relative_to(done.run_dir).as_posix() for path in done.run_dir.rglob("*")}
    assert names >= {
        *("request.json", "dag.json", "compile-status.json", "execution-status.json", "journal.jsonl"),
        *("dag-chart.initial.txt", "dag-chart.final.txt", "command-specs/handler-alpha/tau-dispatch-command.json"),
        *(f"node-artifacts/handler-alpha/{n}" for n in ("prompt.md", "response.raw.md", "response.md")),
        *(f"node-artifacts/join/{n}" for n in ("synthesis.json", "roundtable-summary.md", "node-receipt.json")),
    }
    assert json.loads((done.run_dir / "request.json").read_text())["format_version"] == 2
    assert done.receipt("alpha").keys() >= {
        *("status", "outcome", "detail", "packet_sha256", "prompt_sha256", "response_sha256", "inputs", "usage"),
        *("requested_model", "served_model", "requested_reasoning", "selected_reasoning", "delivery", "cost_usd"),
    }


@pytest.mark.parametrize(
    "readers", [[], ["--synthesizer", "alpha", "--synthesizer", "bravo"], ["--synthesizer", "none"]]
)
def test_dag_json_keeps_taus_rules(ask, five, readers):
    seats = [flag for seat in five[:4] for flag in ("--handler", seat)]
    dag = json.loads((ask("tau-dag", QUEUE, "--json", *seats, *readers).run_dir / "dag.json").read_text())
    minimal = json.loads((Path(__file__).parent / "data/minimal-dag.json").read_text())
    assert dag.keys() == minimal.keys()
    assert dag["schema"] == minimal["schema"]
    assert all(dag[key].keys() == minimal[key].keys() for key in ("goal", "target", "limits"))
    assert dag["fail_closed_on"] == minimal["fail_closed_on"]
    assert dag["limits"]["max_concurrency"] == 4

    graph = nx.DiGraph((edge["from"], edge["to"]) for edge in dag["edges"])
    assert nx.is_directed_acyclic_graph(graph)
    assert graph.number_of_edges() == len(dag["edges"])
    assert [name for name in graph if not graph.out_degree(name)] == dag["terminal_nodes"] == ["human"]
    assert nx.descendants(graph, dag["entry_node"]) | {dag["entry_node"]} == {"human", *(n["id"] for n in dag["nodes"])}
    assert set(graph.predecessors("join-gate")) == {f"handler-{seat}" for seat in five[:4]}
    for node in dag["nodes"]:
        assert re.fullmatch(r"[A-Za-z][A-Za-z0-9_-]{0,63}", node["id"])
        assert node.keys() <= {"id", "agent", "join", "extensions"}
        sources = list(graph.predecessors(node["id"]))
        assert ("join" in node) == (len(sources) > 1)
        if "join" in node:
            assert all(graph.out_degree(source) == 1 for source in sources)
            assert type(node["join"]["timeout_seconds"]) is int
            assert 1 <= node["join"]["timeout_seconds"] <= 86_400


def test_each_line_of_the_final_chart_ends_in_its_nodes_verdict(ask, server):
    ask.roster(server.seats("alpha", "bravo", "charlie") | server.seats("delta", key_env="UNSET_KEY"))
    server.script("charlie", Say(""))
    done = ask.roundtable()
    final = (done.run_dir / "dag-chart.final.txt").read_text()
    assert {line.split()[1]: line.split()[-1] for line in final.splitlines()} == {
        **dict.fromkeys(["packet", "handler-alpha", "handler-bravo"], "PASS"),
        **dict.fromkeys(["handler-charlie", "audit", "join"], "NEEDS_ATTENTION"),
        "handler-delta": "BLOCKED",
        "reader-1": "SKIPPED",
    }
    assert "→ report: handler-charlie NEEDS_ATTENTION, handler-delta BLOCKED and 2 more" in done.err
    assert ask("chart", "latest").out == final


def test_charts_keep_a_providers_words_as_text(ask, server, five):
    server.script("echo", error(400, '"]; <b>\\N &amp;'))
    ask.roundtable()
    assert "Install graphviz" in ask("chart", "latest", "--format", "svg").err
    mermaid = ask("chart", "latest", "--format", "mermaid").out
    assert mermaid.startswith("flowchart")
    assert "#34;#93;#59; #60;b#62;" in mermaid
    assert mermaid.count("-->") == 13
    assert 'audit -> "reader-1"' in ask("chart", "latest", "--format", "dot").out
    ask.install("dot")
    svg = ElementTree.fromstring(ask("chart", "latest", "--format", "svg").out)
    texts = [each.text for each in svg.iter("{http://www.w3.org/2000/svg}text")]
    assert texts.count("PASS") == 7
    assert any('"]; <b>\\N &amp;' in text for text in texts)


def test_runs_lists_searches_and_deletes_and_latest_is_this_projects_newest_executed(ask, five):
    executed = ask.roundtable().run_dir.name
    compiled = ask("tau-dag", "Adopt a zebra cache? Immutable goal: x", "--json").run_dir.name

    def listed(*args):
        return [(row["run_id"], row["state"]) for row in ask("runs", "--json", *args).json["runs"]]

    assert listed() == [(compiled, "ready"), (executed, "PASS")]
    assert executed in ask("runs").out
    assert listed("ZEBRA") == [(compiled, "ready")]
    assert listed("fears", "bravo") == [(executed, "PASS")]
    assert ask("show", "latest", "--json").run_dir.name == executed
    assert ask("show", "zebra", "--json").json["status"] == "READY"
    assert ask("run", "latest", "--json").run_dir.name == compiled

    ask.cwd = ask.home
    assert listed() == []
    assert len(listed("--all")) == 2
    assert ask("show", "latest").code == 2
    assert ask("runs", "--delete", compiled).code == 0
    assert listed("--all") == [(executed, "PASS")]
    assert ask("runs", "--delete", ask.home).code == 2
    assert ask.home.exists()


def test_show_gives_the_report_the_calls_the_failures_and_one_node(ask, server, five):
    server.script("echo", error(500), Say("Half a", "length"))
    done = ask.roundtable()
    assert ask("show", "latest", "--format", "md").out == done.report
    calls = ask("show", "latest", "--calls", "--json").json["calls"]
    assert len(calls) == 7
    assert [c["outcome"] for c in calls if c["node_id"] == "handler-echo"] == ["failed", "cut_off"]
    assert "cut off" in ask("show", "latest", "--calls").out
    assert [node["node_id"] for node in ask("show", "latest", "--failed", "--json").json["failed"]] == [
        "handler-echo",
        "join",
    ]
    assert "Half a" in ask("show", "latest", "--node", "handler-echo").out
    assert "First check word" in ask("show", "latest", "--node", "packet").out


@pytest.mark.parametrize("command", [(), ("roundtable",), ("worker",)])
def test_help_imports_no_heavy_library(ask, command):
    done = ask(*command, "--help", env={"PYTHONPROFILEIMPORTTIME": "1"})
    imported = set(re.findall(r"\| +([a-z]\w*)", done.err.partition("| site\n")[2]))
    assert "Usage" in done.out
    assert "asyncio" not in imported
    assert imported & packages_distributions().keys() - {"ask"} == {"click"}


def test_api_seats_load_no_other_transport(ask, five):
    imported = set(re.findall(r"\| +(\w+)", ask.roundtable(env={"PYTHONPROFILEIMPORTTIME": "1"}).err))
    assert "httpx" in imported
    assert not imported & {"playwright", "xllamacpp", "numpy", "acp", "genai_prices"}


def test_on_a_terminal_it_asks_for_the_goal_then_once_for_leave_and_shows_each_seat_live(ask, server, five):
    server.script("echo", server.held(answer()))
    terminal = Terminal(ask, "roundtable", "-", stdin=b"Use a cache?")
    terminal.expect("acceptable answer?")
    terminal.type("No stale reads.\n")
    terminal.expect("[y/N]")
    assert not server.received
    terminal.type("y\n")
    terminal.expect("4 of 6 done")
    server.released.set()
    terminal.expect("Read it all")
    assert terminal.wait() == 0
    assert "No stale reads." in server.received[0].prompt


def test_no_means_no_and_with_no_terminal_it_needs_yes(ask, server, five):
    terminal = Terminal(ask, "roundtable", QUEUE)
    terminal.expect("[y/N]")
    terminal.type("\n")
    terminal.expect("Nothing was called")
    assert terminal.wait() == 0
    done = ask("roundtable", QUEUE, stdin="y\n")
    assert done.code == 2
    assert "--yes" in done.err
    assert not server.received


@pytest.mark.parametrize(
    ("words", "way_out"),
    [
        (["roundtable", "Is", "Redis", "enough?"], "in quotes"),
        (["roundtable", QUEUE, "--handler", "alpha,bravo"], "its own --handler"),
        (["roundtable", QUEUE, "--max-spend", "$5"], "only digits"),
        (["check", "latest", "pytest", "-q"], "Put -- before"),
        (["check", "latest", "--timeout", "nan", "--", "true"], "above 0"),
    ],
)
def test_a_likely_slip_is_told_its_way_out(ask, five, words, way_out):
    refused = ask(*words)
    assert refused.code == 2
    assert way_out in refused.err


@pytest.mark.parametrize("text", ["", "# Nothing yet.\n", "{}", "seats:\n", "max_spend: 5\n"])
def test_the_preview_says_that_the_roster_has_no_seats(ask, text):
    roster = ask.write("roster.yaml", text)
    warnings = ask("tau-dag", QUEUE, "--json", "--roster", roster).json["preview"]["warnings"]
    assert f"The roster {roster} has no seats, so the starter panel sits." in warnings
