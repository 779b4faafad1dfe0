"""How textbook kernels will run, as RADV compiles them. The figures are worked out by hand from the GLSL."""

import functools

import pytest

from support.capture import DRIVERS, needs_virtual_device
from support.kernels import Kernel, capture_kernels, compile_kernels
from support.program import records, run

pytestmark = needs_virtual_device

SQUARE = {"size": (32, 32), "groups": (32, 32)}
TILED = """tile[y][x] = a[j * n + i];
barrier();
c[(gx * 32 + y) * n + gy * 32 + x] = tile[x][y];"""
KERNELS = {
    "add": Kernel("c[i] = a[i] + b[i];"),
    "guarded_add": Kernel("if (i < n) c[i] = a[i] + b[i];", constants=(1000, 0)),
    "strided": Kernel("c[i] = a[i * m];", constants=(0, 32)),
    "uniform_stride": Kernel("c[i] = a[i * uniform_m];", constants=(0, 2)),
    "gather": Kernel("c[i] = a[uint(b[i])];"),
    "naive": Kernel("c[i * n + j] = a[j * n + i];", **SQUARE),
    "tiled": Kernel(TILED, **SQUARE, shared="shared float tile[32][32];"),
    "padded": Kernel(TILED, **SQUARE, shared="shared float tile[32][33];"),
    "by_lane": Kernel("if ((x & 1) == 0) c[i] = a[i]; else b[i] = 1;"),
    "by_group": Kernel("if ((gx & 1) == 0) c[i] = a[i]; else b[i] = 1;"),
    "by_wave": Kernel("if (x < 128) c[i] = a[i];", size=(256, 1)),
    "by_data": Kernel("if (a[i] > 0) c[i] = 1;"),
    "product": Kernel("""float sum = 0;
                         for (uint k = 0; k < n; ++k) sum += a[j * n + k] * b[k * n + i];
                         c[j * n + i] = sum;""", size=(16, 16), groups=(8, 8), constants=(128, 0)),
    "tiled_product": Kernel("""float sum = 0;
                               for (uint t = 0; t < n; t += 16) {
                                 p[y][x] = a[j * n + t + x];
                                 q[y][x] = b[(t + y) * n + i];
                                 barrier();
                                 for (uint k = 0; k < 16; ++k) sum += p[y][k] * q[k][x];
                                 barrier();
                               }
                               c[j * n + i] = sum;""", size=(16, 16), groups=(8, 8), constants=(128, 0),
                            shared="shared float p[16][16], q[16][16];"),
    "polynomial": Kernel("float v = a[i], s = v; for (uint k = 0; k < n; ++k) s = fma(s, v, 1.5); c[i] = s;",
                         constants=(500, 0)),
    "grid_stride": Kernel("for (uint k = i; k < n; k += 1024) c[k] = 2 * a[k];", constants=(4096, 0)),
    "until_small": Kernel("float v = a[i]; while (v > 1) v *= 0.5; c[i] = v;"),
    "divided": Kernel("c[i % n * n + i / n] = a[i];", constants=(96, 0)),
    "clamped": Kernel("c[i] = a[2 * clamp(int(i) - 32, 0, int(n))];"),
    "least": Kernel("c[i] = a[2 * min(min(i, n), m)];", constants=(31, 40)),
    "top_bit": Kernel("c[i] = a[(x < n ? 0x80000000u : 0u) >> m];", constants=(1, 21)),
    "by_half": Kernel("if (x < 32) c[i] = a[i]; else b[i] = 1;"),
    "hashed": Kernel("""uint s = i;
                        for (uint k = 0; k < n; ++k) s = s * s ^ k;
                        c[i] = a[s & 1023];""", constants=(500, 0)),
    "reduction": Kernel("""part[x] = a[i];
                           barrier();
                           for (uint s = 1; s < n; s *= 2) {
                             if (2 * s * x < n) part[2 * s * x] += part[2 * s * x + s];
                             barrier();
                           }
                           if (x == 0) c[gx] = part[0];""", size=(256, 1), constants=(256, 0),
                        shared="shared float part[256];"),
}
# The chip, what makes its waves 32 wide, their width, and the line of the vector cache from AMD's ISA guides.
TARGETS = [("vega10", "", 64, 64), ("navi21", "", 64, 128), ("navi21", "cswave32", 32, 128),
           ("navi31", "", 64, 128)]


class Runs(dict):
    wave = line = path = None


@pytest.fixture(scope="module")
def captured(tmp_path_factory):
    folder = tmp_path_factory.mktemp("kernels")
    arguments = compile_kernels(folder, KERNELS)
    return functools.cache(lambda *target: capture_kernels(folder / "-".join(target), arguments, *target))


@pytest.fixture(scope="module", params=DRIVERS)
def driver(request):
    return request.param


@pytest.fixture(scope="module", params=TARGETS, ids=lambda target: target[0] + target[1])
def kernels(request, driver, captured):
    chip, perftest, wave, line = request.param
    path = captured(chip, driver, perftest)
    found = records("shaders", path)
    assert {each["wave_size"] for each in found if each["kind"] == "shader"} == {wave}
    runs = Runs(zip(KERNELS, [each for each in found if each["kind"] == "kernel_run"], strict=True))
    runs.wave, runs.line, runs.path = wave, line, path
    return runs


def accesses(kernel, space, access, *keys):
    return sorted({tuple(each[key] for key in keys) for each in kernel["accesses"]
                   if (each["space"], each["access"]) == (space, access)})


