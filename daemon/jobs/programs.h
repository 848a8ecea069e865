// Programs by digest: stored as source, and read again when first needed. Thread-safe.
#pragma once

#include <atomic>
#include <condition_variable>
#include <string>

#include "daemon/store/program_store.h"
#include "engine/base/cache.h"
#include "engine/base/mutex.h"
#include "engine/frontend/program.h"

namespace duet {

struct StoredProgram {
  SharedProgram program;
  std::string source_digest;  // Empty for a Bristol circuit.
};

class Programs {
 public:
  Programs(Store& store, std::uint64_t storage_limit);

  // AddBristol and Add check a source and store it. Add replaces another source of the same digest, so that errors cite
  // the lines that were last sent.
  StoredProgram AddBristol(std::string bytes);
  StoredProgram Add(const ProgramSource& source);
  // Get, Record and Delete throw NotFound. Get throws BadInput if the checker now refuses the program.
  StoredProgram Get(const std::string& digest);
  ProgramRecord Record(const std::string& digest);
  void Delete(const std::string& digest);

  std::vector<ProgramRecord> List(const std::string& first, std::size_t count) { return store_.List(first, count); }
  void set_storage_limit(std::uint64_t bytes) { storage_limit_ = bytes; }

 private:
  // Reading takes a few times a circuit's size in memory, so only two threads do it at once.
  auto TakeTurn();
  std::shared_ptr<const StoredProgram> Cached(const std::string& digest);
  StoredProgram Keep(StoredProgram stored);

  ProgramStore store_;
  std::atomic<std::uint64_t> storage_limit_;
  Mutex mutex_;
  std::condition_variable turn_ended_;
  int reading_ ABSL_GUARDED_BY(mutex_) = 0;
  Cache<StoredProgram> cache_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace duet
