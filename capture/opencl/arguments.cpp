#include <algorithm>
#include <cstring>
#include <span>

#include "capture/opencl/invocation.hpp"

namespace pm4::opencl_layer {
namespace {

/// A longer source or value is cut short, and a longer array left out.
constexpr std::size_t kMostBytes = std::size_t{64} << 20;
constexpr std::size_t kMostElements = 1 << 16;

/// Takes a clGet...Info function and its arguments up to the size. Empty if it fails.
template <class Get, class... Which>
std::string text_from(Get get, Which... which) {
  std::size_t size = 0;
  if (get == nullptr || get(which..., 0, nullptr, &size) != CL_SUCCESS) return {};
  std::string text(size, '\0');
  if (get(which..., size, text.data(), nullptr) != CL_SUCCESS) return {};
  return text.substr(0, text.find('\0'));
}

template <class T, class Get, class... Which>
T value_from(Get get, Which... which) {
  T value{};
  // NOLINTNEXTLINE(bugprone-sizeof-expression): some of these values are handles.
  return get != nullptr && get(which..., sizeof value, static_cast<void*>(&value), nullptr) == CL_SUCCESS
             ? value
             : T{};
}

class ArgumentEncoder {
 public:
  ArgumentEncoder(const Arguments& arguments, Entry& entry) : from_(arguments), entry_(entry) {}

  std::string run() {
    for (; at_ < from_.function.parameters.size(); ++at_) add(from_.function.parameters[at_].kind);
    return out_.str();
  }

 private:
  std::uint64_t word() const { return from_.words[at_]; }
  template <class T>
  const T* pointer() const {
    return from_.follows_pointers ? from_word<const T*>(word()) : nullptr;
  }
  template <class T>
  std::span<const T> elements(std::size_t count) {
    const bool is_there = pointer<T>() != nullptr && count <= kMostElements;
    out_.number(is_there ? count + 1 : 0);
    return {pointer<T>(), is_there ? count : 0};
  }

  void handle(std::uint64_t value) {
    const auto found = Log::get().objects.find(value);
    if (found == Log::get().objects.end()) {
      out_.number(value).number(0).text("");
      return;
    }
    const Object& object = found->second;
    out_.number(value).number(object.id).text(object.name);
    if (object.creation && object.creation.get() != &entry_) entry_.objects.push_back(object.creation);
  }
  void optional_handle(std::uint64_t value) {
    out_.number(value != 0 ? 1 : 0);
    if (value != 0) handle(value);
  }
  void numbers(std::size_t count) {
    for (const std::size_t number : elements<std::size_t>(count)) out_.number(number);
  }
  void bytes(const char* data, std::uint64_t size) {
    out_.number(data != nullptr ? 1 : 0);
    if (data != nullptr) out_.text({data, std::min<std::size_t>(size, kMostBytes)});
  }

  void source() {
    std::string text;
    const auto* const strings = pointer<const char*>();
    const auto* const lengths = from_word<const std::size_t*>(from_.words[at_ + 1]);
    for (std::size_t i = 0; strings != nullptr && i < count_ && text.size() < kMostBytes; ++i) {
      if (strings[i] == nullptr) continue;
      const std::size_t room = kMostBytes - text.size();
      const bool has_length = lengths != nullptr && lengths[i] != 0;
      text.append(strings[i], strnlen(strings[i], has_length ? std::min(lengths[i], room) : room));
    }
    out_.text(text);
  }

  /// The bytes of a memory object are its handle. They are stored as that, so that runs can be compared.
  void argument_value() {
    const std::uint64_t size = from_.words[at_ - 1];
    if (pointer<char>() != nullptr && size == sizeof(cl_mem)) std::memcpy(&mem_, pointer<char>(), size);
    const auto found = Log::get().objects.find(mem_);
    if (found == Log::get().objects.end() || !found->second.is_mem) mem_ = 0;
    bytes(mem_ == 0 ? pointer<char>() : nullptr, size);
  }

  void image(Kind kind) {
    if (kind == Kind::ImageFormat) {
      const auto* const format = pointer<cl_image_format>();
      out_.number(format != nullptr ? 1 : 0);
      if (format != nullptr) out_.number(format->image_channel_order).number(format->image_channel_data_type);
    } else if (const auto* const size = pointer<cl_image_desc>()) {
      out_.number(4).number(size->image_width).number(size->image_height).number(size->image_depth);
    } else {
      out_.number(0);
    }
  }

