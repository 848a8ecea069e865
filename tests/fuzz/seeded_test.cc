// Each fuzzer on its seeds, and on a series of their mutations that is the same in every run.
#include <gmock/gmock.h>

#include "duet/link/v1/link.pb.h"
#include "tests/fuzz/fuzzer.h"

namespace duet {
namespace {

// The inputs must get as far as each of the `goals` in the tally.
void RunSeeded(Fuzzer& fuzzer, int mutants, const std::vector<std::string>& goals) {
  for (const std::string& seed : fuzzer.seeds()) fuzzer.Run(seed);
  Dice dice(1);
  for (; mutants > 0; --mutants) {
    std::string input = OneOf(dice, fuzzer.seeds());
    do {
      fuzzer.Mutate(input, dice);
    } while (Roll(dice, 2) == 0);
    fuzzer.Run(input);
  }
  for (const std::string& goal : goals) EXPECT_THAT(fuzzer.tally(), testing::Contains(testing::Key(goal)));
}

TEST(Fuzz, Bristol) { RunSeeded(*MakeBristolFuzzer(), 10'000, {"read", "evaluated"}); }
TEST(Fuzz, Language) { RunSeeded(*MakeLanguageFuzzer(), 1'000, {"checked", "run"}); }
TEST(Fuzz, Sql) { RunSeeded(*MakeSqlFuzzer(), 1'500, {"bound", "normalised"}); }
TEST(Fuzz, Blocks) { RunSeeded(*MakeBlockFuzzer(), 3'000, {"sound", "read beside damage", "refused"}); }

// A new control message or order needs a seed.
TEST(Fuzz, Link) {
  std::vector<std::string> goals = {"followed reconcile",
                                    "followed job",
                                    "ranges from the pools",
                                    "submitted jobs started",
                                    "offered jobs started",
                                    "lanes with another key",
                                    "messages after the first key was unpinned"};
  for (const auto& [verb, type] :
       {std::pair("told ", link::v1::Control::descriptor()), std::pair("led ", link::v1::Order::descriptor())}) {
    const auto& cases = *type->oneof_decl(0);
    for (int i = 0; i < cases.field_count(); ++i) goals.push_back(verb + cases.field(i)->name());
  }
  RunSeeded(*MakeLinkFuzzer(), 100, goals);
}

}  // namespace
}  // namespace duet
