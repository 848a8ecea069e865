"""Two daemons fill the pools of VOLEs."""

import pytest

from daemons import COUNTERPARTS, eventually


@pytest.mark.parametrize(
    ("source", "kind", "count", "least", "most"),
    [
        ("auto", "vole-send", 1_280_000, 2, 12),
        ("auto", "checked-vole-receive", 1_280_000, 2, 12),
        ("softspoken", "vole-receive", 12_800, 256, 262),
    ],
)
def test_a_pool_fills_by_the_source_that_both_sides_allow(fresh, source, kind, count, least, most):
    fresh.without_refills().bob.configure_peer(ot=source)
    fresh.start().check_works()
    before = fresh.alice.link_bits()
    fresh.alice.fill(kind, count)
    eventually(lambda: fresh.bob.levels()[COUNTERPARTS[kind]] == count)
    assert least < (fresh.alice.link_bits() - before) / 8 / count < most
