"""Hazards and verdicts on a whole frame, against Khronos's synchronization validation."""

import re

import pytest

from support.capture import CHIP, TEST_PROGRAMS, each_driver, needs_virtual_device, run_capture
from support.program import records

CHIPS = ["gfx1201"] if CHIP == "gfx1201" else ["polaris10", "vega10", "navi21", "navi31"]
pytestmark = [needs_virtual_device, pytest.mark.parametrize("chip", CHIPS)]

VALIDATION = {"VK_INSTANCE_LAYERS": "VK_LAYER_KHRONOS_validation",
              "VK_LAYER_ENABLES": "VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT",
              "VK_LAYER_SYNCVAL_SHADER_ACCESSES_HEURISTIC": "true", "VK_LAYER_DUPLICATE_MESSAGE_LIMIT": "0"}
# VkPipelineStageFlagBits2 and VkAccessFlagBits2.
STAGES = {"DRAW_INDIRECT": 2, "VERTEX_INPUT": 4, "VERTEX_SHADER": 8, "FRAGMENT_SHADER": 0x80,
          "EARLY_FRAGMENT_TESTS": 0x100, "LATE_FRAGMENT_TESTS": 0x200, "COLOR_ATTACHMENT_OUTPUT": 0x400,
          "COMPUTE_SHADER": 0x800, "TRANSFER": 0x1000, "ALL_TRANSFER": 0x1000, "HOST": 0x4000,
          "ALL_COMMANDS": 0x10000}
ACCESSES = {name: 1 << bit for bit, name in enumerate("""
    INDIRECT_COMMAND_READ INDEX_READ VERTEX_ATTRIBUTE_READ UNIFORM_READ INPUT_ATTACHMENT_READ SHADER_READ
    SHADER_WRITE COLOR_ATTACHMENT_READ COLOR_ATTACHMENT_WRITE DEPTH_STENCIL_ATTACHMENT_READ
    DEPTH_STENCIL_ATTACHMENT_WRITE TRANSFER_READ TRANSFER_WRITE HOST_READ HOST_WRITE MEMORY_READ
    MEMORY_WRITE""".split())} | {"SHADER_STORAGE_READ": 1 << 33, "SHADER_STORAGE_WRITE": 1 << 34}
EVERYTHING = f"*={STAGES['ALL_COMMANDS']}:{1 << 16}:{STAGES['ALL_COMMANDS']}:{3 << 15}"
NEEDED = ["counters", "table", "lights", "arguments", "geometry", "scene target", "depth target",
          "final target", "scene", "depth", "reuse", "final", "pixels", "sample", "overwrite"]
SPARE = ["lights again", "only reads"]


class Frames:
    """One submission for each list of changes, and what validation and pm4 say of each."""

    def __init__(self, tmp_path, chip, driver, changes):
        self.path = tmp_path / "frames.pm4cap"
        done = run_capture(self.path, TEST_PROGRAMS / "whole_frame", *changes, chip=chip, driver=driver,
                           env=VALIDATION)
        texts = re.split(r"(?m)^frame \d+$", done.stdout)[1:]
        assert len(texts) == len(changes) and "VUID-" not in "".join(texts), done.stdout
        self.validation = [[one for one in re.split(r"Validation Error: \[ ", text)[1:]] for text in texts]
        self.findings = [[] for _ in changes]
        for finding in records("check", self.path, "--repeats", kind="finding", status=None):
            if finding["rule"].startswith("hazard-"):
                self.findings[finding["submission"]].append(finding)

    def barriers(self, submission):
        found = records("barriers", self.path, "--submissions", submission)
        return {one["label"]: one for one in found
                if one["kind"] == "barrier" and one["type"] == "pipeline_barrier"}

    def assert_clean(self):
        assert not any(self.validation) and not any(self.findings), (self.validation, self.findings)


def resource_in(message, label):
    # A hazard between a transition and a pass's clear names only the attachment's number.
    if label.endswith(" target"):
        return label.split()[0]
    return re.search(r"Vk(?:Buffer|Image|ImageView) 0x\w+ ?\[(\w+)\]", message)[1]


@each_driver
def test_each_dropped_barrier_is_a_hazard_or_is_made_up_for(tmp_path, chip, driver):
    frames = Frames(tmp_path, chip, driver, ["none", *(f"{label},lights again" for label in NEEDED)])
    assert frames.validation[0] == frames.findings[0] == []
    pairs = records("barriers", frames.path, "--pairs")
    reported = set()
    for submission, label in enumerate(NEEDED, 1):
        flagged = {resource_in(message, label) for message in frames.validation[submission]}
        # Newer layers do not follow the indices and vertices of an indirect draw.
        flagged |= {"indices", "vertices"} if label == "geometry" else set()
        assert flagged, label
        warned = {one["resource"] for one in frames.findings[submission] if one["severity"] == "warning"}
        assert warned <= flagged, label
        for resource in flagged - warned:
            own = [pair for pair in pairs
                   if pair["later"]["submission"] == submission and pair["resource"] == resource]
            # A change of layout for which the driver writes nothing is no access.
            assert own or label.endswith(" target"), (label, resource)
            assert not any(pair["hazard"] for pair in own), (label, resource)
            assert all(pair["ordered_by"] or not any(pair["needs"].values()) for pair in own)
        reported |= {label} if warned else set()
    assert reported >= {"arguments", "pixels", "overwrite"}, reported


def change_for(label, barrier):
    if barrier["verdict"] == "redundant":
        return label
    [masks] = barrier["suggestion"]["dependencies"]
    tables = {"src_stages": STAGES, "src_access": ACCESSES, "dst_stages": STAGES, "dst_access": ACCESSES}
    bits = [sum({table[name] for name in masks[key]}) for key, table in tables.items()]
    return f"{label}=" + ":".join(map(str, bits))


@each_driver
def test_taking_the_advice_leaves_both_clean(tmp_path, chip, driver):
    frames = Frames(tmp_path, chip, driver, ["none", EVERYTHING])
    frames.assert_clean()
    tight, wide = frames.barriers(0), frames.barriers(1)
    assert {label for label, one in tight.items() if one["verdict"] == "redundant"} == set(SPARE)
    assert {tight[label]["verdict"] for label in [*NEEDED, "host"]} <= {"needed", "too_broad"}
    assert tight["arguments"]["needed_for"][0]["resource"] == "arguments"
    assert all(wide[label]["verdict"] == "too_broad" for label in ("arguments", "overwrite"))
    advice = wide["arguments"]["suggestion"]
    assert (advice["src_stages"], advice["dst_stages"]) == (["COMPUTE_SHADER"], ["DRAW_INDIRECT"])
    assert "pixel_shaders" in advice["saves_waits"] and "color" in advice["saves_caches"]

    changes = []
    for base, barriers in (("none", tight), (EVERYTHING, wide)):
        each = [change_for(label, one) for label, one in barriers.items()
                if one["verdict"] in ("redundant", "too_broad")]
        changes += [f"{base},{change}" for change in [*each, ",".join(each)]]
    after = Frames(tmp_path, chip, driver, changes)
    after.assert_clean()
    # What a suggestion says that it saves is gone from the packets.
    for label, barrier in after.barriers(len(changes) - 1).items():
        if saved := wide[label]["suggestion"]:
            effect = barrier["effect"]
            assert not set(saved["saves_waits"]) & set(effect["waits"]), label
            assert not set(saved["saves_caches"]) & {*effect["writes_back"], *effect["invalidates"]}, label
        assert barrier["verdict"] == "needed", label
