// The checker does not know a job's lengths and public inputs, so it must not refuse a program that some job can run.
#include "tests/support/errors.h"
#include "tests/support/programs.h"

namespace duet {
namespace {

std::string ProgramAround(const std::string& body) {
  return "input a.x: u8; input b.y: u8[n]; input public.k: u8\n" + body + "\noutput last = a.x to a";
}

// The checker takes a length to be 1, a counter to be at its start, and an index to be 0. Each of these statements is
// wrong with those numbers, and right in the job.
TEST(Checker, RestsNoErrorOnANumberThatAJobMayChange) {
  for (const std::string body : {
           "let z = a.x + (n - 2)",
           "let z = a.x + (len(b.y) - 2)",
           "let z = 6 / (n - 1)",
           "let z = 1 << (n - 2)",
           "let z = a.x << (n - 2)",
           "let z = fill(n - 2, a.x)",
           "let z = popcount(n - 2)",
           "let z = bit(a.x, 9 - n)",
           "let z = b.y[2] + b.y[1:3]",
           "let z = a.x + [300, 7][public.k]",
           "let z = a.x + select(n > 1, 7, 300)",
           "for i in 0..n { if i > 0 { let z = a.x + 6 / i + (i - 1) } }",
           "require n > 1, \"too few\"",
       }) {
    EXPECT_EQ(Evaluated(ProgramAround(body), {{"x", "5"}, {"y", "[1,2,3]"}, {"k", "1"}}), "5") << body;
  }
}

TEST(Checker, LeavesToTheJobAValueThatMayBePublic) {
  for (const std::string value : {"select(public.k == 1, public.k, a.x)", "[a.x, public.k][public.k]"}) {
    const std::string text = ProgramAround("if " + value + " > 0 { }");
    EXPECT_EQ(Evaluated(text, {{"x", "5"}, {"y", "[1]"}, {"k", "1"}}), "5") << value;
    const auto run_with_secret = [&] { Evaluated(text, {{"x", "5"}, {"y", "[1]"}, {"k", "0"}}); };
    EXPECT_THAT(ErrorOf(run_with_secret), IsError("BAD_INPUT", "must be public")) << value;
  }
}

TEST(Checker, RefusesWhatNoJobCanRunEvenWhereNoJobGoes) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"if argmax(b.y) > 0 { }", "must be public"},
      {"if [a.x, b.y[0]][0] > 0 { }", "must be public"},
      {"for i in 5..2 { let z = a.x + 256 }", "does not fit"},
      {"if true { } else { let z = fill(-1, a.x) }", "a length is from 0"},
  };
  for (const auto& [body, message] : cases) {
    const std::string text = ProgramAround(body);
    EXPECT_THAT(ErrorOf([&] { ProgramOf(text); }), IsError("BAD_INPUT", message)) << body;
  }
}

}  // namespace
}  // namespace duet
