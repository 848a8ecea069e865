// Builds the indexes of the offers to one peer, or reads them from the disk. Thread-safe.
#pragma once

#include <atomic>
#include <functional>
#include <optional>
#include <string>

#include "daemon/indexing/index_files.h"
#include "daemon/jobs/offers.h"
#include "daemon/threads/executor.h"

namespace duet {

class OfferIndexer {
 public:
  struct Environment {
    std::string peer;
    const Store& store;
    Offers& offers;
    TableChecker& tables;
    ServedIndexes& served;
    std::function<void()> on_ready;  // The indexes that For lacked may be there now.
  };
  explicit OfferIndexer(Environment environment);
  ~OfferIndexer() { Stop(); }

  void SetLimits(std::uint64_t bytes, std::uint64_t free_disk);
  // Begins on the stored offers, and deletes the files of those that are gone.
  void Start();
  // `on_ready` is not called afterwards.
  void Stop();

  // For an offer that is being made: builds its indexes under new keys, and lets the peer fetch them.
  void Prepare(const StandingOffer& standing);
  // Deletes the files of a program's offers that have been replaced or deleted, or could not be made.
  void ForgetEarlier(const std::string& program);

  // Those that a job under that method may use. Nothing while they are being built, which this begins.
  std::optional<OwnIndexes> For(const SharedOffer& standing, const Method& method, OtChecks own_checks);

 private:
  enum class Source : std::uint8_t { kNew, kDiskOrNew };

  void Make(const StandingOffer& standing, bool is_checked, Source source);
  std::vector<IndexedTable> TablesOf(const StandingOffer& standing, bool is_checked) const;
  std::shared_ptr<const OwnIndex> Load(const StandingOffer& standing, const IndexedTable& table,
                                       const std::string& inputs_hash) const;
  std::shared_ptr<const OwnIndex> Build(const StandingOffer& standing, const IndexedTable& table);
  void Save(const StandingOffer& standing, const OwnIndex& index, const std::string& inputs_hash) const;

  const Environment env_;
  const IndexFiles files_;
  std::atomic<std::uint64_t> most_bytes_ = 0;
  std::atomic<std::uint64_t> free_disk_ = 0;
  std::atomic<bool> stopping_ = false;
  Executor builder_;
};

}  // namespace duet
