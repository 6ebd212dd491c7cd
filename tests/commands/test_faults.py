import pytest

from tests import faults
from tests.service import Unavailable


@pytest.mark.parametrize("stack", ["embedded", "postgres and redis"])
def test_every_acknowledged_submission_gets_one_result_whatever_is_killed(stack, tmp_path):
    try:
        outcome = faults.run(stack, tmp_path, submissions=120, rounds=1, workers=1)
    except Unavailable as reason:
        pytest.skip(str(reason))
    assert (len(outcome.acknowledged), outcome.wrong) == (120, {})
    assert outcome.unanswered, "no fault came in a submission's way"
    assert set(outcome.unanswered) <= {"no answer", 503}
    assert outcome.leaked == set()
