#include "codec/assembly/disassembler.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include <pm4/assembly.hpp>
#include <pm4/decode.hpp>
#include <pm4/register_spec.hpp>

#include "codec/assembly/assembler.hpp"
#include "codec/assembly/released_names.hpp"
#include "codec/assembly/spelling.hpp"
#include "codec/assembly/values.hpp"
#include "codec/cached_packet.hpp"
#include "codec/format.hpp"
#include "codec/value_text.hpp"

namespace pm4 {
namespace {

using assembly::Spelling;

/// An item that would start past this column goes on the next line.
constexpr std::size_t kWrapColumn = 84;
constexpr std::size_t kShortestRepeat = 4;

class StatementWriter {
 public:
  StatementWriter(Output& out, Target target) : out_(out), registers_(target) {}

  void write(const Packet& packet, std::size_t repeat) {
    line_start_ = out_.position();
    const std::optional<Spelling> spelling = assembly::spell(packet);
    if (!spelling) {
      for (std::size_t i = 0; i < repeat; ++i) write_raw(packet);
      return;
    }
    if (spelling->refusal) {
      out_ << Style::Dim << "# " << spelling->refusal->message << Style::Plain;
      new_line("");
      out_.styled(Style::Warning, ".unchecked ");
    }
    out_.styled(style_of(packet.category()), packet.name());
    const spec::Layout& layout = packet.layout();
    for (const detail::Assignment& field : spelling->draft.fields) {
      const bool is_implied = layout.tail == spec::Tail::RegisterRun && field.id == FieldId::RegOffset;
      if (!is_implied) write_field(item(), *packet.find(field.id), field.value);
    }
    write_extras(spelling->extras);
    if (repeat > 1) item() << "repeat=" << repeat;
    write_tail(layout, *spelling);
    out_ << '\n';
  }

  void write_data(Address va, DwordView dwords) {
    line_start_ = out_.position();
    out_.styled(Style::Heading, ".data") << ' ' << va << " [";
    write_dwords(dwords, "   ");
    out_ << "]\n";
  }

 private:
  void new_line(std::string_view start) {
    out_ << '\n';
    line_start_ = out_.position();
    out_ << start;
  }

  /// Starts an item, on a new line if this one is full.
  Output& item(std::string_view continuation = "   ") {
    if (out_.position() - line_start_ > kWrapColumn) new_line(continuation);
    return out_ << ' ';
  }

  void write_named(const spec::Enum* values, std::uint64_t value) {
    const std::string_view name = values != nullptr ? values->name_of(value) : std::string_view{};
    // Some tables give one name to two values, and the assembler takes the first.
    if (name.empty() || assembly::number_of(name) ||
        std::ranges::find(values->names, name) !=
            values->names.begin() + static_cast<std::ptrdiff_t>(value)) {
      out_ << value;
    } else {
      out_ << name;
    }
  }

  void write_field(Output& out, const spec::Field& field, std::uint64_t value) {
    out << field.name << '=';
    if (field.type == spec::FieldType::Register) {
      const bool is_offset = value >> 32 == 0;
      const spec::Register* known =
          is_offset ? spec::find_register(registers_, {static_cast<std::uint32_t>(value)}) : nullptr;
      if (known == nullptr) return write_bits(out_, value - field.register_base.dword);
      out.styled(Style::Register, known->name);
    } else if (field.type == spec::FieldType::Bits || field.type == spec::FieldType::Address) {
      write_bits(out_, value);
    } else {
      write_named(field.values, value);
    }
  }

  void write_extras(const detail::Extras& extras) {
    if (extras.header.predicate) item() << "predicate=1";
    if (extras.header.compute) item() << "shader_type=" << (*extras.header.compute ? "compute" : "graphics");
    if (extras.header.reset_filter_cam)
      item() << "reset_filter_cam=" << (*extras.header.reset_filter_cam ? '1' : '0');
    if (extras.length) item() << "dwords=" << *extras.length;
    for (const auto& reserved : extras.reserved)
      item() << "reserved" << reserved.dword << '=' << Hex{reserved.bits};
  }

  void write_tail(const spec::Layout& layout, const Spelling& spelling) {
    const detail::Draft& draft = spelling.draft;
    if (!draft.data.empty()) {
      item() << (spelling.extras.is_whole_body ? "body=[" : "[");
      write_dwords({draft.data}, "   ");
      out_ << ']';
    }
    for (const RegisterSetting& write : draft.registers) {
      if (draft.registers.size() > 1) new_line("   ");
      write_register(write);
    }
    for (const detail::Assignments& record : draft.records) {
      new_line("    {");
      for (const detail::Assignment& field : record) {
        write_field(&field == record.data() ? out_ : item(),
                    *detail::find_field(layout.record_fields, field.id), field.value);
      }
      out_ << '}';
    }
  }

