#include <future>

#include "daemon/store/circuit_files.h"
#include "daemon/store/job_store.h"
#include "daemon/store/program_store.h"
#include "tests/support/errors.h"
#include "tests/support/nodes.h"

namespace duet {
namespace {

class StateFolder : public testing::Test {
 protected:
  StateFolder() { Reopen(); }

  void Close() {
    jobs_.reset();
    store_.reset();
  }
  void Reopen() {
    Close();
    store_ = std::make_unique<Store>(folder_.path());
    jobs_ = std::make_unique<JobStore>(*store_);
  }

  void Put(const std::string& id, JobState state, bool started, const Outputs& outputs = {}) {
    JobRecord record{.key = {"bob", id}, .state = state, .created = Now(), .peer_may_have_output = started};
    if (started) record.started = Now();
    if (HasEnded(state)) record.ended = Now();
    jobs_->Put(record, outputs.empty() ? JobStore::SealedResult() : jobs_->Seal(record.key, {.outputs = outputs}),
               [](const std::optional<Error>& failure) { EXPECT_FALSE(failure.has_value()); });
    Change("SELECT 1");
  }
  void Change(const std::string& sql) {
    store_->writer().Apply([&](Database& database) { database.RunScript(sql); });
  }

  std::map<Path, std::string> Files() const {
    std::map<Path, std::string> files;
    for (const auto& file : std::filesystem::recursive_directory_iterator(folder_.path())) {
      if (file.is_regular_file()) files[file.path()] = ReadFile(file, kGiB);
    }
    return files;
  }

