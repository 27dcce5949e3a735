from cilint.jenkins.step_table import STEP_NAMES, StepParameter, step_info


def test_a_row_is_read():
    timeout = step_info("timeout")
    assert (timeout.default, timeout.needs_body, timeout.needs_node, timeout.complete) == ("time", True, False, True)
    assert timeout.parameters["time"] == StepParameter("number", required=True)
    assert "HOURS" in timeout.parameters["unit"].choices
    assert not step_info("junit").complete
    assert step_info("deployModel") is None


def test_every_row_is_well_formed():
    for name in STEP_NAMES:
        info = step_info(name)
        assert info.name == name
        assert all(key.isidentifier() for key in info.parameters)
        assert info.default is None or info.default in info.parameters
