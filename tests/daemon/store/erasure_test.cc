// What is deleted leaves the database's files, though it is sealed: whoever gets the storage key later could open it.
#include <gmock/gmock.h>

#include "daemon/store/job_store.h"
#include "daemon/store/offer_store.h"
#include "daemon/store/program_store.h"
#include "tests/support/nodes.h"

namespace duet {
namespace {

class Erasure : public testing::Test {
 protected:
  Erasure() { ProgramStore(store_).Put("program", "source", kMiB); }

  // Returns the sealed inputs.
  std::string Put(OfferRecord& record, std::size_t rows) {
    record.number = offers_.Put(record, {"terms", {{"x", ColumnOf(8, true, std::vector<std::uint64_t>(rows, 7))}}}, {});
    return store_.lookups()([&](Database& database) {
      Rows row = database.Query("SELECT sealed_inputs FROM offer_contents WHERE offer = ?", record.number);
      return row.Next() ? row.Text(0) : "";
    });
  }

  static OfferRecord Offer(std::size_t id) { return {.peer = "bob", .id = std::to_string(id), .program = "program"}; }

  // Through another process, since closing a file here would release SQLite's locks on it.
  std::string Files() const {
    const std::string command = fmt::format("cat {0} {0}-wal", (folder_.path() / kDatabaseFile).string());
    const std::unique_ptr<FILE, int (*)(FILE*)> pipe(popen(command.c_str(), "r"), pclose);
    return ReadFile(fmt::format("/dev/fd/{}", fileno(pipe.get())), kGiB);
  }

  // Whether any of its start, its middle and its end is there.
  static bool Holds(const std::string& files, const std::string& sealed) {
    constexpr std::size_t kPiece = 16;
    return std::ranges::any_of(std::array{std::size_t{0}, sealed.size() / 2, sealed.size() - kPiece},
                               [&](std::size_t at) { return files.find(sealed.substr(at, kPiece)) != files.npos; });
  }

  TemporaryFolder folder_;
  Store store_{folder_.path()};
  OfferStore offers_{store_};
};

TEST_F(Erasure, OfAnOfferThatIsReplacedOrDeleted) {
  for (const std::size_t rows : {16, 100'000}) {
    OfferRecord record = Offer(rows);
    const std::string first = Put(record, rows);
    EXPECT_TRUE(Holds(Files(), first));
    const std::string second = Put(record, rows / 2);
    EXPECT_FALSE(Holds(Files(), first));
    EXPECT_TRUE(Holds(Files(), second));
    offers_.Delete(record, "local");
    EXPECT_FALSE(Holds(Files(), second));
  }
}

// Small rows share pages, and SQLite leaves old bytes in those as it balances them.
TEST_F(Erasure, KeepsEvenTheSmallestInputsOffSharedPages) {
  OfferRecord record = Offer(0);
  const std::string sealed = Put(record, 1);
  const std::size_t page = Files().find(sealed.substr(0, 16)) / 4096 + 1;
  EXPECT_EQ(store_.lookups()([&](Database& database) {
    return database.Number("SELECT count(*) FROM dbstat WHERE pageno = ? AND pagetype = 'overflow'", page);
  }),
            1);
}

TEST_F(Erasure, WaitsForAReaderWithoutHoldingUpChanges) {
  OfferRecord record = Offer(0);
  const std::string sealed = Put(record, 16);
  Database reader(folder_.path() / kDatabaseFile, Database::Access::kRead);
  reader.RunScript("BEGIN; SELECT * FROM offers");
  offers_.Delete(record, "local");
  EXPECT_TRUE(Holds(Files(), sealed));
  reader.RunScript("COMMIT");
  EXPECT_TRUE(Eventually([&] { return !Holds(Files(), sealed); }));
}

TEST_F(Erasure, OfADeletedResult) {
  JobStore jobs(store_);
  const JobRecord record{.key = {"bob", "a"}, .state = JobState::kSucceeded, .created = Now(), .ended = Now()};
  const JobStore::SealedResult sealed = jobs.Seal(record.key, {.outputs = {{"x", ColumnOf(8, false, {7})}}});
  jobs.Put(record, sealed, [](const std::optional<Error>& /*failure*/) {});
  store_.writer().Apply([](Database& /*database*/) {});
  EXPECT_TRUE(Holds(Files(), std::string(AsText(sealed))));
  jobs.Delete(record);
  EXPECT_FALSE(Holds(Files(), std::string(AsText(sealed))));
}

}  // namespace
}  // namespace duet
