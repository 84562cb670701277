"""A batch's score as one HTML file, which has no script and needs nothing else."""

from markupsafe import Markup

from ask.panel.scoring import Scores
from ask.views import score
from ask.views.html import STATIC, blocks, environment, plot, policy_hash


def to_html(name: str, scores: Scores | None, coverage: score.Coverage) -> str:
    """`name` is that of the file of briefs."""
    style = "".join((STATIC / each).read_text(encoding="utf-8") for each in ("report.css", "score.css"))
    sections = score.sections(scores, coverage) if scores else {}
    template = environment().get_template("score.html.j2")
    return template.render(
        name=name,
        policy=f"default-src 'none'; base-uri 'none'; style-src {policy_hash(style)}",
        style=Markup(style),
        conclusion=score.conclusion(scores),
        given_up=score.given_up(scores),
        scope=score.scope(scores, coverage),
        plot=scores and plot.of(scores),
        area=plot,
        sections={title: blocks.draw(document, {}) for title, document in sections.items()},
    )
