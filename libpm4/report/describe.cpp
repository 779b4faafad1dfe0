#include "report/describe.hpp"

#include <array>
#include <map>

#include "support/output.hpp"
#include "support/text.hpp"

namespace pm4 {

std::string describe(const Device& device, std::optional<std::size_t> process) {
  return render([&](Output& out) {
    out << name_of(device.gpu);
    if (device.gpu.chip != nullptr) out << " (" << name_of(device.gpu.generation) << ')';
    if (device.gpu_origin == Origin::Inferred) out << " (inferred)";
    if (device.is_virtual) out << ", virtual";
    if (!device.is_virtual && !device.name.empty()) out << ", " << UserText{device.name};
    if (!device.process.empty()) out << ", in " << UserText{device.process};
    if (process) out << " (process " << *process << ')';
  });
}

std::string describe_device_of(const Trace& trace, std::size_t submission) {
  std::map<std::optional<std::uint32_t>, std::size_t> processes;
  for (const Device& device : trace.devices) processes.try_emplace(device.pid, processes.size());
  const Device& device = trace.device_of(submission);
  return describe(device, processes.size() > 1 ? std::optional{processes[device.pid]} : std::nullopt);
}

std::string describe(const Submission& submission) {
  return render([&](Output& out) {
    if (submission.ring.empty()) {
      out << name_of(submission.engine) << " queue";
      if (submission.context) out << ' ' << submission.queue_index;
      if (submission.engine_origin == Origin::Inferred) out << " (inferred)";
    } else {
      out << "ring " << UserText{submission.ring};
    }
    if (submission.context) out << ", context " << *submission.context;
    if (submission.vmid) out << ", VMID " << *submission.vmid;
    if (submission.sequence) out << ", seq " << *submission.sequence;
    if (submission.frame) out << ", frame " << *submission.frame;
    if (submission.number_in_run) out << ", number " << *submission.number_in_run << " of the run";
  });
}

std::string describe(const SyncPoint& point) {
  return render([&](Output& out) {
    out << "syncobj " << point.handle;
    if (point.point) out << " at point " << *point.point;
  });
}

std::string describe(const Dependency& dependency) {
  return render([&](Output& out) {
    out << "seq " << dependency.sequence << " of " << name_of(dependency.engine) << " queue "
        << dependency.queue_index << ", context " << dependency.context;
  });
}

std::string describe(const Ib& ib) {
  static constexpr std::array<std::string_view, 3> kKinds = {"IB", "Ring", "Stream"};
  static constexpr std::array<std::string_view, 5> kLinks = {
      "", ", called", ", chained", ", if the condition holds", ", if the condition fails"};
  return render([&](Output& out) {
    out << kKinds[static_cast<std::size_t>(ib.kind())];
    if (ib.va) out << ' ' << *ib.va;
    if (ib.vmid != 0) out << " in VMID " << ib.vmid;
    out << ", " << counted(ib.size.count, "dword") << kLinks[static_cast<std::size_t>(ib.link)];
    if (ib.link != Ib::Link::Root) return;
    if (ib.root->engine) out << ", " << name_of(ib.engine) << " queue";
    if (ib.root->is_preamble) out << ", preamble";
    if (ib.root->is_constant_engine) out << ", constant engine";
    if (!ib.root->label.empty()) out << ", " << UserText{ib.root->label};
  });
}

std::string describe_status(const Ib& ib) {
  switch (ib.status) {
    case Ib::Status::Present: return "";
    case Ib::Status::Partial: return "missing after the first " + counted(ib.dwords.size(), "dword");
    case Ib::Status::Missing: return "missing: its contents are not in the input";
    case Ib::Status::Cycle: return "cycle: it leads back here, and is not followed again";
    case Ib::Status::Seen: return "already shown under another branch";
    case Ib::Status::TooDeep: return "not followed: more than " + counted(kMaxCallDepth, "call") + " deep";
    case Ib::Status::Foreign: return "not PM4: it is for the " + std::string{name_of(ib.engine)} + " engine";
  }
  return "";
}

}  // namespace pm4
