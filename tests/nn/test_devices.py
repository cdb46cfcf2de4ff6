import pytest
import torch

from nnertk.errors import InputError
from nnertk.nn.devices import choose_device, choose_dtype, kernels


def test_mps_is_used_only_when_it_is_named_and_present(monkeypatch):
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: False)
    with pytest.raises(InputError, match="no Apple GPU"):
        choose_device("mps")
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    assert choose_device("auto").type != "mps"
    assert choose_dtype("auto", choose_device("MPS"), runs_transformer=True) == torch.float32


@pytest.mark.parametrize(("dtype", "has_tf32"), [(torch.float32, False), (torch.bfloat16, True)])
def test_cudas_switches_are_set_for_a_block_and_then_put_back(dtype, has_tf32):
    def switches():
        return torch.backends.cudnn.allow_tf32, torch.backends.cuda.cudnn_sdp_enabled()

    with kernels(dtype, torch.device("cuda")):
        assert switches() == (has_tf32, False)
    assert switches() == (True, True)
