#include "codec/effects/execution.hpp"

#include "codec/effects/stated.hpp"

namespace pm4 {
namespace {

struct ExecutionOut {
  using Reader = stated::Reader;

  Execution execution;

  void early(const Reader& reader, const stated::Early& line) {
    if (reader.packet().target().queue == Queue::Gfx)
      execution.early = line.reads ? Early::Reads : Early::All;
  }
  void unmodelled(const Reader& /*reader*/, const stated::Unmodelled& /*line*/) {
    execution.is_unmodelled = true;
  }
  void test(const Reader& /*reader*/, const stated::Test& line) {
    using Use = Comparison::Use;
    Comparison& made = execution.comparison.emplace();
    made.use = line.waits ? Use::Waits : line.predicates ? Use::Predicates : Use::Decides;
    made.holds = line.holds.as<bool>();
    if (!line.address.number && !line.reg.number) return;
    made.poll =
        stated::poll_of({line.address, line.reg, line.function, line.reference, line.mask, line.width});
  }
  void source(const Reader& /*reader*/, const stated::Source& line) {
    execution.source = {*line.store.as<Store>(), line.offset.number.value_or(0)};
  }
  void store(const Reader& reader, const stated::Store& line) {
    execution.store = {
        {*line.store.as<Store>(), line.offset.number.value_or(0)},
        line.size.as<Bytes>().value_or(Bytes{}),
        stated::content_of(reader.packet(),
                           {.value = line.value, .width = line.width, .data = line.data, .copy = line.copy})};
  }
  void box(const Reader& /*reader*/, const stated::Box& line) {
    const auto number = [](stated::Operand of) { return of.number.value_or(0); };
    const auto bytes = [&](stated::Operand of) { return Bytes{number(of) << number(line.shift)}; };
    execution.box = {
        {Address{number(line.src)} + bytes(line.src_start), bytes(line.src_pitch), bytes(line.src_slice)},
        {Address{number(line.dst)} + bytes(line.dst_start), bytes(line.dst_pitch), bytes(line.dst_slice)},
        bytes(line.row),
        number(line.rows),
        number(line.slices)};
  }
  void counter(const Reader& /*reader*/, const stated::Counter& line) {
    execution.counter = {static_cast<bool>(line.resets), (line.constant ? 1 : 0) - (line.draw ? 1 : 0),
                         static_cast<bool>(line.awaits_lead), line.awaits_below.number};
  }
  void arguments(const Reader& /*reader*/, const stated::Arguments& line) {
    if (!line.address.number && !line.offset.number) return;
    execution.arguments = {Address{line.address.number.value_or(line.offset.number.value_or(0))},
                           !line.address.number,
                           *line.dwords.as<Dwords>(),
                           line.most.number.value_or(1),
                           line.stride.as<Bytes>().value_or(Bytes{}),
                           line.count.as<Address>()};
  }
};

}  // namespace

Execution execution_of(const Packet& packet) {
  ExecutionOut out;
  state_execution(stated::Reader{packet}, out);
  return out.execution;
}

}  // namespace pm4
