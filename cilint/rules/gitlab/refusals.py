"""What the reader reports while it validates a configuration."""

from cilint.ir.problems import Severity
from cilint.rules.rule import Family, Rule

invalid_configuration = Rule("invalid-configuration", Family.INVALID, Severity.ERROR)
invalid_extends = Rule("invalid-extends", Family.INVALID, Severity.ERROR)
invalid_include = Rule("invalid-include", Family.INVALID, Severity.ERROR)
invalid_input = Rule("invalid-input", Family.INVALID, Severity.ERROR)
invalid_needs = Rule("invalid-needs", Family.INVALID, Severity.ERROR)
invalid_reference = Rule("invalid-reference", Family.INVALID, Severity.ERROR)
invalid_rule_expression = Rule("invalid-rule-expression", Family.INVALID, Severity.ERROR)
size_limit = Rule("size-limit", Family.INVALID, Severity.ERROR)
undefined_template = Rule("undefined-template", Family.INVALID, Severity.ERROR)
ignored_document = Rule("ignored-document", Family.DATAFLOW, Severity.WARNING)
missing_child_pipeline = Rule("missing-child-pipeline", Family.UNDEFINED, Severity.ERROR)
invalid_key = Rule("invalid-key", Family.INVALID, Severity.ERROR)
invalid_value = Rule("invalid-value", Family.INVALID, Severity.ERROR)
missing_key = Rule("missing-key", Family.INVALID, Severity.ERROR)
undefined_job = Rule("undefined-job", Family.INVALID, Severity.ERROR)
undefined_stage = Rule("undefined-stage", Family.INVALID, Severity.ERROR)
unknown_key = Rule("unknown-key", Family.UNDEFINED, Severity.WARNING)
too_many_needs = Rule("too-many-needs", Family.GUARD, Severity.INFO)
