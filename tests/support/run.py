"""Runs assembly text on the Machine."""

from types import SimpleNamespace

from support.program import records

A, B, C, D = 0x100000, 0x100040, 0x100080, 0x1000c0
IB, IB2, IB3 = 0x300000, 0x310000, 0x320000
MAPPED = f".map {A}+4096"


def run_text(text, *options, gpu="navi21", queue="compute", read=()):
    """Reads one dword at each address of `read`, or so many at each (address, count)."""
    ranges = [each if isinstance(each, tuple) else (each, 1) for each in read]
    found = records("run", "-", *options, *(f"--read={va}+{4 * count}" for va, count in ranges),
                    input=f".pm4s 1\n.gpu {gpu}\n.queue {queue}\n{text}\n", status=None)

    def of(kind):
        return [one for one in found if one["kind"] == kind]

    [ending] = of("run")
    return SimpleNamespace(**ending, stuck=of("stuck"), work=of("work"), steps=of("step"),
                           notes=[one["type"] for one in of("run_caveat")],
                           memory=[dword for one in of("memory") for dword in one["dwords"]])


def write(va, *values, **fields):
    more = " ".join(f"{name}={value}" for name, value in fields.items())
    return f"WRITE_DATA dst_mem_addr={va} {more} [{' '.join(map(str, values))}]\n"


def wait(va, value, **fields):
    more = " ".join(f"{name}={each}" for name, each in fields.items())
    return f"WAIT_REG_MEM mem_poll_addr={va} reference={value} {more}\n"


def copy(source, target):
    return f"COPY_DATA src_addr={source} dst_addr={target}\n"


def release(va, value):
    return f"RELEASE_MEM address={va} data={value}\n"
