#include "cp/isa/instruction.hpp"

#include <algorithm>
#include <bit>

namespace pm4::isa {
namespace {

constexpr Operand kSdwa = 249;

class Decoder {
 public:
  Decoder(std::span<const std::uint32_t> code, std::uint32_t at, Gpu gpu)
      : gpu_(gpu), is_gcn3_(is_gcn3(gpu.generation)) {
    for (std::size_t i = 0; i < words_.size() && at + i < code.size(); ++i) words_[i] = code[at + i];
    out_.at = at;
  }

  bool run() {
    if (!flag(31)) return short_vector();
    if (!flag(30)) return scalar();
    out_.size = 2;
    const std::uint32_t format = bits(31, 26);
    if (!from(Generation::Gfx8) && format >> 1 == 0x18) return first_scalar_memory();
    if (format == (is_gcn3_ ? 0x30 : 0x3d) && from(Generation::Gfx8)) return scalar_memory();
    if (format == (is_gcn3_ ? 0x31 : 0x3e)) return exports();
    if (is_gcn3_ ? bits(31, 23) == 0x1a7 : from(Generation::Gfx10) && bits(31, 24) == 0xcc) return packed();
    if (format == (from(Generation::Gfx10) ? 0x35 : 0x34)) return long_vector();
    if (format == 0x36) return data_share();
    if (from(Generation::Gfx11)) {
      if (format == 0x32) return dual();
      if (bits(31, 24) == 0xcd) return interpolation(Format::Vinterp, bits(7, 0));
      if (bits(31, 24) == 0xce) return interpolation(Format::Vintrp, bits(7, 0));
    } else if (format == (is_gcn3_ ? 0x35 : 0x32)) {
      return interpolation(Format::Vintrp, bits(25, 18));
    }
    if (from(Generation::Gfx12)) return gfx12_memory(format);
    if (format == 0x38 || format == 0x3a) return buffer(format == 0x3a);
    if (format == 0x3c) return image();
    return format == 0x37 && from(Generation::Gfx7) && flat();
  }

  Decoded decoded;

 private:
  bool from(Generation generation) const { return gpu_.generation >= generation; }
  /// Counted through all dwords, as AMD's tables do. A field lies within one.
  std::uint32_t bits(unsigned high, unsigned low) const {
    return words_[low / 32] >> low % 32 & ((2U << (high - low)) - 1);
  }
  std::int32_t signed_bits(unsigned high, unsigned low) const {
    const unsigned spare = 31 - (high - low);
    return static_cast<std::int32_t>(bits(high, low) << spare) >> spare;
  }
  bool flag(unsigned bit) const { return bits(bit, bit) != 0; }
  /// GFX11 exchanges M0 and NULL.
  Operand operand(std::uint32_t code) const {
    return static_cast<Operand>(from(Generation::Gfx11) && code >> 1 == kM0 >> 1 ? code ^ 1 : code);
  }
  static Operand vgpr(std::uint32_t number) { return static_cast<Operand>(kVgpr0 + number); }
  const Opcode& set_opcode(Format format, std::uint32_t code) {
    static constexpr Opcode kUnknown{.shape = "1=111"};
    out_.format = format;
    out_.opcode = find_opcode(gpu_, format, code);
    return out_.opcode != nullptr ? *out_.opcode : kUnknown;
  }
  static bool takes_literal(const Instruction& instruction, const Opcode& opcode) {
    return opcode.has(Opcode::kLiteral) ||
           std::ranges::count(std::span{instruction.sources}.first(opcode.sources()), kLiteral) != 0;
  }
  void add_literal(const Opcode& opcode) {
    if (takes_literal(out_, opcode)) out_.literal = words_[out_.size++];
  }