  void add(Kind kind) {
    using enum Kind;
    switch (kind) {
      case Skipped:
      case ErrorCode: break;
      case Count: count_ = word(); break;
      case Dimensions: out_.number(count_ = word()); break;
      case Number:
      case Blocking:
      case Pointer:
      case MemFlags:
      case MapFlags: out_.number(word()); break;
      case Signed: out_.number((word() << 1) ^ (0 - (word() >> 63))); break;
      case Text: out_.text(pointer<char>() != nullptr ? pointer<char>() : ""); break;
      case Queue:
      case Mem:
      case Program:
      case Kernel:
      case Event: optional_handle(word()); break;
      case Mems:
      case Programs:
      case Events:
        for (const void* const each : elements<const void*>(count_)) handle(to_word(each));
        break;
      case Sizes: numbers(count_); break;
      case Triple: numbers(3); break;
      case Region: numbers(2); break;
      case Source: source(); break;
      case Bytes: bytes(pointer<char>(), from_.words[at_ + 1]); break;
      case ImageFormat:
      case ImageSize: image(kind); break;
      case ArgumentValue: argument_value(); break;
      case ArgumentMem: optional_handle(mem_); break;
      case NewEvent: optional_handle(word() != 0 ? from_.event : 0); break;
      case NewQueue:
      case NewMem:
      case NewProgram:
      case NewKernel:
      case NewUserEvent: optional_handle(from_.result); break;
      case NewPointer: out_.number(from_.result); break;
      case QueueFlags: out_.number(from_.answers.queue_flags); break;
      case PlatformName: out_.text(from_.answers.platform); break;
      case DeviceName: out_.text(from_.answers.device); break;
      case KernelParameters:
        out_.number(from_.answers.parameters.size() + 1);
        for (const auto& [name, type] : from_.answers.parameters) out_.text(name).text(type);
    }
  }

  const Arguments& from_;
  Entry& entry_;
  FieldWriter out_;
  std::size_t at_ = 0;
  std::size_t count_ = 0;
  std::uint64_t mem_ = 0;
};

}  // namespace

Answers Answers::of(const Function& function, std::uint64_t result) {
  Answers answers;
  if (result != 0 && function.find(Kind::NewQueue)) {
    auto* const queue = from_word<cl_command_queue>(result);
    auto* const device = value_from<cl_device_id>(next.clGetCommandQueueInfo, queue, CL_QUEUE_DEVICE);
    answers.queue_flags = value_from<cl_bitfield>(next.clGetCommandQueueInfo, queue, CL_QUEUE_PROPERTIES);
    if (device == nullptr) return answers;
    answers.device = text_from(next.clGetDeviceInfo, device, CL_DEVICE_NAME);
    if (auto* const platform = value_from<cl_platform_id>(next.clGetDeviceInfo, device, CL_DEVICE_PLATFORM))
      answers.platform = text_from(next.clGetPlatformInfo, platform, CL_PLATFORM_NAME);
  } else if (result != 0 && function.find(Kind::NewKernel)) {
    auto* const kernel = from_word<cl_kernel>(result);
    answers.kernel_name = text_from(next.clGetKernelInfo, kernel, CL_KERNEL_FUNCTION_NAME);
    if (!function.find(Kind::KernelParameters)) return answers;
    const auto count = value_from<cl_uint>(next.clGetKernelInfo, kernel, CL_KERNEL_NUM_ARGS);
    for (cl_uint i = 0; i < count; ++i) {
      answers.parameters.emplace_back(text_from(next.clGetKernelArgInfo, kernel, i, CL_KERNEL_ARG_NAME),
                                      text_from(next.clGetKernelArgInfo, kernel, i, CL_KERNEL_ARG_TYPE_NAME));
    }
  }
  return answers;
}

void Arguments::encode(Entry& entry) const {
  entry.objects.clear();
  entry.arguments = ArgumentEncoder{*this, entry}.run();
  entry.written_in = 0;
}

}  // namespace pm4::opencl_layer
