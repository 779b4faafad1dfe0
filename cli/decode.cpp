#include "cli/command.hpp"
#include "cli/console.hpp"
#include "cli/input.hpp"
#include "cli/listing.hpp"
#include "cli/trace_json.hpp"

namespace pm4::cli {
namespace {

void write_text(Output& out, const Trace& trace, Range range, Detail detail) {
  Listing listing{out, trace, detail};
  for (std::size_t index = range.first; index < trace.submissions().size() && range.contains(index);
       ++index) {
    listing.begin_submission(index);
    for (Walker walker{trace, index}; const Step* step = walker.next();) listing.add(*step);
  }
}

void write_json(Output& out, const Trace& trace, Range range) {
  JsonWriter json{out};
  for (std::size_t device = 0; device < trace.devices.size(); ++device)
    write_device_record(json, trace, device);
  for (std::size_t index = range.first; index < trace.submissions().size() && range.contains(index);
       ++index) {
    write_submission_record(json, trace, index);
    for (Walker walker{trace, index}; const Step* step = walker.next();) {
      if (step->kind == Step::Kind::EnterIb) write_ib_record(json, index, *step->ib);
      if (step->kind == Step::Kind::Packet) begin_packet_record(json, *step).end_record();
    }
  }
}

class Decode final : public Command {
 public:
  void declare(Options& options) override {
    input_.declare(options);
    options.flag("--brief", is_brief_, "A line a packet or register write");
    submissions_.declare(options);
    console_.declare(options);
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
