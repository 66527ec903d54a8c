import numpy as np
from support.networks import awake, photo
from torch import nn

from pomoscope.networks.gains import attention_gains
from pomoscope.networks.variants import build


def test_a_gain_is_the_factor_that_a_block_applies():
    network = awake(build("yolo11n-iia-neck", 2), 64, 64)
    for gate in network.model[16].inner.gates:  # half open everywhere, so the unit doubles its input
        nn.init.zeros_(gate.norm.weight)
        nn.init.zeros_(gate.norm.bias)
    gains = attention_gains(network, photo(40, 72))
    assert list(gains) == [f"IIA, layer {layer}" for layer in (13, 16, 19, 22)]
    np.testing.assert_allclose(gains["IIA, layer 16"], np.full((40, 72), 2), rtol=1e-5)
    assert gains["IIA, layer 13"].std() > 0.001
