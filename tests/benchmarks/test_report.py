from xml.etree import ElementTree

import pytest

from benchmarks.report import Row, chart, geometric_mean, table


def measured(**times):
    row = Row("a < b", per_call=True)
    row.add_round(times)
    return row


LAUNCH = measured(c=[100], ours=[200], nvidia=[500])
LAUNCH.add_round({"c": [100], "ours": [190], "nvidia": [500]})
LAUNCH.add_round({"c": [100], "ours": [900], "nvidia": [500]})


def test_the_ratio_compares_what_each_side_adds_to_c():
    assert LAUNCH.ratio == 0.25
    assert "| a < b | ns | 100 ± 0 | 200 ± 355 | 500 ± 0 |  | 0.25 |" in table([LAUNCH])


def test_a_host_that_changes_speed_does_not_change_the_ratio():
    row = measured(c=[100, 900, 900], ours=[200, 1000, 200], nvidia=[500, 1300, 1300])
    assert row.ratio == 0.25


def test_noise_cannot_make_an_overhead_vanish():
    assert measured(c=[100], ours=[90], nvidia=[300]).ratio == 0.1
    assert measured(c=[5000], ours=[4900], nvidia=[6500]).ratio == 0.1


def test_the_mean_takes_only_per_call_cases_that_both_sides_ran():
    equal = Row("equal", per_call=True, samples={"ours": [5], "nvidia": [5]})
    size = Row("size", "MB", samples={"ours": [1], "nvidia": [100]})
    alone = Row("alone", per_call=True, samples={"ours": [1]})
    assert geometric_mean([LAUNCH, equal, size, alone]) == pytest.approx(0.5)


def test_the_chart_is_well_formed():
    assert "a < b" in ElementTree.fromstring(chart([LAUNCH])).itertext()
