// Uses each name of the hand-written public headers, as a program for the first release could. It is compiled
// and never run. Add to it, but change no line: that would be a change that users have to make too.

#include <algorithm>
#include <ostream>
#include <unordered_set>

#include <pm4/assembly.hpp>
#include <pm4/build.hpp>
#include <pm4/check.hpp>
#include <pm4/chips.hpp>
#include <pm4/command_stream.hpp>
#include <pm4/decode.hpp>
#include <pm4/encode.hpp>
#include <pm4/enum_spec.hpp>
#include <pm4/error.hpp>
#include <pm4/gpu.hpp>
#include <pm4/header.hpp>
#include <pm4/helpers.hpp>
#include <pm4/packet.hpp>
#include <pm4/packet_enums.hpp>
#include <pm4/packet_ids.hpp>
#include <pm4/packet_spec.hpp>
#include <pm4/packets.hpp>
#include <pm4/register_spec.hpp>
#include <pm4/registers.hpp>
#include <pm4/testing.hpp>
#include <pm4/units.hpp>
#include <pm4/value.hpp>

using namespace pm4;
using std::optional;
using std::string_view;
using Words = std::span<const std::uint32_t>;

/// Each argument is a T.
template <class T>
void are(const std::same_as<T> auto&... values);
void numbers(std::integral auto... values);

constexpr Target kTarget{Generation::Gfx11, Queue::Gfx};

void units(Address a, Dwords d, Bytes b, RegisterOffset r) {
  are<Address>(Address{}, Address{1}, a + d, a + b, a - d, a - b);
  are<Bytes>(a - a, to_bytes(d), b + b, b - b, b += b, b -= Bytes{1}, kScratchSize);
  are<Dwords>(to_dwords(b), Dwords{1});
  are<RegisterOffset>(r + 1, RegisterOffset{1}, RegisterOffset::from_bytes(4));
  are<bool>(a < Address{}, d < Dwords{}, r < RegisterOffset{}, std::unordered_set{a}.empty(),
            std::unordered_set{r}.empty());
  numbers(a.value(), a.sign_extended(), Address::kMask, d.count, r.dword);
}

void gpus(Gpu gpu, const Chip& chip, const ShaderLimits& l) {
  using enum Generation;
  are<Generation>(Gfx6, Gfx7, Gfx8, Gfx8_1, Gfx9, Gfx9_4, Gfx10, Gfx10_3, Gfx11, Gfx11_5, Gfx12,
                  gpu.generation, kTarget.generation, chip.generation);
  are<Queue>(Queue::Gfx, Queue::Compute, kTarget.queue);
  are<optional<Gpu>>(find_gpu("navi21"), find_gpu_by_pci_id(1), find_gpu_by_family(1, 2),
                     find_gpu_by_gc_version(1, 2, 3));
  are<string_view>(name_of(gpu), name_of(Gfx6), name_of(Queue::Gfx), chip.name, chip.llvm_name,
                   chip.aliases[0]);
  are<Chip>(*gpu.chip, chips()[0]);
  are<ShaderLimits>(chip.limits);
  are<bool>(chip.is_apu, chip.has_graphics, gpu == Gpu{Gfx6, &chip}, kTarget == Target{Gfx6});
  numbers(kGenerationCount, kQueueCount, kPacketKindCount, kFieldIdCount, l.waves_per_simd, l.simds_per_cu,
          l.vgprs_per_simd, l.vgpr_granule, l.sgprs_per_simd, l.sgpr_granule, l.lds_bytes_per_cu,
          l.lds_bytes_per_workgroup, l.lds_granule_bytes);
}

