import pytest
import torch

from nnertk.nn.dropout import Dropout


@pytest.mark.parametrize("rate", [0.0, 0.1, 0.5, 0.9])
def test_it_drops_its_share_and_keeps_the_mean(rate):
    torch.manual_seed(0)
    values = torch.ones(301, 333)
    dropped = Dropout(rate)(values)
    assert (dropped == 0).float().mean() == pytest.approx(rate, abs=0.01)
    assert dropped.max() == pytest.approx(1 / (1 - rate))
    assert torch.equal(Dropout(rate).eval()(values), values)
