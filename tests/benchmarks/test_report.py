from xml.etree import ElementTree

import pytest

from benchmarks.report import Row, chart, geometric_mean, table

LAUNCH = Row("a < b", per_call=True, samples={"c": [100], "ours": [190, 200, 900], "nvidia": [500]})


def test_the_ratio_compares_what_each_side_adds_to_c():
    assert LAUNCH.ratio == 0.25
    assert "| a < b | ns | 100 | 200 ± 355 | 500 |  | 0.25 |" in table([LAUNCH])


def test_noise_cannot_make_an_overhead_vanish():
    assert Row("lucky", samples={"c": [100], "ours": [90], "nvidia": [300]}).ratio == 0.1


def test_the_mean_takes_only_per_call_cases_that_both_sides_ran():
    equal = Row("equal", per_call=True, samples={"ours": [5], "nvidia": [5]})
    size = Row("size", "MB", samples={"ours": [1], "nvidia": [100]})
    alone = Row("alone", per_call=True, samples={"ours": [1]})
    assert geometric_mean([LAUNCH, equal, size, alone]) == pytest.approx(0.5)


def test_the_chart_is_well_formed():
    assert "a < b" in ElementTree.fromstring(chart([LAUNCH])).itertext()