void tables(const spec::Layout& l, const spec::Field& f, const spec::Register& r,
            const spec::RegisterField& b) {
  using namespace spec;
  are<string_view>(l.name, l.meaning, f.name, f.meaning, f.name_of(0), r.name, b.name, b.name_of(0),
                   f.values->names[0], f.values->name_of(0), name_of(l.kind), name_of(l.category),
                   name_of(f.access));
  are<Layout>(*find_layout(kTarget, l.kind));
  are<Field>(l.fields[0], l.record_fields[0]);
  are<FieldId>(f.id);
  are<Enum>(*f.values, *b.values);
  are<Register>(*find_register(Generation::Gfx9, r.offset), *find_register(Generation::Gfx9, r.name),
                *registers(Generation::Gfx9)[0]);
  are<RegisterField>(r.fields[0]);
  are<RegisterOffset>(f.register_base);
  are<bool>(l.is_described, l.allows_length(2), f.is_part, f.is_optional, r.is_float);
  numbers(l.opcode, b.shift, b.width, b.mask(), b.extract(0));
  are<Category>(Category::Padding, Category::Register, Category::State, Category::Draw, Category::Dispatch,
                Category::Sync, Category::Memory, Category::Control, Category::Queue, Category::Other);
  are<FieldType>(f.type, FieldType::Count, FieldType::Bits, FieldType::Flag, FieldType::Enum,
                 FieldType::Address, FieldType::Register);
  are<Access>(Access::None, Access::Read, Access::Write, Access::ReadWrite, Access::Execute);
  are<RegisterKind>(r.kind, RegisterKind::Mmio, RegisterKind::Descriptor, RegisterKind::Wave);
}

void decoding(Words words, const Packet& p, Header h) {
  const Decoder decoder{words, kTarget};
  const Decoder::Iterator first = decoder.begin();
  are<Packet>(Packet{}, decoder.at(decoder.size()), *first,
              *std::ranges::find(decoder, PacketKind::Nop, &Packet::kind));
  are<std::string>(to_text(p), to_text(words, kTarget), disassemble(words, kTarget));
  are<std::vector<std::uint32_t>>(assemble(""), assemble("", kTarget));
  are<Words>(p.dwords(), p.tail());
  are<Dwords>(p.offset());
  are<Target>(p.target());
  are<Header>(p.header(), Header{Header::kOneDwordNop}, Header{Header::kType2});
  are<spec::Layout>(p.layout());
  are<string_view>(p.name(), name_of(p.category()), name_of(p.damage()));
  are<optional<Nop>>(p.as<Nop>());
  are<optional<std::uint64_t>>(p.field(FieldId::DimX));
  are<optional<Address>>(p.field<Address>(FieldId::IbBase));
  are<RegisterOffset>(h.first_register(), *p.field<RegisterOffset>(FieldId::RegOffset));
  are<bool>(p.is_set(FieldId::Chain), h.predicated(), h.compute(), h.reset_filter_cam(), h.is_filler());
  numbers(p.size(), *p.opcode(), p.reserved_bits(1), h.bits, h.type(), h.count(), h.opcode(), h.length());
  p.for_each_field([](FieldValue v) { numbers(v.field.is_part, v.value, v.dword, v.is_known); });
  p.for_each_register_write([](RegisterWrite w) { numbers(w.offset.dword, w.value, w.dword, w.is_known); });
  using enum Damage;
  are<Damage>(None, UnknownOpcode, WrongLength, Truncated, BadHeader, Gap);
  using enum spec::Availability;
  are<spec::Availability>(p.availability(), Valid, Unverified, OtherQueue, OtherGeneration, Unknown);
}

void encoding(std::uint32_t* at, Value<Address> v) {
  static_assert(TypedPacket<Nop> && FixedPacket<PfpSyncMe> && TypedRegister<reg::ComputeDimX>);
  static_assert(std::derived_from<Error, std::runtime_error> && Nop::kKind == PacketKind::Nop);
  constexpr Encoded<PfpSyncMe> kSync =
      encode(kTarget, PfpSyncMe{}, {.predicate = true, .compute = true, .reset_filter_cam = true});
  numbers(kSync.size(), *kSync.data(), kSync.end() - kSync.begin(), kSync[0], *kSync.copy_to(at),
          kSync == Words{}, PfpSyncMe::kMaxDwords, v.has_value());
  are<Dwords>(size_of<PfpSyncMe>(kTarget));
  are<Address>(v.value(), v.value_or(Address{}));
  are<std::vector<std::uint32_t>>(encode(kTarget, Nop{}, HeaderBits{}));
  are<NamedValue<reg::CompareFragValue>>(reg::DbDepthControl{.zfunc = 1}.zfunc);
  are<RegisterSetting>(register_setting(Generation::Gfx9, reg::PaClVportXscale{1.0}),
                       RegisterSetting{.offset = {}, .value = 0});
  are<RegisterOffset>(register_offset(Generation::Gfx9, ""),
                      register_offset<reg::ComputeDimX>(Generation::Gfx9));
}

