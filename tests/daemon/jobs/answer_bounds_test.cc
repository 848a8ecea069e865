// What a side's terms tell the peer of its bounds.
#include <gtest/gtest.h>

#include "tests/support/nodes.h"

namespace duet {
namespace {

TEST(AnswerBounds, ThePeerIsToldMaxRowsOnlyIfThePlanCanDependOnIt) {
  const auto told = [](const std::string& outputs, const char* security, std::uint64_t max_rows) {
    Submission owner =
        HalfOf("job", ProgramOf("input a.k: u8[n]; input b.t: u8[m]\n" + outputs), Party::k1, {{"t", "[1]"}});
    owner.method = ResolveMethod(security, "", "");
    owner.max_rows = max_rows;
    const wire::Terms terms = TermsOf(owner);
    return terms.has_most_rows() ? std::to_string(terms.most_rows()) : "no bound";
  };
  const std::string found = "output r = lookup(a.k, b.t) to a";
  EXPECT_EQ(told(found, "", kMaxRows), "no bound");
  EXPECT_EQ(told(found, "", 77), "77");
  EXPECT_EQ(told(found + "; allow extra_keys", "malicious", 77), "77");
  EXPECT_EQ(told(found, "malicious", 77), "0");
  for (const char* outputs : {"output r = count(lookup(a.k, b.t)) to a", "output r = lookup(b.t, a.k) to b",
                              "output r = a.k > max(b.t) to a"})
    EXPECT_EQ(told(outputs, "", 77), "0") << outputs;
}

}  // namespace
}  // namespace duet
