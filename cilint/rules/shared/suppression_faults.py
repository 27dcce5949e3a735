"""Rules that the engine reports, since only it knows what each suppression silenced."""

from cilint.ir.problems import Severity
from cilint.rules.rule import Family, Rule

unused_suppression = Rule("unused-suppression", Family.UNUSED, Severity.WARNING)
malformed_suppression = Rule("malformed-suppression", Family.UNDEFINED, Severity.WARNING)
