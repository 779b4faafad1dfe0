#include "analysis/mapping/call_text.hpp"
#include "analysis/sync/sync.hpp"
#include "cli/call_headings.hpp"
#include "cli/command.hpp"
#include "cli/console.hpp"
#include "cli/disassemble.hpp"
#include "cli/input.hpp"
#include "cli/listing.hpp"
#include "cli/trace_json.hpp"
#include "trace/submission_reader.hpp"

namespace pm4::cli {
namespace {

void write_text(Output& out, const Trace& trace, Range range, Detail detail) {
  Listing listing{out, trace, detail};
  const auto map_calls = [&trace](const LoadedSubmission& loaded) {
    return CallMapping{trace, loaded.index, loaded.contents};
  };
  for (SubmissionReader reader{trace, range, map_calls}; const LoadedSubmission* next = reader.next();) {
    listing.begin_submission(next->index);
    CallHeadings headings{listing, std::any_cast<const CallMapping&>(next->prepared), detail};
    for (Walker walker{trace, next->index, next->contents}; const Step* step = walker.next();) {
      headings.before(*step);
      listing.add(*step);
      listing.add_fillers(walker.skip_fillers());
    }
    headings.finish();
  }
}

void write_submission(JsonWriter& json, const Trace& trace, const LoadedSubmission& loaded) {
  const std::size_t index = loaded.index;
  const auto& sync = std::any_cast<const SubmissionSync&>(loaded.prepared);
  const CallMapping& mapping = sync.mapping;
  write_submission_record(json, trace, index);
  CallCursor calls{mapping};
  for (Walker walker{trace, index, loaded.contents}; const Step* step = walker.next();) {
    if (step->kind == Step::Kind::EnterIb) write_ib_record(json, index, *step->ib);
    if (step->kind != Step::Kind::Packet) continue;
    const std::uint64_t packet = step->id.index;
    if (calls.advance_to(packet)) {
      while (const MappedCall* call = calls.next_before(packet))
        write_command_record(json, mapping, *call, index);
    }
    write_owner_members(begin_packet_record(json, *step), mapping, calls.run());
    json.key("barriers").array(sync.served_by(packet)).end_record();
  }
  while (const MappedCall* call = calls.next()) write_command_record(json, mapping, *call, index);
}

void write_json(Output& out, const Trace& trace, Range range) {
  JsonWriter json{out};
  for (std::size_t device = 0; device < trace.devices.size(); ++device)
    write_device_record(json, trace, device);
  const auto find_barriers = [&trace](const LoadedSubmission& loaded) {
    CallMapping mapping{trace, loaded.index, loaded.contents};
    return mapping ? SyncAnalyser{trace}.analyse(loaded.index, loaded.contents, std::move(mapping))
                   : SubmissionSync{};
  };
  for (SubmissionReader reader{trace, range, find_barriers}; const LoadedSubmission* next = reader.next();) {
    write_submission(json, trace, *next);
  }
}

class Decode final : public Command {
 public:
  void declare(Options& options) override {
    input_.declare(options);
    options.flag("--brief", is_brief_, "Print one line for each packet or register write");
    submissions_.declare(options);
    console_.declare(options, {"asm"});
    options.examples(
        "  pm4 decode cube.pm4cap --brief --submissions 2\n"
        "  pm4 decode ib.bin --gpu navi21 --queue compute\n"
        "  echo c0004600 00000407 | pm4 decode - --gpu gfx9");
  }

  int run() override {
    const Trace trace = input_.open();
    const Range range = submissions_.in(trace);
    console_.write([&](Output& out) {
      if (console_.is_json()) {
        write_json(out, trace, range);
      } else if (console_.format() == "asm") {
        write_assembly(out, trace, range);
      } else {
        write_text(out, trace, range, is_brief_ ? Detail::Brief : Detail::Full);
      }
    });
    return kDone;
  }

 private:
  Input input_;
  SubmissionRange submissions_;
  Console console_;
  bool is_brief_ = false;
};

const Registration<Decode> kDecode{"decode", "Print the packets of a capture, a dump or plain dwords"};

}  // namespace
}  // namespace pm4::cli
