"""What a comparison across platforms needs to know from the mapping tables and from a migration's comments."""

from collections.abc import Mapping

from cilint.analysis.diff.terms import Glossary
from cilint.ir.conditions import HasLabel, atoms
from cilint.ir.pipeline import Pipeline, Platform
from cilint.migrations.carried import carried_arguments, carried_label
from cilint.migrations.tables import table


def glossary_for(old: Pipeline, new: Pipeline, tags: Mapping[str, str]) -> Glossary:
    """`tags` gives the GitLab tag that the configuration has for each Jenkins label."""
    gitlab = old if old.platform is Platform.GITLAB else new
    labels = (atom for job in gitlab.jobs for placement in job.placements for atom in atoms(placement.label))
    meanings = {
        atom.name.shown: meant for atom in labels if isinstance(atom, HasLabel) and (meant := carried_label(atom.name))
    }
    meanings |= {tag: label for label, tag in tags.items()}
    return Glossary(_shared_names(), *(({}, meanings) if gitlab is old else (meanings, {})), carried_arguments)


def _shared_names() -> dict[str, str]:
    variables = table("variables")
    twins = [(row["gitlab"], row["jenkins"]) for row in variables["variables"] if "gitlab" in row and "jenkins" in row]
    names: dict[str, str] = {}
    for left, right in [
        *twins,
        *((name, fact) for fact, name in variables["facts"].items()),
        ("CI_COMMIT_REF_NAME", "branch"),
    ]:
        kept, dropped = names.setdefault(left, left), names.setdefault(right, right)
        names = {name: kept if shared == dropped else shared for name, shared in names.items()}
    return names
