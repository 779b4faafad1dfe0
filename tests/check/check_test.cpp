#include <pm4/check.hpp>

#include <random>

#include <gmock/gmock.h>

#include <pm4/error.hpp>

namespace pm4 {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::Field;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using Stream = std::vector<std::uint32_t>;

constexpr Target kTarget{Generation::Gfx10_3, Queue::Compute};

auto Trips(std::string_view rule, std::uint64_t offset) {
  return AllOf(Field(&Finding::rule, rule), Field(&Finding::offset, Dwords{offset}));
}

TEST(Check, FindsNothingInGoodDwords) {
  EXPECT_THAT(check(Stream{0xc0004600, 0x407}, kTarget), IsEmpty());
  EXPECT_THAT(check({}, kTarget), IsEmpty());
}

TEST(Check, PrintsAFindingForGoogleTest) {
  const auto findings = check(Stream{0xffff1000, 0xc0004600, 0x007}, kTarget);
  ASSERT_THAT(findings, ElementsAre(Trips("event-index", 1)));
  EXPECT_THAT(::testing::PrintToString(findings),
              HasSubstr("dword 1: error: CS_PARTIAL_FLUSH needs event_index 4"));
}

TEST(Check, TakesOptions) {
  const Stream dispatch{0xc0031502, 1, 1, 1, 1};
  EXPECT_THAT(check(dispatch, kTarget), IsEmpty());
  EXPECT_THAT(check(dispatch, kTarget, {.scope = CheckScope::Submission}),
              ElementsAre(Trips("state-not-set", 0)));
  EXPECT_THAT(check(dispatch, kTarget, {.scope = CheckScope::Submission, .disabled = {"state-not-set"}}),
              IsEmpty());
  EXPECT_THAT(check(dispatch, kTarget, {.scope = CheckScope::Ib, .min_severity = Severity::Note}),
              ElementsAre(Trips("ib-padding", 0)));
  EXPECT_THROW(check(dispatch, kTarget, {.disabled = {"no-such-rule"}}), Error);
}

TEST(Check, PlacesEveryFindingOfRandomPacketsInsideThem) {
  std::mt19937 random{6};
  for (std::size_t round = 0; round < 10 * kGenerationCount * kQueueCount; ++round) {
    Stream dwords;
    while (dwords.size() < 2000) {
      const std::uint32_t count = random() % 13;
      dwords.push_back(0xc0000000 | count << 16 | random() % 256 << 8);
      for (std::uint32_t i = 0; i <= count; ++i) dwords.push_back(random() >> random() % 32);
    }
    const Target target{static_cast<Generation>(round / kQueueCount % kGenerationCount),
                        static_cast<Queue>(round % kQueueCount)};
    const auto findings =
        check(dwords, target, {.scope = CheckScope::Submission, .min_severity = Severity::Note});
    EXPECT_FALSE(findings.empty());
    for (const Finding& finding : findings) {
      ASSERT_LT(finding.offset.count, dwords.size());
      ASSERT_FALSE(finding.message.empty()) << finding.rule;
    }
  }
}

}  // namespace
}  // namespace pm4
