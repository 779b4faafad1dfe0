#include "import/umr/export.hpp"

#include <algorithm>
#include <bit>
#include <iterator>

#include <fmt/format.h>
#include <pm4/error.hpp>

#include "codec/text.hpp"
#include "import/scanner.hpp"
#include "trace/walker.hpp"

namespace pm4 {
namespace {

void append(Export& result, const Ib& ib, std::size_t submission) {
  const std::string what = ib.va && ib.kind() == Root::Kind::Ib
                               ? fmt::format("the IB at {:#x} of submission {}", ib.va->value(), submission)
                               : fmt::format("submission {}", submission);
  if (ib.dwords.size() == 0 && ib.size.count > 0) throw Error{what + " is not in the input"};
  for (std::size_t i = 0; i < ib.dwords.size(); ++i) {
    if (ib.dwords.is_known(i)) continue;
    throw Error{fmt::format(
        "the input leaves out dword {} of {}, and umr's form cannot mark a dword as unknown", i, what)};
  }
  if (ib.dwords.size() < ib.size.count) {
    result.notes.push_back(
        fmt::format("the input has only {} of the {} dwords of {}", ib.dwords.size(), ib.size.count, what));
  }
  result.dwords.insert(result.dwords.end(), ib.dwords.dwords.begin(), ib.dwords.dwords.end());
}

/// The first few addresses of IBs that --ib could name.
class Addresses {
 public:
  void add(const Ib& ib) {
    constexpr std::size_t kMost = 8;
    if (!ib.va || ib.dwords.size() == 0 || ib.kind() != Root::Kind::Ib ||
        std::ranges::count(found_, ib.va->value()) > 0)
      return;
    has_more_ = found_.size() == kMost;
    if (!has_more_) found_.push_back(ib.va->value());
  }
  bool empty() const { return found_.empty(); }
  std::string text() const {
    return fmt::format("{:#x}{}", fmt::join(found_, ", "), has_more_ ? " and more" : "");
  }

 private:
  std::vector<std::uint64_t> found_;
  bool has_more_ = false;
};

std::string_view bytes_of(std::span<const std::uint32_t> dwords) {
  return {reinterpret_cast<const char*>(dwords.data()), dwords.size_bytes()};
}

}  // namespace

Export select_for_export(const Trace& trace, Range submissions, std::optional<Address> ib) {
  Export result;
  Addresses left_out;
  std::size_t foreign = 0;
  for (std::size_t index = submissions.first;
       index < trace.submissions().size() && submissions.contains(index); ++index) {
    for (Walker walker{trace, index}; const Step* step = walker.next();) {
      if (step->kind != Step::Kind::EnterIb) continue;
      const Ib& visit = *step->ib;
      if (ib && visit.va == ib && visit.dwords.size() > 0) {
        append(result, visit, index);
        return result;
      }
      if (ib || visit.link != Ib::Link::Root) {
        left_out.add(visit);
      } else if (speaks_pm4(visit.engine)) {
        append(result, visit, index);
      } else {
        ++foreign;
      }
    }
  }
  if (ib) {
    throw Error{fmt::format("the input has no IB at {:#x}{}", ib->value(),
                            left_out.empty() ? "" : "; it has " + left_out.text())};
  }
  if (result.dwords.empty()) throw Error{"the input has no PM4 to export"};
  if (foreign > 0)
    result.notes.push_back("left out " + counted(foreign, "IB") + " of engines that do not speak PM4");
  if (!left_out.empty())
    result.notes.push_back("left out the IBs that these packets reach; export each with --ib: " +
                           left_out.text());
  return result;
}

std::string umr_ib_file(std::span<const std::uint32_t> dwords, std::string_view path) {
  if (contains(path, ".ring")) {
    // The read pointer, and the write pointer twice. A ring's size is a power of two, with NOPs where unused.
    constexpr std::size_t kSmallestRing = 256;
    const std::size_t size = std::max(kSmallestRing, std::bit_ceil(dwords.size()));
    const auto end = static_cast<std::uint32_t>(dwords.size() % size);
    std::vector<std::uint32_t> file = {0, end, end};
    const std::size_t pointers = file.size();
    file.resize(pointers + size, Header::kOneDwordNop);
    std::ranges::copy(dwords, std::span{file}.subspan(pointers).begin());
    return std::string{bytes_of(file)};
  }
  if (contains(path, ".bin")) return std::string{bytes_of(dwords)};
  std::string text;
  for (const std::uint32_t dword : dwords) fmt::format_to(std::back_inserter(text), "{:#010x}\n", dword);
  return text;
}

}  // namespace pm4
