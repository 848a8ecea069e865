#include "daemon/jobs/programs.h"

#include <utility>

#include "engine/base/errors.h"
#include "engine/base/scope_exit.h"
#include "engine/base/text.h"
#include "engine/circuit/bristol.h"

namespace duet {
namespace {

constexpr std::uint64_t kCacheBytes = 512 * kMiB;

NotFound NoSuchProgram(const std::string& digest) {
  return NotFound("no program is stored under the digest '{}' (all 64 digits are needed)", Printable(digest));
}

}  // namespace

Programs::Programs(Store& store, std::uint64_t storage_limit)
    : store_(store), storage_limit_(storage_limit), cache_(kCacheBytes) {}

auto Programs::TakeTurn() {
  Lock lock(mutex_);
  turn_ended_.wait(lock, [&]() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) { return reading_ < 2; });
  ++reading_;
  return ScopeExit([this] {
    const Lock again(mutex_);
    --reading_;
    turn_ended_.notify_one();
  });
}

StoredProgram Programs::AddBristol(std::string bytes) {
  const auto turn = TakeTurn();
  const std::string source = DecodeText(std::move(bytes));
  const auto program = std::make_shared<const Program>(ReadBristol(source));
  if (!store_.Find(program->digest())) store_.Put(program->digest(), source, storage_limit_);
  return Keep({program});
}

StoredProgram Programs::Add(const ProgramSource& source) {
  const auto turn = TakeTurn();
  const StoredProgram stored{std::make_shared<const Program>(source), source.digest()};
  const auto cached = Cached(stored.program->digest());
  if (!cached || cached->source_digest != stored.source_digest)
    store_.Put(stored.program->digest(), source.Encode(), storage_limit_);
  return Keep(stored);
}

StoredProgram Programs::Get(const std::string& digest) {
  if (const auto cached = Cached(digest)) return *cached;
  const auto turn = TakeTurn();
  if (const auto cached = Cached(digest)) return *cached;
  const std::optional<std::string> text = store_.ReadSource(digest);
  if (!text) throw NoSuchProgram(digest);
  const std::optional<ProgramSource> source = ProgramSource::Decode(*text);
  const auto program = Reading("this release refuses the program that an earlier one stored", [&] {
    return source ? std::make_shared<const Program>(*source) : std::make_shared<const Program>(ReadBristol(*text));
  });
  if (program->digest() != digest)
    throw SystemError("the stored program {} is damaged; delete it and store it again", digest);
  return Keep({program, source ? source->digest() : ""});
}

ProgramRecord Programs::Record(const std::string& digest) {
  std::optional<ProgramRecord> record = store_.Find(digest);
  if (!record) throw NoSuchProgram(digest);
  return *std::move(record);
}

void Programs::Delete(const std::string& digest) {
  const bool deleted = store_.Delete(digest);
  const Lock lock(mutex_);
  cache_.Erase(digest);
  if (!deleted) throw NoSuchProgram(digest);
}

std::shared_ptr<const StoredProgram> Programs::Cached(const std::string& digest) {
  const Lock lock(mutex_);
  return cache_.Find(digest);
}

StoredProgram Programs::Keep(StoredProgram stored) {
  const Lock lock(mutex_);
  cache_.Insert(stored.program->digest(), std::make_shared<const StoredProgram>(stored), stored.program->memory());
  return stored;
}

}  // namespace duet
