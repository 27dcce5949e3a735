from cilint.ir.problems import Severity
from cilint.rules.rule import Family, Rule

INVALID_DECLARATIVE = Rule("invalid-declarative", Family.INVALID, Severity.ERROR)
INVALID_STEP_ARGUMENT = Rule("invalid-step-argument", Family.INVALID, Severity.ERROR)
