#!/usr/bin/env python3
"""Assembles each shader of the libdrm samples, NAME.s, into NAME.hpp beside it. With --check, only compares.

The headers are kept in the tree so that the samples build without LLVM. A source names its targets in lines
of `// chips: CPU:ARRAY ...`, and CPUs that share an array must give the same code.
"""

import re
import struct
import subprocess
import sys
import textwrap
from pathlib import Path

SAMPLES = Path(__file__).resolve().parent.parent / "samples"


def assemble(source: Path, cpu: str, generation: str) -> list[int]:
    command = ["llvm-mc-19", "-triple=amdgcn", f"-mcpu={cpu}", "-mattr=+wavefrontsize64", "-filetype=obj",
               f"--defsym=GFX={generation.removeprefix('gfx')}", str(source)]
    code = subprocess.check_output(["llvm-objcopy-19", "-O", "binary", "-j", ".text", "-", "-"],
                                   input=subprocess.check_output(command))
    return [dword for dword, in struct.iter_unpack("<I", code)]


def header_of(source: Path) -> str:
    arrays: dict[str, list[int]] = {}
    for target in " ".join(re.findall(r"(?m)^// chips: (.*)", source.read_text())).split():
        cpu, generation = target.split(":")
        code = assemble(source, cpu, generation)
        if arrays.setdefault(generation, code) != code:
            sys.exit(f"{source}: the code for {cpu} differs from that of {generation}")
    text = f"#pragma once\n\n// Made from {source.name} by scripts/assemble_samples.py.\n\n"
    text += "#include <cstdint>\n\n// clang-format off\n"
    for generation, code in arrays.items():
        dwords = textwrap.fill(", ".join(f"{dword:#010x}" for dword in code), 100, initial_indent="    ",
                               subsequent_indent="    ")
        name = f"k{source.stem.title()}{generation.title()}"
        text += f"inline constexpr std::uint32_t {name}[] = {{\n{dwords}}};\n"
    return text + "// clang-format on\n"


def main() -> None:
    for source in sorted(SAMPLES.glob("libdrm_*/*.s")):
        header, text = source.with_suffix(".hpp"), header_of(source)
        if "--check" not in sys.argv:
            header.write_text(text)
        elif header.read_text() != text:
            sys.exit(f"{header} is not what {source.name} assembles to; run scripts/assemble_samples.py")
        print(header.relative_to(SAMPLES))


if __name__ == "__main__":
    main()
