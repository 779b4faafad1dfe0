#include <unistd.h>

#include <algorithm>
#include <span>

#include <pm4/decode.hpp>
#include <pm4/error.hpp>

#include "cli/command.hpp"
#include "cli/input.hpp"
#include "codec/assembly/assembler.hpp"
#include "codec/output.hpp"
#include "codec/text.hpp"
#include "trace/file.hpp"

namespace pm4::cli {
namespace {

/// A line a packet, with long ones wrapped.
void write_lines(Output& out, const Assembly& assembly, bool is_c) {
  constexpr std::size_t kDwordsPerLine = 8;
  for (const Assembly::Section& section : assembly.sections) {
    const Target target{section.gpu.generation, section.queue.value_or(Queue::Gfx)};
    for (const Packet& packet :
         Decoder{std::span{assembly.dwords}.subspan(section.first, section.size), target}) {
      for (std::size_t i = 0; i < packet.size(); ++i) {
        const bool starts_line = i % kDwordsPerLine == 0;
        out << (!starts_line ? " " : is_c ? "    " : "") << Hex{packet.dwords()[i], 8} << (is_c ? "," : "");
        if (is_c && i + 1 == std::min(packet.size(), kDwordsPerLine)) out << " /* " << packet.name() << " */";
        if (i + 1 == packet.size() || (i + 1) % kDwordsPerLine == 0) out << '\n';
      }
    }
  }
}

bool is_identifier(std::string_view name) {
  const auto is_digit = [](char c) { return c >= '0' && c <= '9'; };
  const auto is_allowed = [&](char c) { return is_digit(c) || c == '_' || (c >= 'a' && c <= 'z'); };
  return !name.empty() && !is_digit(name[0]) && std::ranges::all_of(to_lower(name), is_allowed);
}

class Encode final : public Command {
 public:
  void declare(Options& options) override {
    options.argument("FILE", input_, "Assembly text (.pm4s), or - for standard input");
    options.text("-o,--output", "FILE", output_, "Where to write; standard output by default");
    options.choice("--format", {"bin", "hex", "c"}, format_,
                   "Little-endian dwords (the default), hex text or a C array");
    options.text("--name", "NAME", array_name_, "The name of the C array; pm4_stream by default");
    target_.declare(options);
    options.examples(
        "  pm4 encode dispatch.pm4s -o dispatch.bin\n"
        "  pm4 encode dispatch.pm4s --format c --name dispatch\n"
        "  echo 'EVENT_WRITE event_type=CS_PARTIAL_FLUSH' | pm4 encode - --gpu gfx9 --format hex");
  }

  int run() override {
    if (format_ == "bin" && output_ == "-" && isatty(STDOUT_FILENO) != 0) {
      throw Error{"the output is binary; name a file with -o, or ask for --format hex or c"};
    }
    if (!is_identifier(array_name_)) throw Error{"--name '" + array_name_ + "' is not a C identifier"};
    const FileBytes text = map_file(input_);
    const Assembly assembly =
        assemble_sections(text.bytes, {.name = text.name, .gpu = target_.gpu(), .queue = target_.queue()});
    if (assembly.dwords.empty()) throw Error{text.name + " has no packets"};
    if (format_ == "bin") {
      write_file(output_,
                 {reinterpret_cast<const char*>(assembly.dwords.data()), assembly.dwords.size() * 4});
    } else {
      write_file(output_, render([&](Output& out) { write_text(out, assembly); }));
    }
    return kDone;
  }

 private:
  void write_text(Output& out, const Assembly& assembly) const {
    if (format_ == "hex") return write_lines(out, assembly, false);
    out << "#include <stdint.h>\n\nstatic const uint32_t " << array_name_ << '[' << assembly.dwords.size()
        << "] = {\n";
    write_lines(out, assembly, true);
    out << "};\n";
  }

  std::string input_;
  std::string output_ = "-";
  std::string format_ = "bin";
  std::string array_name_ = "pm4_stream";
  TargetOptions target_;
};

const Registration<Encode> kEncode{"encode", "Assemble .pm4s text into dwords, hex or a C array"};

}  // namespace
}  // namespace pm4::cli
