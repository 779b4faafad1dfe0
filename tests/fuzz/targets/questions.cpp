#include "tests/fuzz/targets/questions.hpp"

#include <algorithm>
#include <array>

#include "analysis/hang/report.hpp"
#include "report/barriers/barrier_list.hpp"
#include "report/overview/ib_graph.hpp"
#include "report/overview/order.hpp"
#include "report/view/packet_parts.hpp"
#include "report/view/row_text.hpp"
#include "report/view/search.hpp"
#include "tests/fuzz/targets/commands.hpp"
#include "tests/fuzz/targets/expect.hpp"
#include "trace/walker.hpp"

namespace pm4::fuzz {
namespace {

struct Question {
  std::string_view command;
  std::string_view filter;
};

constexpr Question kQuestions[] = {
    {"hang"},
    {"hang --format=jsonl"},
    {"decode"},
    {"decode --brief"},
    {"decode --format=jsonl"},
    {"decode --format=asm"},
    {"check --min-severity=note"},
    {"check --scope=submission --format=jsonl"},
    {"stats"},
    {"stats --format=jsonl"},
    {"state"},
    {"state --each --brief"},
    {"state --at=draw:0 --changed --format=jsonl"},
    {"find --full", "redundant or flush or wait or address=0x10000+0x40000 or call=*Draw* or serves=*"},
    {"find --format=jsonl", "draw or dispatch or writes=0..0xffffffffffff or buffer=0x10000"},
    {"diff"},
    {"diff --ignore-addresses --ignore-padding --format=jsonl"},
    {"commands --full"},
    {"commands"},
    {"commands --format=jsonl"},
    {"barriers"},
    {"barriers --format=jsonl"},
    {"shaders --uses"},
    {"shaders --at=end"},
    {"shaders --at=end --format=jsonl"},
    {"shaders --pipeline=0"},
    {"state --api"},
    {"resources"},
    {"resources", "*"},
    {"resources --format=jsonl", "*"},
    {"export"},
    {"run --read=0x10000+64"},
    {"run --steps --timing=prompt --map=0x10000+0x40000 --format=jsonl"},
};

TraceIndex index_of(const Session& session) {
  TraceIndex index{session};
  while (!index.is_complete()) index.extend();
  return index;
}

void show_listing(const Session& session) {
  const TraceIndex index = index_of(session);
  Output out{[](std::string_view) {}};
  for (std::uint64_t number = 0; number < index.rows(); ++number) {
    const Row row = index.row(number);
    write_row_name(out, row);
    write_row_summary(out, index, row);
    severity_of(index, row);
    if (row.kind != RowKind::Packet) continue;
    expect(index.row_of(row.id) == number, "a packet is found in its own row");
    index.ib_entered_by(row.id);
    parts_of(row.packet, 32);
  }
  const std::array all = {RowSpan{0, index.rows()}};
  for (const RowFormat format : {RowFormat::Text, RowFormat::Assembly, RowFormat::Hex}) {
    write_rows(out, index, all, format);
  }
  find_rows(index, "draw or damaged");
}

void show_overviews(const Session& session) {
  const TraceIndex index = index_of(session);
  if (index.size() == 0) return;
  hardware_queues(index);
  const IbGraph graph{index, 0, index.size()};
  for (const IbNode& node : graph.nodes()) describe(node, index);
  const StreamOrder order = order_of(index);
  for (Slot slot = 0; slot < order.marks.size(); ++slot) order.describe(slot, session);
  graph.find(analyse_hang(std::array{HangInput{"input", &session}}), index);
  for (std::size_t submission = 0; submission < index.size(); ++submission) {
    const BarrierList list{session, submission};
    for (const BarrierEntry& entry : list.entries()) {
      view_of(list.sync(), entry);
      list.summarise(entry);
      list.picture_of(entry);
    }
  }
}

/// The walker has short cuts of its own.
void compare_with_decoder(const Session& session) {
  for (std::size_t submission = 0; submission < session.trace().submissions().size(); ++submission) {
    std::uint64_t packets = 0;
    for (Walker walker{session, submission}; const Step* step = walker.next_packet(); ++packets) {
      const Packet& walked = step->packet;
      const Packet decoded = Decoder{step->ib->dwords, walked.target()}.at(walked.offset());
      expect(walked.dwords().data() == decoded.dwords().data() && walked.size() == decoded.size() &&
                 walked.damage() == decoded.damage() && walked.name() == decoded.name(),
             "the walker frames a packet as the decoder does");
      expect(step->id.index == packets, "packets are counted in order");
    }
    for (Walker walker{session, submission}; walker.next_packet() != nullptr;)
      packets -= 1 + walker.skip_padding();
    expect(packets == 0, "skipping padding loses no packet");
  }
}

constexpr std::array kViews = {show_listing, show_overviews, compare_with_decoder};

}  // namespace

std::size_t question_count() { return std::size(kQuestions) + kViews.size(); }

bool is_small(const Session& session) {
  constexpr Dwords kMostWork{1 << 16};
  constexpr Dwords kVisit{16};
  Dwords work;
  for (std::size_t submission = 0; submission < session.trace().submissions().size(); ++submission) {
    accepts([&] {
      Walker walker{session, submission};
      for (const Step* step = nullptr; work < kMostWork && (step = walker.next()) != nullptr;) {
        work += step->kind == Step::Kind::Packet ? Dwords{step->packet.size()} : kVisit;
      }
    });
  }
  return work < kMostWork;
}

void ask(std::size_t question, const Session& session, std::span<const std::string> paths,
         std::string_view format) {
  if (question >= std::size(kQuestions)) {
    accepts([&] { kViews.at(question - std::size(kQuestions))(session); });
    return;
  }
  const auto [command, filter] = kQuestions[question];
  std::string line{command};
  if (!format.empty())
    line.insert(std::min(line.find(' '), line.size()), " --input-format=" + std::string{format});
  std::vector arguments{paths.front()};
  if (!filter.empty()) arguments.emplace_back(filter);
  if (line.starts_with("diff") || line.starts_with("hang")) arguments.push_back(paths.back());
  run_command(line, arguments);
}

}  // namespace pm4::fuzz
