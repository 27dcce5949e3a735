from cilint.ir.problems import Severity
from cilint.rules.rule import Family, Rule

syntax_error = Rule("syntax-error", Family.INVALID, Severity.ERROR)
