"""The inputs of the benchmark. All are the output of real drivers, and each is made when first asked for."""

from __future__ import annotations

import json
import os
import shutil
from dataclasses import dataclass
from pathlib import Path

from timing import Failure, output_of

MB = 1_000_000
# Of each scene of glmark2. That comes to about 8 MB of packets.
FRAMES = 20
ZINK = {"MESA_VK_WSI_DEBUG": "sw,noshm", "MESA_LOADER_DRIVER_OVERRIDE": "zink", "LIBGL_KOPPER_DRI2": "1"}


@dataclass(frozen=True)
class Workload:
    name: str
    path: Path
    size: int  # Bytes of PM4. For a capture, what a walk covers.

    @property
    def is_capture(self) -> bool:
        return self.path.suffix != ".bin"

    @property
    def options(self) -> list[str]:
        """What a capture says itself."""
        return [] if self.is_capture else ["--gpu", "navi21", "--queue", "gfx"]

    def __str__(self) -> str:
        return f"{self.name}, {self.size / MB:.3g} MB"


@dataclass
class Workloads:
    """Each method takes a scale, which is 1 for the size that the peers can manage."""

    pm4: Path
    scratch: Path
    corpus_folder: Path
    stream_size: int
    given_captures: dict[int, Path]

    def corpus(self, scale: int = 1) -> Workload:
        streams = sorted(self.corpus_folder.glob("*-navi21-*.bin"))
        if not streams:
            raise Failure(f"no navi21 streams in {self.corpus_folder}")
        unit = b"".join(path.read_bytes() for path in streams)
        return self._repeated("corpus", unit, scale * -(-self.stream_size // len(unit)))

    def capture(self, scale: int = 1) -> Workload:
        path = self._capture_file(scale)
        total = json.loads(output_of([self.pm4, "stats", path, "--format", "jsonl"]).partition("\n")[0])
        return Workload("capture", path, 4 * total["dwords"])

    def stream(self, scale: int = 1) -> Workload:
        """Every IB of the capture, joined."""
        path = self.scratch / "joined.bin"
        if not path.exists():
            text = path.with_suffix(".pm4s")
            text.write_text(output_of([self.pm4, "decode", self._capture_file(1), "--format", "asm"]))
            output_of([self.pm4, "encode", text, "-o", path])
        return self._repeated("its stream", path.read_bytes(), scale)

    def _capture_file(self, scale: int) -> Path:
        if self.given_captures:
            if scale not in self.given_captures:
                raise Failure("give both --capture and --longer-capture")
            return self.given_captures[scale]
        path = self.scratch / f"glmark2-{scale}.pm4cap"
        if not path.exists():
            if not shutil.which("glmark2") or not shutil.which("xvfb-run"):
                raise Failure("install glmark2 and xvfb, or give --capture")
            output_of(["xvfb-run", "-a", self.pm4, "capture", "--virtual", "navi21", "-o", path, "--",
                       "glmark2", "-s", "200x200", "-b", f":nframes={FRAMES * scale}"],
                      {**os.environ, **ZINK})
        return path

    def _repeated(self, name: str, unit: bytes, times: int) -> Workload:
        path = self.scratch / f"{name.split()[-1]}-{times}.bin"
        if not path.exists():
            with path.open("wb") as file:
                file.writelines([unit] * times)
        return Workload(name, path, len(unit) * times)
