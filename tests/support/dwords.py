"""Packets and bytes from dwords, made without pm4."""

import struct


def packet(opcode, *body):
    return [0xC0000000 | (len(body) - 1) << 16 | opcode << 8, *body]


def split(value):
    """The low and the high dword."""
    return value & 0xFFFFFFFF, value >> 32


def packed(dwords, order="<"):
    return struct.pack(f"{order}{len(dwords)}I", *dwords)