def lines(kernel, access):
    return accesses(kernel, "global", access, "stride", "cache_lines", "fewest_cache_lines")


def ways(kernel, access):
    return [each for each, in accesses(kernel, "lds", access, "bank_conflict_ways")]


def divergence(kernel):
    return sorted({each["divergence"] for each in kernel["branches"]})


def test_a_vector_add_is_coalesced_and_bound_by_memory(kernels):
    fewest = 4 * kernels.wave // kernels.line
    for name in "add", "guarded_add":
        add = kernels[name]
        assert lines(add, "read") == lines(add, "write") == [(4, fewest, fewest)]
        assert (add["operations"], add["bytes"], add["bound"]) == (64, 64 * 12, "memory")
        assert (add["evidence"], add["cache_line_bytes"]) == ("inferred", kernels.line)


def test_a_strided_read_takes_more_lines(kernels):
    fewest = 4 * kernels.wave // kernels.line
    assert lines(kernels["strided"], "read") == [(128, kernels.wave, fewest)]
    assert lines(kernels["uniform_stride"], "read") == [(8, 2 * fewest, fewest)]
    assert accesses(kernels["divided"], "global", "write", "cache_lines") == [(kernels.wave,)]


def test_an_address_from_data_has_no_pattern(kernels):
    assert [each["stride"] for each in kernels["gather"]["accesses"]] == [4, None, 4]


def test_a_naive_transpose_writes_down_a_column(kernels):
    fewest = 4 * kernels.wave // kernels.line
    assert lines(kernels["naive"], "read") == [(4, fewest, fewest)]
    assert lines(kernels["naive"], "write") == [(4096, 32, fewest)]


def test_a_tile_coalesces_and_padding_ends_its_conflicts(kernels):
    fewest = 4 * kernels.wave // kernels.line
    for name, conflicts in ("tiled", 32), ("padded", 1):
        assert lines(kernels[name], "read") == lines(kernels[name], "write") == [(4, fewest, fewest)]
        assert (ways(kernels[name], "write"), ways(kernels[name], "read")) == ([1], [conflicts])


def test_an_interleaved_reduction_conflicts_more_at_each_turn(kernels):
    # 2 * s * x < 256 leaves 128 / s lanes, 2 * s dwords apart: at most 8 of them share a bank.
    assert max(ways(kernels["reduction"], "read")) == 8
    assert "splits" in divergence(kernels["reduction"])
    # That takes at least 8 dwords between lanes.
    assert min(each["stride"] for each in kernels["reduction"]["accesses"]
               if each.get("bank_conflict_ways") == 8) >= 32


def test_minimums_maximums_and_selects_are_followed(kernels):
    # Some wave of each reads every other one of the first 64 floats.
    for name in "clamped", "least":
        assert accesses(kernels[name], "global", "read", "most_cache_lines") == [(256 // kernels.line,)]
    assert accesses(kernels["top_bit"], "global", "read", "most_cache_lines") == [(2,)]


def test_a_branch_on_half_a_workgroup_runs_each_side_once(kernels):
    assert kernels["by_half"]["bytes"] == 32 * 8 + 32 * 4
    assert divergence(kernels["by_half"]) == ["splits" if kernels.wave == 64 else "whole-waves"]


def test_work_for_an_address_counts_if_it_changes_the_bound(kernels):
    assert kernels["hashed"]["bound"] == "arithmetic"
    assert 2 * 500 <= kernels["hashed"]["operations"] / 64 < 2 * 500 + 10


def test_only_a_branch_on_what_differs_in_a_wave_can_diverge(kernels):
    expected = {"add": [], "by_lane": ["splits"], "by_group": ["uniform"], "by_wave": ["whole-waves"],
                "by_data": ["data"], "guarded_add": ["lane"], "product": ["uniform"]}
    assert {name: divergence(kernels[name]) for name in expected} == expected
    assert len(kernels["by_lane"]["branches"]) == 1
    # The side that the first workgroup does not take has its pattern too.
    assert [each["stride"] for each in kernels["by_group"]["accesses"]] == [4, 4, 4]


def test_a_tile_raises_the_operations_per_byte_of_a_product(kernels):
    product, tiled = kernels["product"], kernels["tiled_product"]
    assert (product["operations"], product["bytes"]) == (256 * 2 * 128, 256 * 4 * (2 * 128 + 1))
    assert (tiled["operations"], tiled["bytes"]) == (256 * 2 * 128, 256 * 4 * (2 * 8 + 1))
    assert product["bound"] == tiled["bound"] == "memory"
    assert accesses(product, "global", "read", "stride", "row_stride") == [(0, 512), (4, 0)]


def test_loops_count_where_their_ends_are_known(kernels):
    polynomial, strided, unknown = kernels["polynomial"], kernels["grid_stride"], kernels["until_small"]
    assert (polynomial["operations_per_byte"], polynomial["bound"]) == (2 * 500 / 8, "arithmetic")
    assert (strided["operations"], strided["bytes"]) == (64 * 4, 64 * 4 * 8)
    assert (unknown["operations"], unknown["bound"]) == (None, "unknown")
    assert "data" in divergence(unknown)


def test_the_text_says_the_same(kernels):
    text = run("shaders", kernels.path, "--at", f"dispatch:{list(KERNELS).index('tiled')}").stdout
    assert "LDS read of 4 bytes: stride 128 bytes" in text and "; 32-way bank conflict" in text
    assert "bound by memory" in text
