"""Sync packets as dwords. The bit positions are those of Mesa's sid.h and pkt3.json."""

from support.dwords import packet

CS_PARTIAL_FLUSH, VS_PARTIAL_FLUSH, PS_PARTIAL_FLUSH = 0x407, 0x40F, 0x410
CACHE_FLUSH_AND_INV_TS, BOTTOM_OF_PIPE_TS, CS_DONE, PS_DONE = 0x514, 0x528, 0x62F, 0x630
EQUAL, GREATER_EQUAL = 3, 5
PWS_ENABLE = 1 << 31
PRE_DEPTH, CP_PFP, CP_ME = 0, 4, 5
TS_SELECT, PS_SELECT, CS_SELECT = 0, 1, 2

DISPATCH = packet(0x15, 4, 2, 1, 5)
PFP_SYNC_ME = packet(0x42, 0)


def event(value):
    return packet(0x46, value)


def release(control, address=0, value=None):
    selectors = 0 if value is None else 1 << 29 | 3 << 24
    return packet(0x49, control, selectors, address, 0, value or 0, 0, 0)


def wait(address, value, function=EQUAL, mask=0xFFFFFFFF):
    return packet(0x3C, function | 1 << 4, address, 0, value, mask, 4)


def acquire(gcr_cntl, size=(0xFFFFFFFF, 0xFFFFFF), base=0):
    return packet(0x58, 0, *size, base, 0, 10, gcr_cntl)


def acquire_gfx9(coher_cntl):
    return packet(0x58, coher_cntl, 0xFFFFFFFF, 0xFFFFFF, 0, 0, 10)


def surface_sync(coher_cntl):
    return packet(0x43, coher_cntl, 0xFFFFFFFF, 0, 10)


def pws_acquire(stage, counter=TS_SELECT, distance=0, gcr_cntl=0):
    control = stage << 11 | counter << 14 | 1 << 17 | distance << 18
    return packet(0x58, control, 0xFFFFFFFF, 0x1FFFFFF, 0, 0, 1 << 31, gcr_cntl)


def as_hex(*packets):
    return " ".join(f"{dword:08x}" for one in packets for dword in one) + "\n"