  TemporaryFolder folder_;
  std::unique_ptr<Store> store_;
  std::unique_ptr<JobStore> jobs_;
  Outputs outputs_ = {{"out0", ColumnOf(64, false, {0x72656b72616d2d61})}, {"out1", ColumnOf(3, true, {1, 7})}};
};

TEST_F(StateFolder, KeepsResultsEncryptedAndBoundToTheirJob) {
  Put("a", JobState::kSucceeded, true, outputs_);
  Put("b", JobState::kSucceeded, true, outputs_);
  Reopen();
  EXPECT_TRUE(jobs_->ReadResult({"bob", "a"}, kMiB).value().outputs == outputs_);
  EXPECT_FALSE(jobs_->ReadResult({"bob", "a"}, 10).has_value());
  Change("UPDATE results SET sealed = (SELECT sealed FROM results WHERE job = 1)");
  EXPECT_THAT(ErrorOf([&] { jobs_->ReadResult({"bob", "b"}, kMiB); }), IsError("SYSTEM", "cannot be decrypted"));
  Close();
  for (const auto& [name, bytes] : Files()) EXPECT_EQ(bytes.find("a-marker"), std::string::npos) << name;
}

TEST_F(StateFolder, FailsWhatARestartInterrupted) {
  Put("waiting", JobState::kWaiting, false);
  Put("running", JobState::kRunning, true);
  Reopen();
  for (const std::string id : {"waiting", "running"}) {
    const JobRecord record = *jobs_->Find({"bob", id});
    EXPECT_EQ(record.state, JobState::kFailed);
    EXPECT_EQ(record.error->code(), Code::kRestarted);
    EXPECT_EQ(record.peer_may_have_output, id == "running");
  }
}

TEST_F(StateFolder, ALowerRetentionAppliesOnlyToLaterJobs) {
  const auto kept_after = [&](std::chrono::days wait, std::chrono::days retention) {
    jobs_->DeleteExpired(Now() + wait, retention);
    return jobs_->List({}, 0, 10).records.size();
  };
  using std::chrono::days;
  EXPECT_EQ(kept_after(days(0), days(365)), 0U);
  Put("before", JobState::kSucceeded, true, outputs_);
  Reopen();
  EXPECT_EQ(kept_after(days(0), days(30)), 1U);
  std::this_thread::sleep_for(2ms);
  Put("after", JobState::kSucceeded, true, outputs_);
  EXPECT_EQ(kept_after(days(29), days(30)), 2U);
  EXPECT_EQ(kept_after(days(364), days(30)), 1U);
  EXPECT_TRUE(jobs_->Find({"bob", "before"}).has_value());
  EXPECT_EQ(kept_after(days(366), days(30)), 0U);
}

TEST_F(StateFolder, AnIdThatStartedStaysSpentAfterItsRecordGoes) {
  Put("deleted", JobState::kSucceeded, true, outputs_);
  Put("expired", JobState::kFailed, true);
  Put("unstarted", JobState::kFailed, false);
  Put("running", JobState::kRunning, true);
  jobs_->Delete(*jobs_->Find({"bob", "deleted"}));
  jobs_->DeleteExpired(Now() + 2s, 1s);
  EXPECT_EQ(jobs_->List({}, 0, 10).records.size(), 1U);
  EXPECT_EQ(store_->lookups()([](Database& database) { return database.Number("SELECT count(*) FROM results"); }), 0);
  EXPECT_EQ(jobs_->SpentState({"bob", "deleted"}), JobState::kSucceeded);
  EXPECT_EQ(jobs_->SpentState({"bob", "expired"}), JobState::kFailed);
  EXPECT_EQ(jobs_->SpentState({"bob", "unstarted"}), std::nullopt);
  EXPECT_EQ(jobs_->SpentState({"carol", "deleted"}), std::nullopt);
}

TEST_F(StateFolder, AJobThatRanToItsEndStaysASuccessToThePeerAfterACrash) {
  jobs_->Put({.key = {"bob", "a"}, .state = JobState::kRunning, .created = Now(), .started = Now(), .ran_to_end = true},
             {}, [](const std::optional<Error>& /*failure*/) {});
  Put("b", JobState::kRunning, true);
  Reopen();
  EXPECT_EQ(jobs_->Find({"bob", "a"}).value().state, JobState::kFailed);
  EXPECT_EQ(jobs_->SpentState({"bob", "a"}), JobState::kSucceeded);
  EXPECT_EQ(jobs_->SpentState({"bob", "b"}), JobState::kFailed);
}

TEST_F(StateFolder, SyncsTheRecordOfAJobThatStarted) {
  for (const bool started : {true, false, true}) {
    // Both changes wait behind the first, and so share a commit.
    std::promise<void> gate;
    std::promise<void> entered;
    std::promise<std::int64_t> level;
    const auto ignore = [](const std::optional<Error>& /*failure*/) {};
    store_->writer().Post(
        [&](Database& /*database*/) {
          entered.set_value();
          gate.get_future().wait();
        },
        Durability::kWritten, ignore);
    entered.get_future().wait();
    jobs_->Put(
        {.key = {"bob", "a"}, .state = JobState::kFailed, .started = started ? std::optional(Now()) : std::nullopt}, {},
        ignore);
    store_->writer().Post([&](Database& database) { level.set_value(database.Number("PRAGMA synchronous")); },
                          Durability::kWritten, ignore);
    gate.set_value();
    EXPECT_EQ(level.get_future().get(), started ? 2 : 1);  // FULL or NORMAL.
    Change("SELECT 1");
  }
}

TEST_F(StateFolder, AFailingChangeDoesNotTakeOthersWithIt) {
  std::atomic<int> failures = 0;
  for (int i = 0; i < 50; ++i) {
    const auto change = [i](Database& database) {
      database.Run("INSERT INTO spent_ids VALUES ('bob', ?, 'FAILED')", std::to_string(i));
      if (i % 10 == 0) throw SystemError("the disk is full");
    };
    store_->writer().Post(change, Durability::kSynced,
                          [&](const std::optional<Error>& failure) { failures += failure ? 1 : 0; });
  }
  Change("SELECT 1");
  EXPECT_EQ(failures, 5);
  for (int i = 0; i < 50; ++i) EXPECT_EQ(jobs_->SpentState({"bob", std::to_string(i)}).has_value(), i % 10 != 0);
}

TEST_F(StateFolder, RefusesEveryOtherFormatUntouched) {
  Close();
  for (const auto& [format, cause] : std::map<int, std::string>{{0, "format 0, which no release wrote"},
                                                                {1, "format 1, which no release wrote"},
                                                                {3, "format 3, which no release wrote"},
                                                                {99, "format 99, from a newer release"}}) {
    Database(folder_.path() / kDatabaseFile, Database::Access::kWrite)
        .RunScript(fmt::format("PRAGMA user_version = {}", format));
    const std::map<Path, std::string> before = Files();
    EXPECT_THAT(ErrorOf([&] { Reopen(); }), IsError("SYSTEM", cause));
    for (const auto& [name, bytes] : before) EXPECT_TRUE(Files().at(name) == bytes) << name;
  }
}

TEST_F(StateFolder, RefusesAResultOfAnotherFormat) {
  SecretBytes bytes = EncodeOutputs(outputs_);
  bytes[0] = 1;
  EXPECT_THAT(ErrorOf([&] { DecodeOutputs(bytes); }), IsError("SYSTEM", "format 1, which no release wrote"));
  bytes[0] = 5;
  EXPECT_THAT(ErrorOf([&] { DecodeResult(bytes); }), IsError("SYSTEM", "format 5, from a newer release"));
}

TEST_F(StateFolder, RefusesAMissingWrongOrNewerKey) {
  Close();
  const Path key = folder_.path() / "storage.key";
  WriteFileAtomically(key, "duet storage key 2\n" + std::string(32, 'k'), kPrivateFile);
  EXPECT_THAT(ErrorOf([&] { Reopen(); }), IsError("SYSTEM", "newer release"));
  WriteFileAtomically(key, "duet storage key 1\n" + std::string(32, 'k'), kPrivateFile);
  EXPECT_THAT(ErrorOf([&] { Reopen(); }), IsError("SYSTEM", "is not the storage key"));
  std::filesystem::remove(key);
  EXPECT_THAT(ErrorOf([&] { Reopen(); }), IsError("SYSTEM", "storage.key is missing"));
}

TEST_F(StateFolder, KeepsTheCircuitsLastUsedAndTrustsNoneThatWasChanged) {
  std::vector<std::string> reports;
  CircuitFiles circuits(*store_, [&](const std::string& report) { reports.push_back(report); });
  const std::vector<std::uint8_t> encoded(1000 - Vault::kOverhead, 7);
  const Path folder = folder_.path() / "kernels";
  circuits.SetLimits(4000, 0);
  for (const char* key : {"a", "b", "c", "d"}) {
    circuits.Write(key, encoded);
    std::filesystem::last_write_time(folder / key, std::filesystem::file_time_type::clock::now() - 1s * ('z' - *key));
  }
  EXPECT_EQ(circuits.Read("a"), encoded);
  circuits.Write("e", encoded);
  for (const char* key : {"a", "b", "c", "d", "e"})
    EXPECT_EQ(circuits.Read(key).has_value(), *key != 'b' && *key != 'c') << key;
  EXPECT_THAT(reports, testing::IsEmpty());

  std::filesystem::rename(folder / "a", folder / "e");
  EXPECT_EQ(circuits.Read("e"), std::nullopt);
  EXPECT_THAT(reports, testing::ElementsAre(testing::HasSubstr("compiled again")));
  circuits.SetLimits(4000, std::uint64_t{1} << 60);
  circuits.Write("f", encoded);
  EXPECT_EQ(circuits.Read("f"), std::nullopt);
}

TEST_F(StateFolder, BoundsThePrograms) {
  ProgramStore programs(*store_);
  programs.Put("one", std::string(60, 'x'), 100);
  programs.Put("one", std::string(60, 'x'), 100);
  EXPECT_THAT(ErrorOf([&] { programs.Put("two", std::string(60, 'y'), 100); }),
              IsError("RESOURCE_EXHAUSTED", "program_storage"));
  EXPECT_TRUE(programs.Delete("one"));
  programs.Put("two'); DROP TABLE jobs; --", "y", 100);
  EXPECT_EQ(programs.ReadSource("two'); DROP TABLE jobs; --"), "y");
}

}  // namespace
}  // namespace duet
