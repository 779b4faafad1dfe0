#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string_view>

#include <pm4/encode.hpp>

namespace pm4 {
inline namespace builders {

/// A struct of <pm4/registers.hpp>.
template <class T>
concept TypedRegister = requires { T::kRegisterId; };

/// The offset of a register, by its name in any letter case. Throws Error with the nearest names.
RegisterOffset register_offset(Generation generation, std::string_view name);

/// A typed register's offset and value on a generation. Throws Error.
template <TypedRegister Register>
RegisterSetting register_setting(Generation generation, const Register& typed) {
  return build_detail::resolve_register(generation, Register::kRegisterId, build_detail::members_of(typed))
      .write;
}

template <TypedRegister Register>
RegisterOffset register_offset(Generation generation) {
  return register_setting(generation, Register{}).offset;
}

/// Memory for one IB, as the CPU and the GPU see it. The address is a multiple of 32.
struct IbMemory {
  std::span<std::uint32_t> dwords;
  Address address;
};

/// Returns at least that many dwords, or throws. The memory outlives the stream.
using IbAllocator = std::function<IbMemory(Dwords at_least)>;

/// An IB to submit or call.
struct IbRange {
  Address address;
  Dwords size;
};

/// Writes packets one after another. It never reads its destination, which may be write-combined.
/// A call that throws Error has written nothing, and the stream can still be used.
class CommandStream {
 public:
  /// Writes to a vector of its own, which grows.
  CommandStream(Gpu gpu, Queue queue);
  /// Writes to the caller's memory, and refuses what does not fit.
  CommandStream(Gpu gpu, Queue queue, std::span<std::uint32_t> destination);
  /// Writes to GPU memory, and chains to a new IB whenever one is full.
  CommandStream(Gpu gpu, Queue queue, IbAllocator allocate);

  CommandStream(CommandStream&& other) noexcept;
  CommandStream& operator=(CommandStream&& other) noexcept;
  ~CommandStream();

  template <TypedPacket Typed>
  PM4_INLINE void emit(const Typed& packet, const HeaderBits& bits = {}) {
    if constexpr (FixedPacket<Typed>) {
      const auto encoded = encode(target_, packet, bits);
      encoded.copy_to(claim(encoded.size()));
    } else {
      append(encode(target_, packet, bits));
    }
  }

  /// Sets registers in the order given, each with the SET packet that it needs. Neighbours share one.
  template <TypedRegister... Registers>
    requires(sizeof...(Registers) > 0)
  void set(const Registers&... registers) {
    const RegisterSetting writes[] = {register_setting(target_.generation, registers)...};
    set(writes);
  }
  void set(std::span<const RegisterSetting> writes);
  /// Sets consecutive registers.
  void set(RegisterOffset first, std::span<const std::uint32_t> values);
  /// The value is the register's bits, even if it holds a float.
  void set(std::string_view name, Value<std::uint32_t> value);

  /// Copies whole packets from elsewhere, unchecked. They stay together in one IB.
  void append(std::span<const std::uint32_t> dwords);

  /// What `region` writes to this stream is skipped if the dword at `condition` is zero. Regions nest.
  void cond_exec(Value<Address> condition, const std::function<void()>& region);

  /// Pads with NOPs to a multiple of 8 dwords.
  void pad();
  /// Pads the last IB and completes the chain. Nothing can be written afterwards. The result is the first
  /// IB; its address is known only with an allocator.
  IbRange finish();

  Target target() const { return target_; }
  /// Whether the stream has filled its first IB, so that dwords() is no longer all of it.
  bool is_chained() const;
  /// What has been written; with an allocator, to the current IB.
  std::span<const std::uint32_t> dwords() const { return {window_.begin, window_.cursor}; }

 private:
  struct Window {
    std::uint32_t* begin = nullptr;
    std::uint32_t* cursor = nullptr;
    std::uint32_t* end = nullptr;
  };
  struct State;
  friend void call_ib(CommandStream& stream, IbRange ib);

  PM4_INLINE std::uint32_t* claim(std::size_t size) {
    if (size > static_cast<std::size_t>(window_.end - window_.cursor)) [[unlikely]]
      make_room(size);
    std::uint32_t* const start = window_.cursor;
    window_.cursor = start + size;
    return start;
  }
  bool has_allocator() const;
  State& writable_state();
  void make_room(std::size_t size);
  void chain(std::size_t size);
  void close_ib();

  Window window_;
  Target target_;
  std::unique_ptr<State> state_;
};

}  // namespace builders
}  // namespace pm4
