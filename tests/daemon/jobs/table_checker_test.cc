#include "daemon/jobs/table_checker.h"

#include <future>

#include "tests/support/errors.h"
#include "tests/support/nodes.h"

namespace duet {
namespace {

class CheckingTables : public testing::Test {
 protected:
  Submission JobWithKeys(const std::string& keys, const std::string& more = "") const {
    const SharedProgram program = ProgramOf(
        "input a.key: u8[n]; input b.key: u8[m]; let found, r = lookup(b.key, a.key, iota(n)); output r to b\n" + more);
    Submission job = HalfOf("job", program, Party::k0, {{"key", keys}});
    job.timeout = 20ms;
    return job;
  }

  Budget memory_{kMiB};
  TableChecker checker_{memory_};
};

TEST_F(CheckingTables, WaitsForMemoryForAsLongAsTheJobsTimeout) {
  Submission job = JobWithKeys("[1,2,1]");
  std::optional<Reservation> others(memory_);
  ASSERT_TRUE(others->Grow(kMiB));
  EXPECT_THAT(ErrorOf([&] { checker_.CheckEarly(job); }), IsError("QUEUE_TIMEOUT", "no memory came free"));
  job.timeout = 60s;
  auto waiting = std::async(std::launch::async, [&] { return ErrorOf([&] { checker_.CheckEarly(job); }); });
  EXPECT_EQ(waiting.wait_for(20ms), std::future_status::timeout);
  others.reset();
  EXPECT_THAT(waiting.get(), IsError("BAD_INPUT", "rows 1 and 3"));
  EXPECT_TRUE(Reservation(memory_).Grow(kMiB));
}

// With no memory, a check that ran again would fail for want of it.
TEST_F(CheckingTables, ALateCheckRunsOnceForAllTheJobsThatShareIt) {
  for (const auto& [keys, passes] : {std::pair("[1,2,3]", true), std::pair("[1,2,1]", false)}) {
    memory_.set_limit(kMiB);
    Submission job = JobWithKeys(keys, "output tenth = b.key[9] to b");
    checker_.CheckEarly(job);
    const Shape shape{.is_array = {true, true}, .lengths = {3, 10}};
    const std::string first = ErrorOf([&] { checker_.CheckLate(job, shape); });
    EXPECT_EQ(first.starts_with("BAD_INPUT"), !passes) << first;
    memory_.set_limit(0);
    EXPECT_EQ(ErrorOf([&] { checker_.CheckLate(Submission(job), shape); }), first);
  }
}

}  // namespace
}  // namespace duet
