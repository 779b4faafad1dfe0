"""The helpers on the generations that the virtual device cannot run RADV for."""

import pytest

from support.dwords import packed
from support.helpers import helper_dwords
from support.program import REFERENCE, needs_reference


@needs_reference
@pytest.mark.parametrize("stream, words", [
    ("compute", "flush l2"),
    ("compute", "flush instruction scalar vector l2"),
    ("compute", "flush cs scalar vector l2"),
    ("compute", "wait address=0xffff800100001000 value=1"),
    ("cube", "flush vector"),
    ("cube", "flush ps depth"),
    ("cube", "flush cs ps colour depth l2"),
])
def test_gfx12_writes_what_radv_did(stream, words):
    dwords = helper_dwords("gfx1201", "gfx", words)
    recorded = (REFERENCE / "corpus" / "streams" / f"radv26-gfx1201-{stream}.bin").read_bytes()
    assert dwords and packed(dwords) in recorded


@pytest.mark.parametrize("queue", ["gfx", "compute"])
def test_gfx9_4_is_a_compute_engine_on_either_queue(queue):
    """After the kernel's gfx_v9_4_3.c, with RADV's shader-type bit, event and int_sel."""
    assert helper_dwords("gfx9.4", queue, "flush instruction scalar vector l2") == [
        0xC0055802, 0x28C40000, 0xFFFFFFFF, 0xFFFFFF, 0, 0, 10]
    assert helper_dwords("gfx9.4", queue, "fence address=0x1000 value=7") == [
        0xC0064900, 0x528, 0x23000000, 0x1000, 0, 7, 0, 0]
