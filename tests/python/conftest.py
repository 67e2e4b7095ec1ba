import pytest

import fieldline


@pytest.fixture(params=["cpu", "opencl", "cuda"])
def device(request):
    if request.param == "cuda" and "cuda:0" not in [found.id for found in fieldline.devices()]:
        pytest.skip("CUDA is skipped: there is no device")
    return request.param
