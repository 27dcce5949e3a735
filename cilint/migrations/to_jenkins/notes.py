"""Writes ledger rows about one job, and keeps what could not be translated so that the job can fail on it."""

from cilint.ir.pipeline import Unread
from cilint.ir.source import Span
from cilint.migrations.ledger import Ledger, Row, RowWriter, Status, Subject
from cilint.migrations.to_jenkins.code import Comment, Statement, Statements, call

MOST_QUOTED_LINES = 40


class Notes(RowWriter):
    def __init__(self, ledger: Ledger, *jobs: str) -> None:
        super().__init__(ledger, jobs)
        self.untranslated: dict[Span, str] = {}

    def manual(self, subject: Subject, span: Span, note: str) -> None:
        self.ledger.add(Row(subject, Status.MANUAL, span, note), *self.jobs)
        self.untranslated.setdefault(span, note)

    def include(self, other: "Notes") -> None:
        for row in other.ledger.jobs_by_row:
            self.ledger.add(row, *self.jobs)
        self.untranslated |= other.untranslated

    def out_of_sight(self, unread: Unread, includes: list[Unread]) -> None:
        note = f"{unread.name} was not read: {unread.reason}."
        if outside := [each for each in includes if each.kind == "include"]:
            name = (unread if unread in outside else outside[0]).name
            note += f' To migrate it, map the include to a local copy in cilint.toml: [includes] "{name}" = "FOLDER".'
        self.manual(Subject.COMMAND, unread.span, note)

    def failure(self) -> Statements:
        """The untranslated source in comments, and the step that stops there."""
        if not self.untranslated:
            return ()
        comments: list[Statement] = []
        for span, note in self.untranslated.items():
            first, last = span.line, span.source.position(max(span.start, span.end - 1))[0]
            lines = map(span.source.line, range(first, min(last + 1, first + MOST_QUOTED_LINES)))
            comments += [Comment(f"TODO: {note}", wraps=True), Comment("\n".join(f"  {line}" for line in lines))]
        places = dict.fromkeys(f"{span.source.path.name}:{span.line}" for span in self.untranslated)
        return (*comments, call("error", f"Not migrated: {', '.join(places)}"))
