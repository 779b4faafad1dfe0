#include "cp/work/site_reader.hpp"

#include <algorithm>
#include <cstddef>
#include <tuple>

namespace pm4 {

void SiteReader::give_up(const WorkAccess& access, std::uint8_t doubts, Unbounded otherwise) {
  const Unbounded why = (doubts & ValueRange::kLacksRegister) != 0 ? Unbounded::Registers
                        : (doubts & ValueRange::kLacksMemory) != 0 ? Unbounded::Memory
                                                                   : otherwise;
  if (access.reads()) to_.unbounded_reads.add(context_.inputs.stage, why);
  if (access.writes()) to_.unbounded_writes.add(context_.inputs.stage, why);
}

void SiteReader::merge(const WorkAccess& access) {
  constexpr std::size_t kMaxCompared = 32;
  const auto way = [](const WorkAccess& of) {
    return std::tie(of.base, of.kind, of.unit, of.metadata, of.bound, of.is_tightened, of.is_table, of.policy,
                    of.descriptor);
  };
  const std::span all{to_.accesses};
  for (WorkAccess& known : all.last(std::min(all.size(), kMaxCompared))) {
    if (way(known) != way(access)) continue;
    const bool is_inside = known.va <= access.va && access.end() <= known.end();
    if (is_inside && (known.is_whole || !access.is_whole)) return;
    const bool touches = known.va <= access.end() && access.va <= known.end();
    if (!access.is_table && (!touches || known.is_whole != access.is_whole)) continue;
    const Address end = std::max(known.end(), access.end());
    known.va = std::min(known.va, access.va);
    known.size = end - known.va;
    known.is_whole = known.is_whole && access.is_whole && touches;
    return;
  }
  to_.accesses.push_back(access);
}

/// False if the guard is not one on the ids.
bool SiteReader::require(IdBounds& bounds, isa::Guard guard, bool trusts_buffers) {
  using enum isa::Relation;
  const isa::Node& node = program_.nodes[guard.condition];
  if ((node.op != isa::Op::Compare && node.op != isa::Op::Test) || node.relation == Other) return false;
  const std::optional<ValueRange> apart = math_.difference(node, values_(node.a), values_(node.b));
  if (!apart || (!trusts_buffers && (apart->doubts & ValueRange::kFromBuffer) != 0)) return false;
  if (math_.decide(node, values_(node.a), values_(node.b)) == guard.holds) return true;
  const ValueRange negated = math_.scale(*apart, -1);
  const auto less_one = [this](const ValueRange& value) { return math_.add(value, {~std::uint64_t{0}}); };
  if (node.relation == Eq || node.relation == Ne) {
    if (guard.holds == (node.relation == Eq)) return bounds.require(*apart) && bounds.require(negated);
    if (math_.least(*apart) == 0) return bounds.require(less_one(*apart));
    return math_.least(negated) == 0 && bounds.require(less_one(negated));
  }
  const bool is_strict = guard.holds == (node.relation == LtU || node.relation == LtI);
  const ValueRange& positive = guard.holds ? *apart : negated;
  return bounds.require(is_strict ? less_one(positive) : positive);
}

/// Empty if there are none.
std::optional<SiteReader::Runners> SiteReader::runners_of(const isa::Site& site, bool trusts_buffers) {
  const StageInputs& inputs = context_.inputs;
  Runners runners{IdBounds{math_},
                  !site.has_other_guards && inputs.grid.workgroups && inputs.grid.last_group_size};
  for (const isa::Guard guard : site.guards) {
    if (!values_.decide(guard.condition))
      runners.is_certain &= require(runners.bounds, guard, trusts_buffers);
  }
  for (std::size_t axis = 0; axis < 3 && inputs.grid.last_group_size; ++axis) {
    const std::int64_t size = math_.last_ids[axis] + 1;
    const std::int64_t last = (*inputs.grid.last_group_size)[axis];
    if (last >= size) continue;
    const ValueRange id = math_.add(math_.id(axis), math_.scale(math_.id(3 + axis), size));
    const auto last_id = static_cast<std::uint64_t>(size * math_.last_ids[3 + axis] + last - 1);
    runners.bounds.require(math_.add(math_.scale(id, -1), {last_id}));
  }
  if (!runners.bounds.leaves_none()) return runners;
  // What a buffer held at the submit is no proof that nothing runs.
  return trusts_buffers ? runners_of(site, false) : std::nullopt;
}

const isa::Site* SiteReader::load_of(isa::NodeId id, unsigned depth) const {
  const isa::Node& node = program_.nodes[id];
  if (node.op == isa::Op::Load) return &program_.sites[node.a];
  return node.op >= isa::Op::Add && depth < 4 ? load_of(node.a, depth + 1) : nullptr;
}

bool SiteReader::reads_ring_table(const isa::Site* site) const {
  if (!role_.may_have_ring_table || site == nullptr || !site->is_scalar()) return false;
  const isa::Node& pointer = program_.nodes[site->pointer];
  const auto is_sgpr = [this](isa::NodeId id, std::uint64_t number) {
    return program_.nodes[id].op == isa::Op::Sgpr && program_.nodes[id].value == number;
  };
  const auto is_pair_at = [&](std::uint64_t first) {
    return is_sgpr(pointer.a, first) && is_sgpr(pointer.b, first + 1);
  };
  return pointer.op == isa::Op::Pair &&
         (is_pair_at(0) || (context_.inputs.stage == Stage::Cs && is_pair_at(2)));
}

void SiteReader::add_pointer(const isa::Site& site, WorkAccess access, const ValueRange& address,
                             std::optional<Address> given, bool is_certain) {
  // An offset that is merely as large as its type allows bounds nothing.
  constexpr std::uint64_t kMaxLooseSpan = 1 << 26;
  constexpr std::uint64_t kMaxSpan = std::uint64_t{1} << 40;
  constexpr Address kFirstPage{4096};
  const std::optional<Runners> runners = runners_of(site, true);
  if (!runners) return;
  access.base = given.value_or(Address{math_.least(address)});
  const bool is_loose = !address.takes_each_step && address.step * address.steps > kMaxLooseSpan;
  if (is_loose || math_.span(address) > kMaxSpan) {
    if (!access.is_private()) give_up(access, address.doubts, Unbounded::Address);
    access.va = access.base;
    access.bound = WorkAccess::Bound::Unknown;
    if (given >= kFirstPage) merge(access);
    return;
  }
  const Footprint touched = runners->bounds.footprint(address, access.size.count);
  access.va = Address{touched.first};
  access.size = Bytes{touched.size};
  is_certain = is_certain && runners->is_certain && touched.is_tight;
  // A pointer that is not used may be null.
  if (!is_certain && access.va < kFirstPage) return;
  access.bound = is_certain || address.is_exact() ? WorkAccess::Bound::Exact : WorkAccess::Bound::AtMost;
  access.is_whole = is_certain && !touched.has_gaps;
  access.is_tightened = true;
  access.is_table |= site.is_scalar() && !site.writes() && access.through == WorkAccess::Through::Pointer &&
                     values_.is_near_code(access.va);
  merge(access);
}

WorkAccess::Unit SiteReader::unit_of(const isa::Site& site, const BufferExtent& buffer, bool is_ring) const {
  using enum WorkAccess::Unit;
  const isa::Instruction& instruction = site.instruction;
  if (site.is_scalar()) return Scalar;
  // Scratch has no stride. radeonsi gives the rings of tessellation no size.
  if (buffer.adds_lane && buffer.stride == 0) return Scratch;
  if (buffer.adds_lane || buffer.is_swizzled || (is_ring && site.writes()) ||
      (role_.tessellates && !buffer.is_checked && instruction.address == isa::kNull)) {
    return Ring;
  }
  if (role_.fetches_vertices && !site.writes() && instruction.index != isa::kNull) return VertexFetch;
  if (is_ring) return Ring;
  return role_.feeds_rasteriser && instruction.action() == isa::Action::Store && instruction.policy.slc
             ? Streamout
             : Vector;
}

void SiteReader::add_buffer(const isa::Site& site, WorkAccess access, bool is_certain, bool is_ring) {
  const isa::Instruction& instruction = site.instruction;
  const Generation generation = context_.inputs.gpu.generation;
  const BufferExtent buffer =
      BufferExtent::of(access.descriptor, generation, site.is_scalar() || instruction.index != isa::kNull);
  const bool has_pointer = instruction.address != isa::kNull;
  if (!has_pointer && (buffer.records == 0 || buffer.va == Address{})) return;
  access.va = access.base = buffer.va;
  access.unit = unit_of(site, buffer, is_ring);
  if (instruction.opcode->has(isa::Opcode::kFormatted)) {
    const bool is_typed = instruction.format == isa::Format::Mtbuf;
    const std::uint32_t bytes =
        is_typed ? bytes_of_buffer_format(instruction.data_format, generation) : buffer.element_bytes;
    // A store of fewer channels than the format has may leave the others.
    is_certain = is_certain && bytes != 0 && bytes <= access.size.count;
    access.size = Bytes{std::max(bytes, 1U)};
  }
  const ValueRange within = values_.offset_of(site);
  ValueRange offsets = math_.add(within, math_.scale(math_.unsigned32(values_(site.index)), buffer.stride));
  if (access.is_private()) offsets = ValueRange::any(true);
  if (has_pointer || !buffer.is_checked) {
    const ValueRange start = math_.add(values_(site.pointer), {buffer.va.value()});
    const std::optional<std::uint64_t> given = has_pointer ? values_.given_part(site.pointer) : 0;
    return add_pointer(site, access, math_.add(start, offsets), buffer.va + Bytes{given.value_or(0)},
                       is_certain);
  }
  // A vertex buffer may end within its last record.
  const std::uint64_t record = within.is_exact() && access.unit == WorkAccess::Unit::VertexFetch
                                   ? std::min<std::uint64_t>(within.base + access.size.count, buffer.stride)
                                   : buffer.stride;
  const std::uint64_t limit =
      buffer.counts_bytes ? buffer.records : (buffer.records - std::uint64_t{1}) * buffer.stride + record;
  const std::uint64_t first = math_.least(offsets);
  const bool says_more = math_.span(offsets) < 0xffffffff && first + math_.span(offsets) <= 0xffffffff &&
                         first <= 0xffffffff && (offsets.doubts & ValueRange::kFromBuffer) == 0;
  if (!says_more) {
    access.size = Bytes{limit};
    return merge(access);
  }
  const std::optional<Runners> runners = runners_of(site, false);
  if (!runners) return;
  const Footprint touched = runners->bounds.footprint(offsets, access.size.count);
  if (touched.first >= limit) return;
  access.va = buffer.va + Bytes{touched.first};
  access.size = Bytes{std::min(touched.size, limit - touched.first)};
  access.is_whole = is_certain && runners->is_certain && touched.is_tight && !touched.has_gaps;
  access.is_tightened = offsets.steps == 0 || offsets.takes_each_step || access.size.count < limit;
  merge(access);
}

void SiteReader::add_image(WorkAccess access) {
  const std::optional<ImageExtent> image = ImageExtent::of(access.descriptor, context_.inputs.gpu.generation);
  if (!image) return;
  access.va = access.base = image->va;
  access.size = image->size;
  access.bound = WorkAccess::Bound::AtLeast;
  access.image = image->view;
  merge(access);
  if (!image->metadata) return;
  access.va = *image->metadata;
  access.size = image->metadata_size;
  access.metadata = WorkAccess::Metadata::DccOrHtile;
  merge(access);
}

/// For a descriptor that is one of a few. False if it is not.
bool SiteReader::add_each_choice(const isa::Site& site, const DescriptorNodes& nodes,
                                 const WorkAccess& access, unsigned choices) {
  constexpr unsigned kMaxChoices = 16;
  const auto is_choice = [this](isa::NodeId id) {
    const isa::Node& node = program_.nodes[id];
    return (node.op == isa::Op::Select || (node.op == isa::Op::Phi && !program_.is_loop_phi(node))) &&
           !values_(id).is_exact();
  };
  const auto* found = std::ranges::find_if(nodes, is_choice);
  if (found == nodes.end()) return false;
  const isa::Node& choice = program_.nodes[*found];
  const std::size_t count = choice.op == isa::Op::Phi ? program_.inputs_of(choice).size() : 2;
  if (choices * count > kMaxChoices) return false;
  for (std::size_t i = 0; i < count; ++i) {
    DescriptorNodes chosen = nodes;
    for (isa::NodeId& id : chosen) {
      const isa::Node& node = program_.nodes[id];
      if (node.op != choice.op || node.value != choice.value || node.c != choice.c) continue;
      id = node.op == isa::Op::Phi ? program_.inputs_of(node)[i] : i == 0 ? node.a : node.b;
    }
    add_through(site, chosen, access, static_cast<unsigned>(choices * std::max<std::size_t>(count, 2)));
  }
  return true;
}

void SiteReader::add_through(const isa::Site& site, const DescriptorNodes& nodes, WorkAccess access,
                             unsigned choices) {
  const bool is_image = site.instruction.space == isa::Space::Image;
  const isa::Site* load = load_of(nodes[0]);
  const bool is_ring = !is_image && reads_ring_table(load);
  bool is_known = true;
  std::uint8_t doubts = 0;
  for (std::size_t i = 0; i < site.instruction.resource_dwords; ++i) {
    const ValueRange& word = values_(nodes[i]);
    is_known &= word.is_exact();
    doubts |= word.doubts;
    if (word.is_exact()) access.descriptor[i] = static_cast<std::uint32_t>(word.base);
  }
  if (!is_known) {
    const bool is_private =
        is_ring ||
        (!is_image && BufferExtent::of(access.descriptor, context_.inputs.gpu.generation, true).adds_lane);
    if (!is_private && !add_each_choice(site, nodes, access, choices))
      give_up(access, doubts, Unbounded::Descriptor);
    return;
  }
  if (const isa::Node& first = program_.nodes[nodes[0]]; first.op == isa::Op::Load) {
    if (const std::optional<Address> va = values_.address_of(*load))
      access.descriptor_va = *va + Dwords{first.value};
  }
  access.through = is_image ? WorkAccess::Through::ImageDescriptor : WorkAccess::Through::BufferDescriptor;
  if (is_image) return add_image(access);
  add_buffer(site, access, choices == 1, is_ring);
}

void SiteReader::add(const isa::Site& site) {
  using Kind = WorkAccess::Kind;
  using Unit = WorkAccess::Unit;
  const isa::Instruction& instruction = site.instruction;
  const isa::Action action = instruction.action();
  const auto fails = [this](isa::Guard guard) { return values_.decide(guard.condition) == !guard.holds; };
  if (!site.is_in_memory() || instruction.space == isa::Space::Scratch ||
      std::ranges::any_of(site.guards, fails))
    return;
  WorkAccess access{.size = Bytes{instruction.opcode->count},
                    .kind = !site.writes() ? Kind::Read
                            : site.reads() ? Kind::Atomic
                                           : Kind::Write,
                    .unit = site.is_scalar()                ? Unit::Scalar
                            : action == isa::Action::Sample ? Unit::Sample
                                                            : Unit::Vector,
                    .through = WorkAccess::Through::Pointer,
                    .policy = instruction.policy,
                    .stage = context_.inputs.stage,
                    .instruction = to_bytes(Dwords{instruction.at})};
  // Ray tracing goes from node to node by their addresses.
  if (action == isa::Action::Intersect) return give_up(access, 0, Unbounded::Address);
  if (instruction.space != isa::Space::Pointer) return add_through(site, site.descriptor, access, 1);
  const ValueRange& pointer = values_(site.pointer);
  access.is_table = reads_ring_table(&site);
  const ValueRange address = math_.add(pointer, values_.offset_of(site));
  if (!address.is_exact() && (access.is_table || reads_ring_table(load_of(site.pointer)))) return;
  const std::optional<std::uint64_t> given =
      pointer.is_exact() ? pointer.base : values_.given_part(site.pointer);
  add_pointer(site, access, address, given ? std::optional{Address{*given}} : std::nullopt, true);
}

}  // namespace pm4
