import oracle
import pytest

import miner


def test_a_seed_gives_one_stream_through_either_interface(cli, tmp_path):
    cli("generate", "T5.I4.D2K", "--seed", 7, "-o", tmp_path / "made.dat")
    written = [line.split() for line in (tmp_path / "made.dat").read_text().splitlines()]
    assert written == list(miner.generate("T5I4D2000", seed=7))
    assert written != list(miner.generate("T5I4D2000", seed=8))
    assert len(written) == 2000 and all(len(set(basket)) == len(basket) > 0 for basket in written)
    assert 4.5 < sum(map(len, written)) / 2000 < 6


def test_drift_changes_what_is_frequent():
    def likeness(drift):
        stream = list(miner.generate("T4.I3.D20K.N300.L60", drift=drift))
        halves = (stream[:10_000], stream[10_000:])
        first, second = (set(oracle.frequent(half, 0.01, max_size=2)) for half in halves)
        return len(first & second) / len(first | second)

    assert likeness(0) > 0.8 > 0.6 > likeness(1)


@pytest.mark.parametrize("spec", ["shop", "T0.D10", "T5.X4", ""])
def test_a_wrong_description_is_refused(cli, spec):
    cli("generate", spec).refused(2)