  bool scalar() {
    const std::uint32_t op = bits(29, 23);
    out_.result = operand(bits(22, 16));
    out_.immediate = signed_bits(15, 0);
    if (op == 0x7f) {
      set_opcode(Format::Sopp, bits(22, 16));
    } else if (op >= 0x60 && op < 0x7d) {
      const Opcode& opcode = set_opcode(Format::Sopk, op - 0x60);
      out_.sources = {opcode.sources() == 2 ? out_.result : kLiteral, kLiteral, kNull};
      out_.literal = opcode.has(Opcode::kUnsigned) ? bits(15, 0) : static_cast<std::uint32_t>(out_.immediate);
      if (opcode.has(Opcode::kLiteral)) out_.size = 2;
    } else {
      out_.sources = {operand(bits(7, 0)), op == 0x7d ? kNull : operand(bits(15, 8)), kNull};
      add_literal(op == 0x7d   ? set_opcode(Format::Sop1, bits(15, 8))
                  : op == 0x7e ? set_opcode(Format::Sopc, bits(22, 16))
                               : set_opcode(Format::Sop2, op));
    }
    return true;
  }

  /// The first source may stand for a dword that says which lane to take it from.
  bool add_dpp() {
    const Operand first = out_.sources[0];
    const bool is_dpp8 = from(Generation::Gfx10) && (first == 233 || first == 234);
    if (!from(Generation::Gfx8) || (first != 250 && !is_dpp8)) return false;
    out_.sources[0] = vgpr(words_[out_.size++] & 0xff);
    return out_.crosses_lanes = true;
  }

  void add_sdwa(bool is_comparison) {
    out_.size = 2;
    out_.sources[0] = flag(55) ? operand(bits(39, 32)) : vgpr(bits(39, 32));
    if (flag(63)) out_.sources[1] = operand(bits(16, 9));
    out_.selects = {static_cast<std::uint8_t>(bits(51, 48)), static_cast<std::uint8_t>(bits(59, 56))};
    out_.is_modified = bits(53, 52) != 0 || bits(61, 60) != 0 ||
                       (!is_comparison && (bits(42, 40) != Instruction::kWholeDword || bits(47, 45) != 0));
    if (is_comparison && flag(47)) out_.result = operand(bits(46, 40));
  }

  bool short_vector() {
    const std::uint32_t op = bits(30, 25);
    const Opcode& opcode = set_opcode(Format::Vop3, op == 0x3f   ? first_vop1(gpu_.generation) + bits(16, 9)
                                                    : op == 0x3e ? bits(24, 17)
                                                                 : kFirstVop2 + op);
    out_.result = op == 0x3e ? kVcc : opcode.result() == 's' ? operand(bits(24, 17)) : vgpr(bits(24, 17));
    out_.mask_result = kVcc;
    const bool names_lane = opcode.action == Action::ReadLane || opcode.action == Action::WriteLane;
    out_.sources = {operand(bits(8, 0)), names_lane ? operand(bits(16, 9)) : vgpr(bits(16, 9)), kVcc};
    if (op == 0x3f) out_.sources[1] = out_.result;  // The second source of a swap.
    if (out_.sources[0] == kSdwa && from(Generation::Gfx8) && !from(Generation::Gfx11)) {
      add_sdwa(op == 0x3e);
    } else if (!add_dpp()) {
      add_literal(opcode);
    }
    if (from(Generation::Gfx11)) {
      // The top bit of a register of 16 bits picks its half.
      const auto take_half = [this](Operand& of, char shape) {
        if (shape != 'h' || of < vgpr(128)) return;
        of -= 128;
        out_.is_modified = true;
      };
      take_half(out_.result, opcode.result());
      for (std::size_t i = 0; i < opcode.sources(); ++i) take_half(out_.sources[i], opcode.source(i));
    }
    return true;
  }

  void add_long_sources(const Opcode& opcode) {
    out_.result = opcode.result() == 's' || opcode.result() == 'm' ? operand(bits(7, 0)) : vgpr(bits(7, 0));
    out_.sources = {operand(bits(40, 32)), operand(bits(49, 41)), operand(bits(58, 50))};
    if (opcode.sources() == 0 && opcode.action != Action::Matrix) return;
    if (from(Generation::Gfx10) && !add_dpp()) add_literal(opcode);
  }

  bool long_vector() {
    const Opcode& opcode = set_opcode(Format::Vop3, from(Generation::Gfx8) ? bits(25, 16) : bits(25, 17));
    add_long_sources(opcode);
    const bool has_carry = opcode.has(Opcode::kCarry);
    if (has_carry) out_.mask_result = operand(bits(14, 8));
    // ACO makes a constant with the top bit set by negating a small one.
    const unsigned negatable = opcode.action == Action::Class ? 1 : opcode.action == Action::Select ? 3 : 0;
    out_.negated = static_cast<std::uint8_t>(bits(63, 61) & negatable);
    out_.is_modified = bits(63, 61) != out_.negated || bits(60, 59) != 0 ||
                       (from(Generation::Gfx8) && flag(15)) || (!has_carry && bits(14, 8) != 0);
    return true;
  }

