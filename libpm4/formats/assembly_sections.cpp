#include "formats/assembly_sections.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include <fmt/core.h>

#include "support/text.hpp"
#include "trace/given_memory.hpp"
#include "trace/walker.hpp"

namespace pm4 {
namespace {

using Section = Assembly::Section;

Engine engine_of(const Section& section) { return engine_of(section.queue.value_or(Queue::Gfx)); }

struct CalledIb {
  Address va;
  Dwords size;
  Engine engine = Engine::Gfx;
};

/// A section, and the IBs straight after it that it leads to. One address can hold another IB in each run, as
/// in the text of a capture.
struct SectionRun {
  std::size_t first = 0;
  std::size_t last = 0;
  bool is_submitted = false;
  std::vector<std::size_t> leads_to;  ///< Other runs.
};

class SectionLinker {
 public:
  explicit SectionLinker(Assembly assembly)
      : assembly_(std::move(assembly)),
        sections_(assembly_.sections),
        all_(SharedDwords::from(std::move(assembly_.dwords))) {
    place_blocks();
    find_runs();
    link_runs();
    choose_roots();
  }

  void add_to(Trace& trace, const OpenOptions& options, const std::string& name) const {
    bool has_heading = false;
    std::optional<std::uint64_t> frame;
    std::vector<const SectionRun*> roots;
    for (const SectionRun& run : runs_) {
      if (!run.is_submitted) continue;
      const Section& section = sections_[run.first];
      const Section* before = roots.empty() ? nullptr : &sections_[roots.back()->first];
      if (before != nullptr && (!has_heading || section.starts_submission || section.gpu != before->gpu ||
                                section.queue_index != before->queue_index)) {
        add_submission(trace, std::exchange(roots, {}), frame, options);
      }
      if (section.starts_submission) frame = section.frame;
      has_heading |= section.starts_submission;
      roots.push_back(&run);
    }
    if (!roots.empty()) add_submission(trace, roots, frame, options);
    if (!options.mapped.empty() || !assembly_.mapped.empty()) declare_mapped(trace, ranges_);
    give_memory(trace, {}, assembly_.mapped);
    note_short_calls(trace, name);
  }

 private:
  Root root_of(const Section& section) const {
    Root root = Root::of(section.va ? Root::Kind::Ib : Root::Kind::Stream,
                         {all_.view.slice(section.first, section.size), all_.owner});
    root.va = section.va;
    root.is_preamble = section.is_preamble;
    root.is_constant_engine = section.is_constant_engine;
    return root;
  }

  /// A block's time is the number of its section.
  void place_blocks() {
    std::vector<GivenBlock> blocks;
    size_ = Dwords{all_.view.size()};
    auto data = assembly_.data.begin();
    for (std::size_t i = 0; i < sections_.size(); ++i) {
      if (const Root root = root_of(sections_[i]); root.va) {
        blocks.push_back({*root.va, root.size, root.dwords, i});
        section_of_block_.emplace_back(i);
      }
      for (; data != assembly_.data.end() && std::min(data->section, sections_.size() - 1) == i; ++data) {
        const Dwords size{data->dwords.size()};
        size_ += size;
        blocks.push_back({data->va, size, SharedDwords::from(std::move(data->dwords)), i});
        section_of_block_.emplace_back();
      }
    }
    for (const GivenBlock& block : blocks) ranges_.push_back({block.va, to_bytes(block.size)});
    blocks_ = std::make_shared<const GivenBlocks>(std::move(blocks));
  }

  /// With no memory, the walk goes no deeper than the section.
  std::vector<CalledIb> calls_of(const Section& section) const {
    std::vector<CalledIb> calls;
    if (ranges_.empty()) return calls;
    const auto contents = std::make_shared<const Contents>(Contents{.roots = {root_of(section)}});
    for (Walker walker{section.gpu, engine_of(section), contents}; const Step* step = walker.next();
         walker.skip_padding()) {
      const Ib& ib = *step->ib;
      if (step->kind == Step::Kind::EnterIb && ib.link != Ib::Link::Root && ib.va)
        calls.push_back({*ib.va, ib.size, ib.engine});
    }
    return calls;
  }

  /// A section that was written for another queue is that queue's, unless the call is of just these dwords.
  static bool is_called(const Section& section, const CalledIb& call) {
    if (section.starts_submission) return false;
    return call.engine == engine_of(section) || (speaks_pm4(call.engine) && speaks_pm4(engine_of(section)) &&
                                                 call.va == section.va && call.size.count == section.size);
  }

  void find_runs() {
    std::multimap<Address, CalledIb> wanted;
    std::set<std::pair<Address, Dwords>> named;
    for (std::size_t i = 0; i < sections_.size(); ++i) {
      const Section& section = sections_[i];
      auto call = section.va ? wanted.lower_bound(*section.va) : wanted.end();
      if (call != wanted.end() && call->first == section.va && is_called(section, call->second)) {
        wanted.erase(call);
      } else {
        runs_.push_back({.first = i});
        wanted.clear();
        named.clear();
      }
      runs_.back().last = i;
      run_of_section_.push_back(runs_.size() - 1);
      for (const CalledIb& each : calls_.emplace_back(calls_of(section))) {
        const bool is_loop = each.va == sections_[runs_.back().first].va;
        if (!is_loop && named.emplace(each.va, each.size).second) wanted.emplace(each.va, each);
      }
    }
  }