void streams(CommandStream& cs, Gpu gpu, std::span<std::uint32_t> memory, Address a) {
  const IbAllocator allocate = [&](Dwords) { return IbMemory{.dwords = memory, .address = a}; };
  are<CommandStream>(CommandStream{kTarget}, CommandStream{kTarget, memory}, CommandStream{kTarget, allocate},
                     CommandStream{gpu, Queue::Gfx}, CommandStream{gpu, Queue::Gfx, memory},
                     cs = CommandStream{gpu, Queue::Gfx, allocate});
  cs.emit(PfpSyncMe{}, {.predicate = true});
  cs.set(reg::ComputeDimX{1}, reg::ComputePgmLo{.address = a});
  cs.set(std::vector<RegisterSetting>{{RegisterOffset{}, 1}});
  cs.set(RegisterOffset{}, memory);
  cs.set("", 1);
  cs.append(cs.dwords());
  cs.write(Dwords{}, [](std::uint32_t* at) { return at; });
  cs.cond_exec(a, [] {});
  cs.pad();
  cs.clear();
  are<IbRange>(cs.finish(), IbRange{.address = a, .size = Dwords{}});
  are<bool>(cs.is_chained(), cs.target() == kTarget);

  signal_fence(cs, FenceSignal{.address = a, .value = 1, .is_64_bit = true, .interrupt = true, .scratch = a});
  write_timestamp(cs, TimestampWrite{.address = a, .scratch = a});
  wait_on_memory(
      cs,
      MemoryWait{
          .address = a, .value = 1, .function = CompareFunction::Less, .mask = 1, .stall_prefetch = true});
  flush_caches(cs, CacheFlush{.wait_for_vertex_shaders = true,
                              .wait_for_pixel_shaders = true,
                              .wait_for_compute_shaders = true,
                              .flush_color = true,
                              .flush_depth = true,
                              .invalidate_instruction = true,
                              .invalidate_scalar = true,
                              .invalidate_vector = true,
                              .write_back_l2 = true,
                              .invalidate_l2 = true,
                              .fence_address = a,
                              .fence_value = 1,
                              .scratch = a});
  set_compute_shader(cs, a);
  call_ib(cs, {a, Dwords{}});
}

void checking(Words words, const Finding& f, std::ostream& out) {
  const CheckOptions options{.scope = CheckScope::Ib, .min_severity = Severity::Note, .disabled = {"rule"}};
  are<std::vector<Finding>>(check(words, kTarget), check(words, kTarget, options),
                            check(words, kTarget, {.scope = CheckScope::Ib}));
  are<CheckScope>(CheckScope::Fragment, CheckScope::Submission);
  are<Severity>(f.severity, Severity::Warning, Severity::Error);
  out << f << f.rule << name_of(f.severity) << f.offset.count << f.message << f.fix << f.count;
}

void matching(Words words, const CommandStream& cs) {
  using namespace pm4::testing;
  const Decoded stream{words, kTarget};
  const std::vector<PacketMatcher> nops{Nop{}};
  are<Decoded>(Decoded{cs});
  are<Packet>(stream[0], *stream.begin(), *(stream.end() - 1));
  numbers(stream.size(), stream.empty(), stream.dwords()[0], stream.target() == kTarget);
  are<PacketMatcher>(IsPacket<Nop>(), IsPacket(Nop{}), IsEvent(Event::CsDone));
  are<StreamMatcher>(PacketsAre(Nop{}), PacketsAre(nops), ContainsPacket(Nop{}), ContainsInOrder(Nop{}),
                     ContainsInOrder(nops), SetsRegister(""), SetsRegister("", 1),
                     SetsRegister(reg::ComputeDimX{1}), IsWellFormed(), EqualsAssembly(""));
}