  bool packed() {
    add_long_sources(set_opcode(Format::Vop3p, bits(22, 16)));
    return true;
  }

  bool dual() {
    const Opcode& y = set_opcode(Format::Vopd, bits(21, 17));
    Instruction& second = decoded.second.emplace(out_);
    second.result = vgpr(bits(55, 49) << 1 | (flag(56) ? 0 : 1));
    second.sources = {operand(bits(40, 32)), vgpr(bits(48, 41)), kVcc};
    const Opcode& x = set_opcode(Format::Vopd, bits(25, 22));
    out_.result = vgpr(bits(63, 56));
    out_.sources = {operand(bits(8, 0)), vgpr(bits(16, 9)), kVcc};
    out_.literal = second.literal = words_[2];
    out_.size = second.size = takes_literal(out_, x) || takes_literal(second, y) ? 3 : 2;
    return true;
  }

  bool interpolation(Format format, std::uint32_t result) {
    static constexpr Opcode kAny{.action = Action::CrossLane, .shape = "1="};
    out_.opcode = &kAny;
    out_.format = format;
    out_.size = format == Format::Vinterp ? 2 : 1;
    out_.result = vgpr(result);
    const bool is_direct = from(Generation::Gfx11) && bits(21, 20) != 0;  // lds_direct_load has no attribute.
    out_.immediate = is_direct ? -1 : static_cast<std::int32_t>(bits(15, 10));
    return true;
  }

  bool exports() {
    static constexpr Opcode kExport;
    out_.opcode = &kExport;
    out_.format = Format::Export;
    out_.immediate = static_cast<std::int32_t>(bits(9, 4));
    out_.is_done = flag(11);
    return true;
  }

  /// After the policy is set.
  void set_result(const Opcode& opcode, Operand result, bool has_status = false) {
    out_.result = result;
    out_.result_dwords = dwords_of(opcode.result(), 0);
    if (opcode.action == Action::Atomic) {
      if (!(from(Generation::Gfx12) ? flag(52) : out_.policy.glc)) out_.result_dwords = 0;
      out_.policy.glc = false;
    }
    if (has_status && out_.result_dwords != 0) ++out_.result_dwords;
  }

  void set_scalar_access(const Opcode& opcode, std::uint32_t result, std::uint32_t base) {
    out_.space = opcode.has(Opcode::kBuffer)    ? Space::Buffer
                 : opcode.has(Opcode::kScratch) ? Space::Scratch
                                                : Space::Pointer;
    out_.resource = operand(2 * base);
    out_.resource_dwords = out_.space == Space::Buffer ? 4 : 2;
    set_result(opcode, operand(result));
  }

  /// GFX6 and GFX7 count offsets in dwords.
  bool first_scalar_memory() {
    set_scalar_access(set_opcode(Format::Smem, bits(26, 22)), bits(21, 15), bits(14, 9));
    const bool has_literal = bits(8, 0) == kLiteral;
    out_.size = has_literal ? 2 : 1;
    if (has_literal || flag(8)) {
      out_.immediate = static_cast<std::int32_t>(4 * (has_literal ? words_[1] : bits(7, 0)));
    } else {
      out_.scalar_offset = operand(bits(7, 0));
    }
    return true;
  }

  bool scalar_memory() {
    if (from(Generation::Gfx12)) {
      out_.policy.scope = static_cast<std::uint8_t>(bits(22, 21));
    } else {
      out_.policy.glc = flag(from(Generation::Gfx11) ? 14 : 16);
      out_.policy.dlc = !is_gcn3_ && flag(from(Generation::Gfx11) ? 13 : 14);
    }
    set_scalar_access(set_opcode(Format::Smem, from(Generation::Gfx12) ? bits(18, 13) : bits(25, 18)),
                      bits(12, 6), bits(5, 0));
    if (!is_gcn3_ || flag(17)) out_.immediate = signed_bits(from(Generation::Gfx12) ? 55 : 52, 32);
    if (!is_gcn3_ || flag(14)) {
      out_.scalar_offset = operand(bits(63, 57));
    } else if (!flag(17)) {
      out_.scalar_offset = operand(bits(38, 32));
    }
    return true;
  }

