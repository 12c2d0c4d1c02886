import numpy as np
import pytest

from fluinad_monitor.text.lookup import Hashed


@pytest.mark.parametrize("size", [0, 1, 2, 3, 64, 5000])
@pytest.mark.parametrize("spread", [100, 2**63])
def test_it_finds_what_a_dict_finds(size, spread):
    random = np.random.default_rng(size)
    known = np.unique(random.integers(-spread, spread, size))
    wanted = random.permutation(np.append(known, random.integers(-spread, spread, 500)))
    places = {key: place for place, key in enumerate(known.tolist())}
    expected = [places.get(key, -1) for key in wanted.tolist()]
    assert Hashed(known).find(wanted).tolist() == expected
