#include "report/state/matches.hpp"

#include <algorithm>
#include <array>

#include "analysis/state/point.hpp"
#include "analysis/sync/sync.hpp"
#include "codec/format.hpp"
#include "codec/value_text.hpp"
#include "cp/work/locate.hpp"
#include "report/call_text.hpp"
#include "report/resource_text.hpp"
#include "report/trace_json.hpp"
#include "trace/submission_reader.hpp"

namespace pm4 {
namespace {

std::string_view verb_of(spec::Access access) {
  constexpr std::array<std::string_view, 5> kNames = {"names", "reads", "writes", "reads and writes", "runs"};
  return kNames[static_cast<std::size_t>(access)];
}

/// Prints the matches of one submission.
class Results {
 public:
  Results(Output& out, const Session& session, const LoadedSubmission& submission, Causes causes)
      : out_(out),
        session_(session),
        submission_(submission),
        mapping_(session, submission.index, submission.contents, causes) {}

  void write_lines(const Step& step, const Match& match, const std::optional<WorkId>& work) {
    const Packet& packet = step.packet;
    bool has_line = false;
    if (packet.category() == Category::Register || !match.registers.empty()) {
      packet.for_each_register_write([&](const RegisterWrite& write) {
        const auto& chosen = match.registers;
        if (!chosen.empty() && !std::ranges::binary_search(chosen, write.offset)) return;
        write_assignment(begin_line(step) << "  ", packet.target(), write);
        end_line(step, match, work);
        has_line = true;
      });
    }
    if (has_line) return;
    begin_line(step);
    if (packet.damage() == Damage::None) {
      write_gist(out_, packet);
    } else {
      write_damage(out_ << "  " << Style::Error, packet);
    }
    end_line(step, match, work);
  }

  void write_in_full(const Step& step, const std::optional<WorkId>& work) {
    out_ << Style::Heading << "packet:" << to_string(step.id);
    end_line(step, {}, work);
    write_packet(out_, step.packet, {step.offset(), step.va()}, Detail::Full);
  }

  void write_record(const Step& step, const Match& match, const std::optional<WorkId>& work) {
    if (!sync_)
      sync_ = mapping_ ? SyncAnalyser{session_}.analyse(submission_.index, submission_.contents, mapping_)
                       : SubmissionSync{};
    JsonWriter json{out_};
    write_owner_members(begin_packet_record(json, step), mapping_, mapping_.run_at(step.id.index));
    json.key("barriers").array(sync_->served_by(step.id.index));
    if (work) json.member("work", to_string(*work));
    if (!match.addresses.empty()) {
      json.key("touches").begin_array();
      for (const AddressUse& use : match.addresses) {
        json.begin_object().member("through", use.name).member("va", use.va).member("bytes", use.size);
        json.member("access", name_of(use.access)).member("evidence", name_of(use.evidence()));
        write_located_members(json, place_of(use));
        json.end_object();
      }
      json.end_array();
    }
    json.end_record();
  }

 private:
  Located place_of(const AddressUse& use) const {
    const bool is_image = use.name.starts_with("image") || use.name.ends_with("target");
    if (!is_image && !use.name.starts_with("buffer"))
      return locate(session_.resources(), use, submission_.index);
    return session_.resources().find(use.va, submission_.index,
                                     is_image ? Resource::Type::Image : Resource::Type::Buffer);
  }

  Output& begin_line(const Step& step) {
    constexpr std::uint64_t kIdWidth = 10;
    const std::uint64_t start = out_.position();
    (out_ << step.id.submission << ':' << step.id.index << ' ').pad_to(start + kIdWidth) << Style::Dim;
    if (step.va()) {
      out_ << *step.va();
    } else {
      (out_ << "dword " << step.offset().count).pad_to(start + kIdWidth + 12);
    }
    return (out_ << Style::Plain << "  ").styled(style_of(step.packet.category()), step.packet.name());
  }

  void end_line(const Step& step, const Match& match, const std::optional<WorkId>& work) {
    for (const AddressUse& use : match.addresses) {
      // The line shows the register already.
      const bool is_holder = use.source != AddressUse::Source::Field && use.packet == step.id.index &&
                             step.packet.category() == Category::Register;
      const Located place = place_of(use);
      if (is_holder && place) out_ << Style::Good << "  [in " << describe(place) << ']';
      if (is_holder) continue;
      out_ << Style::Good << "  [" << verb_of(use.access) << ' ';
      if (place) out_ << describe(place) << " at ";
      out_ << use.va << " through " << use.name
           << (use.evidence() == Evidence::Inferred ? ", inferred]" : "]");
    }
    if (work) out_ << "  " << Style::Draw << to_string(*work);
    if (const MappedCall* call = mapping_.writer_of(step.id.index)) {
      write_call_name(out_ << "  ", *call, mapping_.run_at(step.id.index).evidence);
    }
    out_ << Style::Plain << '\n';
  }

  Output& out_;
  const Session& session_;
  const LoadedSubmission& submission_;
  CallMapping mapping_;
  std::optional<SubmissionSync> sync_;
};

}  // namespace

std::uint64_t write_matches(Output& out, const Session& session, Filter& filter, Range submissions,
                            MatchStyle style) {
  const bool only_counts = style.form == MatchStyle::Form::Count;
  std::uint64_t found = 0;
  const auto has_enough = [&] { return found == style.limit && found > 0; };
  WorkCounter counter;
  // Draws are numbered through the whole trace, so the submissions before the range are counted too.
  SubmissionReader reader{session, {only_counts ? submissions.first : 0, submissions.last}};
  for (const LoadedSubmission* next = nullptr; !has_enough() && (next = reader.next()) != nullptr;) {
    const bool is_searched = submissions.contains(next->index);
    if (is_searched) filter.begin_submission(next->index, next->contents);
    std::optional<Results> results;
    for (Walker walker{session, next->index, next->contents}; const Step* step = walker.next_packet();) {
      const std::optional<WorkId> work = is_work(*step) ? std::optional{counter.next(*step)} : std::nullopt;
      if (!is_searched || !filter.matches(*step)) {
        walker.skip_padding();
        continue;
      }
      if (!only_counts) {
        if (!results) results.emplace(out, session, *next, style.is_json ? Causes::Linked : Causes::LeftOut);
        if (style.is_json) {
          results->write_record(*step, filter.match(), work);
        } else if (style.form == MatchStyle::Form::Full) {
          results->write_in_full(*step, work);
        } else {
          results->write_lines(*step, filter.match(), work);
        }
      }
      if (++found, has_enough()) break;
    }
  }
  if (only_counts && style.is_json) {
    JsonWriter{out}
        .begin_record("count")
        .member("packets", found)
        .member("evidence", name_of(filter.evidence()))
        .end_record();
  } else if (only_counts) {
    out << found << '\n';
  }
  return found;
}

}  // namespace pm4