  bool data_share() {
    const Opcode& opcode = set_opcode(Format::Ds, is_gcn3_ ? bits(24, 17) : bits(25, 18));
    out_.space = flag(is_gcn3_ ? 16 : 17) ? Space::Gds : Space::Lds;
    out_.immediate = static_cast<std::int32_t>(bits(15, 0));
    out_.offset = opcode.has(Opcode::kAddsLane) ? kNull : vgpr(bits(39, 32));
    out_.result = vgpr(bits(63, 56));
    out_.result_dwords = dwords_of(opcode.result(), 0);
    return true;
  }

  void set_buffer(std::uint32_t resource, std::uint32_t address, bool has_index, bool has_offset) {
    out_.space = Space::Buffer;
    out_.resource = operand(resource);
    out_.resource_dwords = 4;
    if (has_index) out_.index = vgpr(address);
    if (has_offset) out_.offset = vgpr(address + (has_index ? 1 : 0));
  }

  bool buffer(bool is_typed) {
    const bool is_rdna3 = from(Generation::Gfx11);
    const bool is_rdna1 = from(Generation::Gfx10) && !is_rdna3;
    const std::uint32_t typed =
        is_gcn3_ || is_rdna3 ? bits(18, 15) : bits(18, 16) + (is_rdna1 && flag(53) ? 8 : 0);
    const Opcode& opcode = is_typed ? set_opcode(Format::Mtbuf, typed)
                                    : set_opcode(Format::Mubuf, bits(from(Generation::Gfx10) ? 25 : 24, 18));
    set_buffer(4 * bits(52, 48), bits(39, 32), flag(is_rdna3 ? 55 : 13), flag(is_rdna3 ? 54 : 12));
    if (!from(Generation::Gfx8) && flag(15)) out_.address = vgpr(bits(39, 32));
    out_.scalar_offset = operand(bits(63, 56));
    out_.immediate = static_cast<std::int32_t>(bits(11, 0));
    if (is_typed) out_.data_format = static_cast<std::uint8_t>(bits(from(Generation::Gfx10) ? 25 : 22, 19));
    out_.policy = {flag(14),
                   flag(is_rdna3                ? 12
                        : is_gcn3_ && !is_typed ? 17
                                                : 54),
                   is_rdna3 ? flag(13) : is_rdna1 && flag(15)};
    set_result(opcode, vgpr(bits(47, 40)), flag(is_rdna3 ? 53 : 55));
    // GFX8 gives each channel of 16 bits a register.
    if (gpu_.generation == Generation::Gfx8 && opcode.action == Action::Load &&
        opcode.has(Opcode::kFormatted))
      out_.result_dwords = std::max(out_.result_dwords, static_cast<std::uint8_t>(opcode.count / 4));
    if (!is_typed && !is_rdna3 && flag(16)) out_.result_dwords = 0;  // It loads into the LDS.
    return true;
  }

  void set_image(const Opcode& opcode, std::uint32_t result, std::uint32_t channels, bool is_d16,
                 bool has_status) {
    out_.space = Space::Image;
    set_result(opcode, vgpr(result));
    if (out_.result_dwords == 0) return;
    if (opcode.result() == '1')
      out_.result_dwords = static_cast<std::uint8_t>(std::max(1, std::popcount(channels)));
    if (is_d16 && from(Generation::Gfx8_1)) out_.result_dwords = (out_.result_dwords + 1) / 2;
    if (has_status) ++out_.result_dwords;
  }

