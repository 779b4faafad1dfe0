// Uses the C++ names that docs/library.md shows outside its examples. It is compiled and never run. Add to
// it, but change no line: that would be a change that users have to make too.

#include <pm4/assembly.hpp>
#include <pm4/build.hpp>
#include <pm4/check.hpp>
#include <pm4/chips.hpp>
#include <pm4/decode.hpp>
#include <pm4/encode.hpp>
#include <pm4/register_spec.hpp>
#include <pm4/registers.hpp>
#include <pm4/testing.hpp>

using namespace pm4;
using std::optional;
using Words = std::span<const std::uint32_t>;

/// Each argument converts to a T.
template <class T>
void are(const std::convertible_to<T> auto&... values);

constexpr Target kTarget{Generation::Gfx11, Queue::Gfx, Variant::None};

void units(Address address, const Error& error) {
  are<std::uint64_t>(address.sign_extended(), to_bytes(Dwords{1}).count, to_dwords(Bytes{4}).count);
  are<RegisterOffset>(RegisterOffset::from_bytes(0xb830));
  are<std::runtime_error>(error);
}

void tables(RegisterOffset offset) {
  are<optional<Gpu>>(find_gpu("navi21"), find_gpu_by_pci_id(0x73bf), find_gpu_by_family(143, 40),
                     find_gpu_by_gc_version(10, 3, 0));
  are<std::string_view>(spec::find_register(Generation::Gfx9, offset)->name,
                        spec::find_register(Generation::Gfx9, "DB_EQAA")->fields[0].name);
}

void decoding(const Packet& packet, Words words) {
  are<std::string_view>(packet.name(), name_of(packet.category()), disassemble(words, kTarget));
  are<Words>(packet.tail(), packet.dwords(), assemble(""), assemble("", kTarget));
  are<bool>(packet.kind() == PacketKind::IndirectBuffer, packet.header().predicated(),
            packet.opcode() == 0x3f, packet.availability() == spec::Availability::Valid,
            packet.as<WriteData>()->dst_sel.has_value());
  are<Address>(packet.as<IndirectBuffer>()->ib_base.value_or(Address{}),
               *packet.field<Address>(FieldId::IbBase));
  are<RegisterOffset>(*packet.field<RegisterOffset>(FieldId::RegOffset));
  are<optional<std::uint64_t>>(packet.field(FieldId::DimX));
  packet.for_each_field([](FieldValue each) {
    are<std::string_view>(each.field.name);
    are<std::uint64_t>(each.value, each.field.type == spec::FieldType::Flag);
  });
}

void packets(CommandStream& cs, Address address) {
  cs.emit(EventWrite{.event_type = Event::FlushLsOutput}, {.predicate = true});
  cs.emit(EventWrite{.event_type = Event::FlushDfsm});
  cs.emit(AcquireMem{.gcr_cntl = 0x4000, .gl2_inv = true});
  cs.emit(WriteData{.data = {1, 2}});
  cs.emit(LoadShReg{.records = {}});
  cs.emit(SetShRegPairs{.registers = {register_setting(Generation::Gfx11, reg::ComputeDimX{.value = 1}),
                                      RegisterSetting{RegisterOffset{}, 1}}});
  cs.set(reg::ComputePgmLo{.address = address});
}

void streams(Gpu gpu, std::span<std::uint32_t> memory, Address address) {
  CommandStream cs{kTarget, [&](Dwords) { return IbMemory{memory, address}; }};
  cs.append(CommandStream{gpu, Queue::Gfx, memory}.dwords());
  cs.cond_exec(address, [] {});
  cs.pad();
  const IbRange first = cs.finish();
  cs.clear();

  are<Bytes>(kScratchSize);
  signal_fence(cs,
               {.address = address, .value = 1, .is_64_bit = true, .interrupt = true, .scratch = address});
  write_timestamp(cs, {.address = address, .scratch = address});
  wait_on_memory(cs, {.address = address, .value = 1});
  flush_caches(cs, {.wait_for_compute_shaders = true,
                    .invalidate_vector = true,
                    .fence_address = address,
                    .fence_value = 1,
                    .scratch = address});
  are<Bytes>(kGraphicsRingsSize);
  set_pixel_shader(cs, {.address = address, .vgprs = 4, .sgprs = 16, .user_sgprs = 2});
  call_ib(cs, {first.address, first.size});
}

void matching(Words words, const CommandStream& cs) {
  using namespace pm4::testing;
  are<Packet>(*Decoded{cs}.begin());
  are<StreamMatcher>(ContainsPacket(IsPacket<ReleaseMem>()), ContainsInOrder(IsPacket(ReleaseMem{.data = 7})),
                     SetsRegister("COMPUTE_PGM_LO"), SetsRegister("COMPUTE_PGM_LO", 0x40),
                     SetsRegister(reg::ComputePgmRsrc2{.user_sgpr = 4}), IsWellFormed(), EqualsAssembly(""));
  are<bool>(check(words, kTarget, {.min_severity = Severity::Note}).empty());
}
