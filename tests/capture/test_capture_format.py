"""The reader, on files that are made here from docs/capture-format.md alone."""

import ctypes
import random
import struct

import pytest

from support.capture_client import dispatch_sizes
from support.program import ROOT, records, run

xxhash = ctypes.CDLL("libxxhash.so.0")
xxhash.XXH3_64bits.restype = ctypes.c_uint64

FILE_HEADER = b"\x89PM4CAP\n\1\0\0\0"
BLOB, DEVICE, SUBMISSION, NOTE = 1, 2, 4, 7
MIB = 1 << 20


def checksum(data):
    return xxhash.XXH3_64bits(data, ctypes.c_size_t(len(data)))


def numbers(*values):
    data = bytearray()
    for value in values:
        while value >= 0x80:
            data.append(value & 0x7F | 0x80)
            value >>= 7
        data.append(value)
    return bytes(data)


def text(value):
    return numbers(len(value)) + value.encode()


def record(kind, key, payload, size=None, stream=1):
    """With `size`, the payload is a zstd frame that claims to unpack to that."""
    header = struct.pack("<4sHHIIQQQ", b"\xa7rec", kind, size is not None, len(payload), size or len(payload),
                         stream, key, checksum(payload))
    return header + struct.pack("<Q", checksum(header)) + payload


def zeros(size, claimed=None):
    """Blob 9, as a zstd frame of run-length blocks, as RFC 8878 lays them out."""
    blocks = size // (128 << 10)
    frame = b"\x28\xb5\x2f\xfd\x00\x38" + b"".join(
        ((128 << 10) << 3 | 2 | (i == blocks - 1)).to_bytes(3, "little") + b"\0" for i in range(blocks))
    return record(BLOB, 9, frame, size=claimed or size)


def device(gpu="navi21", family=0, revision=0):
    return record(DEVICE, 0, text(gpu) + numbers(1, family, revision, 0, 0, 0, 0) + text("p"))


def submission(key, blobs, more=b""):
    root = numbers(1, 0, 0, 1, 0x1000, 0, 5, 0, 0) + text("") + numbers(0)
    blocks = b"".join(numbers(0, 0x1000) + struct.pack("<Q", blob) + numbers(0) for blob in blobs)
    head = numbers(0, 1, 1, 1) + text("") + numbers(0, 0, 0, 0, 0, 0, 0) + numbers(0, 0, 0, 1)
    return record(SUBMISSION, key, head + root + numbers(len(blobs)) + blocks + numbers(0) + more)


def dispatch(size, more=b""):
    dwords = struct.pack("<5I", 0xC0031502, size, 1, 1, 1)
    return record(BLOB, checksum(dwords), dwords) + submission(size, [checksum(dwords)], more)


START = FILE_HEADER + device()


@pytest.fixture
def save(tmp_path):
    def save(*pieces):
        (tmp_path / "c").write_bytes(b"".join(pieces))
        return tmp_path / "c"
    return save


def test_a_file_of_version_1_opens_for_ever():
    path = ROOT / "samples" / "captures" / "vector_add.pm4cap"
    assert path.read_bytes().startswith(FILE_HEADER)
    assert dispatch_sizes(path) == [64, 64]
    assert [found["gpu"] for found in records("decode", path, kind="device")] == ["navi21"]
    assert run("decode", path).stderr == ""


def test_what_a_later_writer_adds_is_skipped(save):
    path = save(START, record(0x55, 0, b"?"), dispatch(1, more=b"?"), record(0x7000, 0, b"?"), dispatch(2))
    assert dispatch_sizes(path) == [1, 2]
    assert run("decode", path).stderr == ""


def test_a_later_version_is_refused(save):
    assert "format version 2" in run("decode", save(FILE_HEADER[:8], b"\2\0\0\0"), status=2).stderr


def test_a_chip_that_the_writer_could_not_name_is_found_by_its_family(save):
    path = save(FILE_HEADER, device("", family=143, revision=0x28), dispatch(1))
    assert records("decode", path, kind="device")[0]["gpu"] == "navi21"


def test_captures_may_be_joined(save):
    assert dispatch_sizes(save(START, dispatch(1), START, dispatch(2))) == [1, 2]


@pytest.mark.parametrize("kept", [1, 47, 48, 60, 69, -1])
def test_a_cut_file_shows_all_before_the_cut(save, kept):
    path = save(START, dispatch(1), dispatch(2)[:kept])
    assert dispatch_sizes(path) == [1]
    cut_record = len(START + dispatch(1)) + (0 if 0 < kept < 68 else 68)
    assert f"from byte {cut_record} " in run("decode", path).stderr


@pytest.mark.parametrize("kept", [20, 50])
def test_records_after_a_torn_one_are_found(save, kept):
    path = save(START, dispatch(1)[:kept], dispatch(2), dispatch(3))
    assert dispatch_sizes(path) == [2, 3]
    assert f"{len(START)}; reading goes on at byte {len(START) + kept}" in run("decode", path).stderr


def test_a_damaged_ib_is_missing_and_never_wrong(save):
    damaged = bytearray(dispatch(1))
    damaged[52] ^= 4
    path = save(START, damaged, dispatch(2))
    assert [ib["status"] for ib in records("decode", path, kind="ib")] == ["missing", "present"]
    assert f"the record at byte {len(START)} fails its checksum" in run("decode", path).stderr


def test_a_record_over_the_limit_is_left_out(save):
    path = save(START, zeros(257 * MIB), submission(0, [9]), dispatch(2))
    assert dispatch_sizes(path) == [2]
    assert f"byte {len(START)} claims more than the limit of 256 MiB" in run("decode", path).stderr


def test_a_record_that_unpacks_to_more_than_it_claims_is_left_out(save):
    path = save(START, zeros(MIB, claimed=20), submission(0, [9]), dispatch(2))
    assert dispatch_sizes(path) == [2]
    assert f"byte {len(START)} does not unpack" in run("decode", path).stdout


def test_only_the_chosen_submission_is_unpacked(save):
    path = save(START, zeros(256 * MIB), submission(0, [9] * 3), dispatch(2))
    assert dispatch_sizes(path, "--submissions", 1) == [2]
    assert "limit of 512 MiB" in run("decode", path, status=2).stderr


def test_a_note_stays_text(save):
    assert "\x1b" not in run("decode", save(START, record(NOTE, 0, text("\x1b[2J")), dispatch(1))).stderr


def test_records_of_nonsense_with_good_checksums_do_no_harm(save):
    chance = random.Random(1)
    good = dispatch(1)[68 + 48:]
    nonsense = []
    for key in range(2000):
        payload = bytearray(good)
        payload[chance.randrange(len(payload))] = chance.choice([0, 1, 2, 0x7F, 0xFF])
        nonsense.append(record(chance.randrange(1, 8), key + 1, bytes(payload)))
    assert dispatch_sizes(save(START, *nonsense, dispatch(2)))[-1] == 2
