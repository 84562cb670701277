"""Makes the runs of a thread in this process, which costs a fraction of starting the program."""

import ask as library
from ask.api import children, history
from ask.records.request import Settings
from ask.request.seats import Seating
from ask.workflows.shared.children import Retry

OPTIONS = ["Keep Redis", "Move to PostgreSQL"]


class Runs:
    def __init__(self, user):
        self.where = {"run_output_root": user.runs}
        self.roster = user.env["ASK_ROSTER"]

    def compile(self, question, **more):
        more = {"immutable_goal": "No job is lost.", "options": OPTIONS} | more
        return library.compile(question, roster=self.roster, **self.where, **more)

    def ask(self, question, **more):
        return library.execute(self.compile(question, **more))

    def retry(self, run):
        child = children.retried(history.find(run), None, Seating.load(self.roster), Settings(), Retry(failed=True))
        return library.execute(child.path, trusted=True)

    def revise(self, run, focus="", **more):
        return library.revise(run, focus, roster=self.roster, **self.where, **more)

    def rows(self, text=""):
        return {row.run_id: row for row in library.runs(text, all=True, **self.where)}
