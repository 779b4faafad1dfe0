#include "capture/virtual/loss.hpp"

#include <dlfcn.h>

#include <algorithm>

#include "capture/virtual/protocol.hpp"

namespace pm4::virtual_gpu {
namespace {

using Cause = DeviceLoss::Cause;
using machine::Fault;
using machine::Site;
using machine::Stuck;

DeviceLoss::Stop stop_at(Cause cause, const Site& site) {
  return {cause, std::string{site.name}, site.root, site.engine, site.va, site.caller};
}

Cause cause_of(const Fault& fault) {
  if (fault.is_read_only) return Cause::ReadOnlyFault;
  if (fault.access == spec::Access::Execute) return Cause::FetchFault;
  return fault.access == spec::Access::Read ? Cause::ReadFault : Cause::WriteFault;
}

Cause cause_of(const Stuck& stuck) {
  switch (stuck.cause) {
    case Stuck::Cause::Poll: return Cause::Wait;
    case Stuck::Cause::Counter: return Cause::Counter;
    case Stuck::Cause::Rewind: return Cause::Rewind;
    case Stuck::Cause::Loop:
    case Stuck::Cause::LongLoop: return Cause::Loop;
    case Stuck::Cause::TooDeep: return Cause::TooDeep;
    default: return Cause::BadPacket;
  }
}

}  // namespace

std::optional<DeviceLoss> find_loss(const ScheduledJob& job) {
  DeviceLoss loss = job.name;
  if (const std::optional<Fault>& fault = job.file->machine.fault()) {
    if (fault->site.job != job.number) return std::nullopt;
    loss.stops.emplace_back(stop_at(cause_of(*fault), fault->site)).address = fault->address;
    return loss;
  }
  for (const Stuck& stuck : job.file->machine.stuck()) {
    if (stuck.site.job != job.number) continue;
    DeviceLoss::Stop& stop = loss.stops.emplace_back(stop_at(cause_of(stuck), stuck.site));
    if (stuck.poll) stop.address = stuck.poll->address;
    stop.found = stuck.found.value;
  }
  // The other members of a gang wait for the one that is at fault, or else for the leader.
  std::ranges::stable_sort(loss.stops, std::greater{}, [&](const DeviceLoss::Stop& stop) {
    return std::pair{stop.cause, stop.engine == loss.engine};
  });
  return loss.stops.empty() ? std::nullopt : std::optional{std::move(loss)};
}

bool may_go_on(const DeviceLoss& loss) { return loss.stops.front().cause <= Cause::Loop; }

void report_loss(const DeviceLoss& loss) {
  if (void* const tap = dlsym(RTLD_DEFAULT, "pm4_device_lost"))
    reinterpret_cast<decltype(&pm4_device_lost)>(tap)(loss);
}

}  // namespace pm4::virtual_gpu