  bool image() {
    const bool is_rdna = from(Generation::Gfx10);
    out_.resource = operand(4 * bits(52, 48));
    // GFX9 uses the bit for addresses of 16 bits.
    out_.resource_dwords = flag(15) && (is_rdna || !from(Generation::Gfx9)) ? 4 : 8;
    if (from(Generation::Gfx11)) {
      out_.size = flag(0) ? 3 : 2;
      out_.policy = {flag(14), flag(12), flag(13)};
      set_image(set_opcode(Format::Mimg, bits(25, 18)), bits(47, 40), bits(11, 8), flag(17),
                bits(54, 53) != 0);
      return true;
    }
    // It may list its address registers one by one.
    if (is_rdna) out_.size = static_cast<std::uint8_t>(2 + bits(2, 1));
    out_.policy = {flag(13), flag(25), is_rdna && flag(7)};
    set_image(set_opcode(Format::Mimg, bits(24, 18) + (is_rdna && flag(0) ? 128 : 0)), bits(47, 40),
              bits(11, 8), flag(63), bits(17, 16) != 0);
    return true;
  }

  /// The segment is 0 for flat, 1 for scratch and 2 for global.
  void set_flat(const Opcode& opcode, std::uint32_t segment, std::uint32_t base, std::uint32_t address) {
    out_.space = segment == 1 ? Space::Scratch : Space::Pointer;
    if (segment == 1) return;
    if (segment == 0 || base == 0x7f || operand(base) == kNull) {
      out_.address = vgpr(address);
      return;
    }
    out_.resource = operand(base);
    out_.resource_dwords = 2;
    if (!opcode.has(Opcode::kAddsLane)) out_.offset = vgpr(address);
  }

  bool flat() {
    const bool is_rdna3 = from(Generation::Gfx11);
    const bool is_rdna1 = from(Generation::Gfx10) && !is_rdna3;
    const Opcode& opcode = set_opcode(Format::Flat, bits(24, 18));
    set_flat(opcode, is_rdna3 ? bits(17, 16) : bits(15, 14), bits(54, 48), bits(39, 32));
    out_.immediate = signed_bits(is_rdna1 ? 11 : 12, 0);
    out_.policy = {flag(is_rdna3 ? 14 : 16), flag(is_rdna3 ? 15 : 17),
                   is_rdna3 ? flag(13) : is_rdna1 && flag(12)};
    set_result(opcode, vgpr(bits(63, 56)));
    if (!is_rdna3 && flag(13)) out_.result_dwords = 0;  // It loads into the LDS.
    return true;
  }

  bool gfx12_memory(std::uint32_t format) {
    out_.size = 3;
    const std::uint32_t op = bits(21, 14);
    const std::uint32_t hint = bits(54, 52);
    out_.policy = {.slc = hint == 1 || hint == 4, .scope = static_cast<std::uint8_t>(bits(51, 50))};
    if (format == 0x31) {
      const Opcode& opcode =
          op >> 4 == 8 ? set_opcode(Format::Mtbuf, op & 15) : set_opcode(Format::Mubuf, op);
      set_buffer(bits(47, 41), bits(71, 64), flag(63), flag(62));
      out_.scalar_offset = operand(bits(6, 0));
      out_.immediate = signed_bits(95, 72);
      if (out_.format == Format::Mtbuf) out_.data_format = static_cast<std::uint8_t>(bits(61, 55));
      set_result(opcode, vgpr(bits(39, 32)), flag(22));
    } else if (format == 0x34 || format == 0x39) {
      out_.resource = operand(bits(47, 41));
      out_.resource_dwords = flag(4) ? 4 : 8;
      set_image(set_opcode(Format::Mimg, op), bits(39, 32), bits(25, 22), flag(5),
                format == 0x34 ? flag(55) : flag(3) || flag(40));
    } else if (format == 0x3b) {
      const Opcode& opcode = set_opcode(Format::Flat, op);
      set_flat(opcode, bits(25, 24), bits(6, 0), bits(71, 64));
      out_.immediate = signed_bits(95, 72);
      set_result(opcode, vgpr(bits(39, 32)));
    } else {
      return false;
    }
    if (out_.action() == Action::Atomic) out_.policy.slc = (hint & 2) != 0;
    return true;
  }

  Gpu gpu_;
  bool is_gcn3_;
  std::array<std::uint32_t, 3> words_{};
  Instruction& out_ = decoded.first;
};

}  // namespace

std::optional<Decoded> decode(std::span<const std::uint32_t> code, std::uint32_t at, Gpu gpu) {
  Decoder decoder{code, at, gpu};
  if (at >= code.size() || !decoder.run() || decoder.decoded.first.size > code.size() - at)
    return std::nullopt;
  return decoder.decoded;
}

}  // namespace pm4::isa
