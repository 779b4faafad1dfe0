#include "capture/debugfs/live_hardware.hpp"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <thread>

#include <fmt/format.h>

namespace pm4::debugfs {
namespace {

using File = Folder::File;
using namespace std::chrono_literals;

class SignalsHeld {
 public:
  SignalsHeld() {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before_);
  }
  SignalsHeld(const SignalsHeld&) = delete;
  SignalsHeld& operator=(const SignalsHeld&) = delete;
  ~SignalsHeld() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

 private:
  sigset_t before_;
};

/// A counted reference that keeps the graphics block powered. The kernel does not drop it when the process
/// ends, so signals wait until it has been dropped.
class PowerReference {
 public:
  PowerReference(const KernelFile& gfxoff, std::string& release_problem)
      : gfxoff_(gfxoff), release_problem_(release_problem) {
    if (const int error = request(kTake); error != 0) throw FileError{"write " + gfxoff.path(), error};
  }
  PowerReference(const PowerReference&) = delete;
  PowerReference& operator=(const PowerReference&) = delete;
  ~PowerReference() {
    constexpr int kAttempts = 3;
    int error = request(kDrop);
    for (int attempt = 1; error != 0 && attempt < kAttempts; ++attempt) error = request(kDrop);
    if (error != 0) release_problem_ = FileError{"write " + gfxoff_.path(), error}.what();
  }

 private:
  static constexpr std::uint32_t kTake = 0;
  static constexpr std::uint32_t kDrop = 1;

  /// Returns an errno. The kernel counts a write only if it succeeds.
  int request(std::uint32_t value) const {
    return TEMP_FAILURE_RETRY(write(gfxoff_.descriptor(), &value, sizeof value)) < 0 ? errno : 0;
  }

  SignalsHeld signals_;
  const KernelFile& gfxoff_;
  std::string& release_problem_;
};

}  // namespace

LiveHardware::LiveHardware(Folder folder, Generation generation)
    : folder_(std::move(folder)), has_gfxoff_(generation >= Generation::Gfx9) {}

const KernelFile& LiveHardware::file(File name) {
  const auto found = files_.find(name);
  return (found != files_.end() ? found : files_.emplace(name, folder_.open(name)).first)->second;
}

void LiveHardware::await_power() {
  constexpr std::uint32_t kPowered = 2;
  const auto deadline = std::chrono::steady_clock::now() + 1s;
  for (;; std::this_thread::sleep_for(5ms)) {
    try {
      if (file(File::GfxOffStatus).read_dword(0) == kPowered) return;
    } catch (const FileError&) {
      return;  // Most chips cannot report it. The reference alone is what the kernel relies on too.
    }
    if (std::chrono::steady_clock::now() > deadline) {
      throw Unreadable{
          "the graphics block did not leave GFXOFF, and its registers are not safe to read in it"};
    }
  }
}

std::uint32_t LiveHardware::read_register(RegisterOffset offset) {
  // The higher bits of a position in amdgpu_regs select banks and take locks.
  constexpr Bytes kRegisterSpace{1 << 22};
  const Bytes position = to_bytes(Dwords{offset.dword});
  if (position >= kRegisterSpace) throw Unreadable{fmt::format("there is no register {:#x}", offset.dword)};
  if (!register_problem_.empty()) throw Unreadable{register_problem_};
  if (!release_problem_.empty()) throw Unreadable{release_problem_};
  try {
    const KernelFile& registers = file(File::Registers);
    if (!has_gfxoff_) return registers.read_dword(position.count);
    const PowerReference reference{file(File::GfxOff), release_problem_};
    await_power();
    return registers.read_dword(position.count);
  } catch (const Unreadable& error) {
    const bool lacks_gfxoff =
        has_gfxoff_ && files_.contains(File::Registers) && !files_.contains(File::GfxOff);
    register_problem_ = lacks_gfxoff ? "registers are safe to read only with GFXOFF held off, and pm4 " : "";
    register_problem_ += error.what();
    throw Unreadable{register_problem_};
  }
}

std::size_t LiveHardware::read_memory(PhysicalAddress address, std::span<std::uint32_t> dwords) {
  // Across a page boundary, amdgpu_iomem writes each page over the one before.
  const std::size_t count = std::min<std::size_t>(dwords.size(), address.left_in_page().count);
  const bool is_vram = address.pool == PhysicalAddress::Pool::Vram;
  return file(is_vram ? File::Vram : File::Iomem).read_at(address.offset, dwords.first(count));
}

}  // namespace pm4::debugfs
