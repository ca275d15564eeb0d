import numpy as np
import pytest
from scipy.stats import binomtest, ttest_rel
from sklearn.metrics import confusion_matrix, precision_recall_fscore_support

from texture_app.evaluation.metrics import (
    calibration_error,
    class_metrics,
    paired_difference,
    proportion,
)


def test_class_metrics_equal_scikit_learns():
    truth, predicted = np.random.default_rng(0).integers(4, size=(2, 200))
    rows = class_metrics(confusion_matrix(truth, predicted), "abcd")
    found = [(row.precision, row.recall, row.f1, row.tested) for row in rows]
    np.testing.assert_allclose(
        found, np.transpose(precision_recall_fscore_support(truth, predicted, average=None))
    )


def test_windows_that_always_agree_count_as_one_specimen():
    correct, groups = np.repeat(np.arange(50) < 40, 3), np.repeat(np.arange(50), 3)
    found, wilson = (
        proportion(0.8, correct, groups, 150),
        binomtest(40, 50).proportion_ci(0.95, "wilson"),
    )
    assert (found.low, found.high) == pytest.approx((wilson.low, wilson.high), abs=1e-3)


def test_calibration_error_is_the_mean_gap_of_the_bins():
    confidence, correct = np.array([0.95, 0.95, 0.55, 0.55]), np.array([1, 1, 0, 0])
    assert calibration_error(confidence, correct) == pytest.approx((0.05 + 0.55) / 2)


def test_a_difference_on_few_specimens_has_the_paired_t_tests_interval():
    first, second = np.array([[1, 1, 1, 1, 1, 0], [1, 1, 1, 0, 0, 0]])
    found = paired_difference(1 / 3, first.repeat(3), second.repeat(3), np.arange(6).repeat(3))
    assert (found.low, found.high) == pytest.approx(ttest_rel(first, second).confidence_interval())


def test_an_interval_holds_a_score_of_all_or_nothing():
    for count in range(2, 100):
        groups = np.arange(count)
        assert proportion(1.0, np.ones(count, bool), groups, count).high == 1
        assert proportion(0.0, np.zeros(count, bool), groups, count).low == 0
