"""A cascade of failures is one error, which names the first cause and its fix."""

import pytest

from support.harness import check_program, findings, source_line

PROGRAM = check_program("first-causes")


def only_complaint(report, cause):
    [finding] = [each for each in report["findings"]
                 if each["severity"] == "error" or "driver" in each["evidence"]
                 and each["severity"] == "warning"]
    assert finding["evidence"]["cause"] == cause
    assert cause in source_line(finding["site"])
    assert finding["evidence"]["consequence_count"] >= 2
    return finding


@pytest.mark.parametrize("cause, rule, fix", [
    ("zero-size", "call-failed", "skip the allocation"),
    ("missing-header", "build-failed", "add -I to the build options"),
    ("stale-binary", "call-failed", "rebuild it from the current source"),
    ("kernel-name", "call-failed", "check the spelling"),
])
def test_a_cascade_folds_into_its_first_cause(clwhy_each, cause, rule, fix):
    finding = only_complaint(clwhy_each.diagnose(PROGRAM, cause), cause)
    assert finding["rule"] == rule and fix in finding["remedy"]


def test_a_missing_gpu_lists_the_devices_that_exist(clwhy):
    done = clwhy.run(PROGRAM, "no-device")
    finding = only_complaint(clwhy.report(done.trace), "no-device")
    assert finding["rule"] == "no-device" and "has no GPU" in finding["headline"]
    [device] = finding["evidence"]["devices"]
    assert device.endswith("(CPU, on Portable Computing Language)")
    assert "libstdc++" not in done.stderr


def test_a_missing_driver_is_the_first_cause(clwhy):
    (clwhy.folder / "none").mkdir()
    report = clwhy.diagnose(PROGRAM, env={"OCL_ICD_VENDORS": f"{clwhy.folder}/none/"})
    assert only_complaint(report, "no-platform")["rule"] == "no-device"


def test_falling_back_on_another_device_is_no_mistake(clwhy):
    report = clwhy.diagnose(PROGRAM)
    [probe] = findings(report, "no-device")
    assert probe["minor"] and probe["severity"] == "note"
    assert not [each for each in report["findings"] if each["severity"] == "error"]