  void link_runs() {
    // An IB may run on into the next section. The bound keeps a wild text cheap.
    constexpr int kMostSectionsOfCall = 16;
    for (std::size_t i = 0; i < sections_.size(); ++i) {
      SectionRun& run = runs_[run_of_section_[i]];
      for (const CalledIb& call : calls_[i]) {
        Dwords done;
        for (int n = 0; n < kMostSectionsOfCall && (n == 0 || done < call.size); ++n) {
          const Address va = call.va + done;
          const std::optional<std::size_t> block = blocks_->find(va, run.last);
          if (!block) break;
          const Dwords size{blocks_->read(va, call.size - done, run.last).size()};
          done += size;
          const std::optional<std::size_t> target = section_of_block_[*block];
          if (!target || *target == i || !is_called(sections_[*target], call)) continue;
          const Dwords offset = to_dwords(va - sections_[*target].va.value_or(va));
          called_parts_[*target].emplace(offset, offset + size);
          if (const std::size_t other = run_of_section_[*target];
              runs_[other].first == *target && other != run_of_section_[i])
            run.leads_to.push_back(other);
        }
      }
    }
  }

  void choose_roots() {
    std::vector<bool> is_led_to(runs_.size());
    for (const SectionRun& run : runs_) {
      for (const std::size_t other : run.leads_to) is_led_to[other] = true;
    }
    // Callers come first. What is left after them lies on a cycle.
    std::vector<bool> is_reached(runs_.size());
    for (const bool takes_called : {false, true}) {
      for (std::size_t i = 0; i < runs_.size(); ++i) {
        if (is_reached[i] || is_led_to[i] != takes_called) continue;
        runs_[i].is_submitted = true;
        for (std::vector<std::size_t> pending{i}; !pending.empty();) {
          const std::size_t next = pending.back();
          pending.pop_back();
          if (is_reached[next]) continue;
          is_reached[next] = true;
          pending.insert(pending.end(), runs_[next].leads_to.begin(), runs_[next].leads_to.end());
        }
      }
    }
  }

  void add_submission(Trace& trace, const std::vector<const SectionRun*>& runs,
                      std::optional<std::uint64_t> frame, const OpenOptions& options) const {
    // The last IB of a gang is its leader's.
    const Section& leader = sections_[runs.back()->first];
    std::vector<Root> roots;
    Dwords size{size_.count / runs_.size()};
    for (const SectionRun* run : runs) {
      const Section& section = sections_[run->first];
      roots.push_back(root_of(section));
      if (engine_of(section) != engine_of(leader)) roots.back().engine = engine_of(section);
      size += Dwords{sections_[run->last].first + sections_[run->last].size - section.first};
    }
    const auto device = std::ranges::find(trace.devices, leader.gpu, &Device::gpu) - trace.devices.begin();
    if (device == std::ssize(trace.devices))
      trace.devices.push_back({.gpu = leader.gpu, .gpu_origin = options.gpu ? Origin::User : Origin::Input});
    const auto memory = ranges_.empty() ? nullptr : memory_at(blocks_, runs.back()->last, size);
    trace.add({.device = static_cast<std::size_t>(device),
               .engine = engine_of(leader),
               .engine_origin = leader.queue ? Origin::Input : Origin::Unknown,
               .queue_index = leader.queue_index,
               .frame = frame},
              [roots = std::move(roots), memory] {
                return std::make_shared<const Contents>(Contents{
                    .roots = roots,
                    .memory = memory ? std::make_shared<const LayeredMemory>(std::vector{memory}) : nullptr});
              });
  }

  void note_short_calls(Trace& trace, const std::string& name) const {
    constexpr int kMostNotes = 8;
    int notes = 0;
    for (const auto& [index, parts] : called_parts_) {
      const SectionRun& run = runs_[run_of_section_[index]];
      if (run.is_submitted && run.first == index) continue;
      Dwords called;
      Dwords end;
      for (const auto& [from, to] : parts) {
        called += std::max(to, end) - std::max(from, end);
        end = std::max(to, end);
      }
      const Section& section = sections_[index];
      if (called.count == section.size || ++notes > kMostNotes) continue;
      trace.notes.push_back(fmt::format("{}: the IB at {:#x} has {}, but only {} of them are called", name,
                                        section.va.value_or(Address{}).value(),
                                        counted(section.size, "dword"), called.count));
    }
  }

  Assembly assembly_;
  const std::vector<Section>& sections_;
  SharedDwords all_;
  Dwords size_;  ///< Of sections and data.
  std::shared_ptr<const GivenBlocks> blocks_;
  std::vector<AddressRange> ranges_;
  std::vector<std::optional<std::size_t>> section_of_block_;  ///< Empty for data.
  std::vector<std::vector<CalledIb>> calls_;                  ///< By section.
  std::vector<SectionRun> runs_;
  std::vector<std::size_t> run_of_section_;
  std::map<std::size_t, std::set<std::pair<Dwords, Dwords>>> called_parts_;  ///< By section: from and to.
};

}  // namespace

void add_sections(Trace& trace, Assembly assembly, const OpenOptions& options, const std::string& name) {
  SectionLinker{std::move(assembly)}.add_to(trace, options, name);
}

}  // namespace pm4
