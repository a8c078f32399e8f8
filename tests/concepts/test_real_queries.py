"""The default concept on real searches."""

from benchmarks.concept import after_adding, correlate, tamiflu
from core.engine import Engine


def test_it_keeps_what_belongs_and_nothing_else(reference, default_model):
    engine, data = Engine(), reference / "data"
    on, off = correlate(engine, data)
    assert (len(on), len(off)) == (82, 18)
    assert on.sum() >= 79 and not off.any()
    assert tamiflu(engine, data, "TX").all()
    assert after_adding(engine, data).all()