  void write_register(RegisterSetting write) {
    const spec::Register* known = spec::find_register(registers_, write.offset);
    if (known != nullptr && assembly::table_in_statement(registers_, known->name) != registers_)
      known = nullptr;
    if (known == nullptr) {
      out_ << ' ' << Hex{write.offset.dword} << '=';
      return write_bits(out_, write.value);
    }
    (out_ << ' ').styled(Style::Register, known->name) << '=';
    const auto real = std::bit_cast<float>(write.value);
    if (known->is_float && std::isnormal(real)) {
      const bool is_whole = std::abs(real) < 1e5F && real == std::trunc(real);
      out_ << real << (is_whole ? ".0" : "");
    } else if (known->is_float && write.value != 0) {
      out_ << Hex{write.value};
    } else if (write.value != 0 && reads_best_as_fields(*known, write.value)) {
      write_register_fields(*known, write.value);
    } else {
      write_bits(out_, write.value);
    }
  }

  static bool reads_best_as_fields(const spec::Register& known, std::uint32_t value) {
    if (known.fields.size() == 1 && known.fields[0].shift == 0 && known.fields[0].values == nullptr)
      return false;
    for (const spec::RegisterField& field : known.fields) value &= ~field.mask();
    return value == 0;
  }

  void write_register_fields(const spec::Register& known, std::uint32_t value) {
    constexpr std::uint32_t kLargestDecimal = 0xffff;
    bool is_first = true;
    for (const spec::RegisterField& field : known.fields) {
      const std::uint32_t bits = field.extract(value);
      if (bits == 0) continue;
      (std::exchange(is_first, false) ? out_ << '{' : item("       ")) << field.name << '=';
      if (bits > kLargestDecimal) {
        out_ << Hex{bits};
      } else {
        write_named(field.values, bits);
      }
    }
    out_ << '}';
  }

  void write_dwords(DwordView view, std::string_view continuation) {
    for (std::size_t i = 0, run = 0; i < view.size(); i += run) {
      const bool is_known = view.is_known(i);
      run = 1;
      while (i + run < view.size() && view.is_known(i + run) == is_known &&
             (!is_known || view.dwords[i + run] == view.dwords[i])) {
        ++run;
      }
      if (run < kShortestRepeat) run = 1;
      if (i != 0) item(continuation);
      if (!is_known) {
        out_ << '?';
      } else if (view.dwords[i] == 0) {
        out_ << '0';
      } else {
        out_ << Hex{view.dwords[i], 8};
      }
      if (run > 1) out_ << '*' << run;
    }
  }

  void write_raw(const Packet& packet) {
    out_ << Style::Dim << "# " << packet.name();
    if (packet.damage() != Damage::None) write_damage(out_ << ": ", packet);
    out_ << Style::Plain;
    new_line("");
    out_.styled(Style::Warning, ".raw ");
    write_dwords(packet.view(), ".raw");
    out_ << '\n';
  }

  Output& out_;
  RegisterTable registers_;
  std::uint64_t line_start_ = 0;
};

}  // namespace

void write_assembly_version(Output& out) { out << ".pm4s " << kAssemblyVersion << '\n'; }

void write_assembly_target(Output& out, Gpu gpu, Queue queue, std::size_t queue_index) {
  out << ".gpu " << name_of(gpu) << "\n.queue " << name_of(queue);
  if (queue_index != 0) out << ' ' << queue_index;
  out << '\n';
}

void write_assembly_data(Output& out, Address va, DwordView dwords) {
  StatementWriter{out, Target{}}.write_data(va, dwords);
}

void write_statements(Output& out, DwordView dwords, Target target) {
  StatementWriter writer{out, target};
  const Decoder decoder{dwords, target};
  for (std::size_t at = 0; at < dwords.size();) {
    const Packet packet = decoder.at(Dwords{at});
    const bool is_padding = packet.category() == Category::Padding && packet.size() == 1;
    std::size_t repeat = 1;
    while (is_padding && at + repeat < dwords.size() && dwords.is_known(at + repeat) &&
           dwords.dwords[at + repeat] == dwords.dwords[at]) {
      ++repeat;
    }
    if (repeat > 1) {
      writer.write(packet, repeat);
    } else {
      write_cached(out, packet, 0, [&] { writer.write(packet, 1); });
    }
    at += packet.size() * repeat;
  }
}

std::string disassemble(std::span<const std::uint32_t> dwords, Target target) {
  return render([&](Output& out) {
    write_assembly_version(out);
    write_assembly_target(out, find_gpu(name_of(target)).value_or(target.generation), target.queue);
    write_statements(out << '\n', {dwords}, target);
  });
}

}  // namespace pm4
