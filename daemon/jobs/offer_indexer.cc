#include "daemon/jobs/offer_indexer.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "daemon/telemetry/log.h"
#include "engine/base/text.h"
#include "engine/indexes/index_choice.h"

namespace duet {
namespace {

// The index of an offer that has other inputs is never read, whichever of the files and the database was restored.
std::string HashOfOfferInputs(const StandingOffer& standing, const Vault& vault) {
  Hasher hasher("duet indexed inputs", vault.hash_key());
  hasher.Add(standing.record.id).Add(StoredTime(standing.record.created));
  for (const std::optional<Column>& input : *standing.offer.value().job.inputs)
    hasher.Add(input ? input->bytes() : Bytes());
  return std::string(AsText(hasher.Finish()));
}

bool MayUseIndexes(const Offer& offer, const Method& method, OtChecks checks) {
  return HasLargeArrays(offer) && MethodWithIndexes(method, offer.job.party, checks) &&
         (IsVerified(method) || LeavesIndexesOpen(offer.job.method));
}

}  // namespace

OfferIndexer::OfferIndexer(Environment environment)
    : env_(std::move(environment)), files_(env_.store, env_.peer, IndexFiles::Side::kOwn) {}

void OfferIndexer::SetLimits(std::uint64_t bytes, std::uint64_t free_disk) {
  most_bytes_ = bytes;
  free_disk_ = free_disk;
}

void OfferIndexer::Start() {
  const std::vector<OfferStatus> all = env_.offers.List(ClientConfig::Local());
  for (const StoredIndex& stored : files_.List()) {
    if (std::ranges::none_of(all, [&](const auto& each) { return each.standing->record.program == stored.program; }))
      files_.Remove(stored.name);
  }
  for (const OfferStatus& status : all) {
    if (!status.standing->offer) continue;
    status.standing->offer->indexes->ForgetUnfinished();
    for (const OwnIndexes& level : status.standing->offer->indexes->All())
      std::ranges::for_each(level, [&](const auto& index) { env_.served.Add(index); });
    if (status.problem.empty()) For(status.standing, status.standing->offer->job.method, OtChecks::kOn);
  }
}

void OfferIndexer::Stop() {
  stopping_ = true;
  builder_.Stop();
}

void OfferIndexer::Prepare(const StandingOffer& standing) {
  const Offer& offer = standing.offer.value();
  std::array<bool, 2> levels{};
  levels.at(offer.job.is_verified() ? 1 : 0) = MayUseIndexes(offer, offer.job.method, OtChecks::kOn);
  bool replaces = false;
  for (const OfferStatus& old : env_.offers.List(ClientConfig::Local())) {
    if (old.standing->record.id != standing.record.id || !old.standing->offer) continue;
    replaces = true;
    // A caller has asked for more security than the offer does.
    levels[1] = levels[1] || (!old.standing->offer->indexes->All()[1].empty() && HasLargeArrays(offer) &&
                              !offer.job.signature.is_query());
  }
  OwnIndexes all;
  for (const bool is_checked : {false, true}) {
    if (!levels.at(is_checked ? 1 : 0) || !offer.indexes->Begin(is_checked)) continue;
    Make(standing, is_checked, Source::kNew);
    std::ranges::copy(offer.indexes->Of(is_checked).value(), std::back_inserter(all));
  }
  all.resize(std::min<std::size_t>(all.size(), kMaxIndexesOfOffer));
  if (replaces) env_.served.SendAhead(standing.record.program, all);
}

void OfferIndexer::ForgetEarlier(const std::string& program) {
  std::set<std::string> kept;
  bool had_indexes = false;
  bool may_have_indexes = false;
  for (const OfferStatus& status : env_.offers.List(ClientConfig::Local())) {
    if (status.standing->record.program != program || !status.standing->offer) continue;
    for (const IndexStatus& index : status.indexes) kept.insert(index.id);
    may_have_indexes = may_have_indexes || HasLargeArrays(*status.standing->offer);
  }
  for (const StoredIndex& stored : files_.List()) {
    if (stored.program != program || kept.contains(stored.name)) continue;
    files_.Remove(stored.name);
    had_indexes = true;
  }
  if (had_indexes && !may_have_indexes) env_.served.TellOfDeletion(program);
}

std::optional<OwnIndexes> OfferIndexer::For(const SharedOffer& standing, const Method& method, OtChecks own_checks) {
  const Offer& offer = standing->offer.value();
  if (most_bytes_ == 0 || !MayUseIndexes(offer, method, own_checks)) return OwnIndexes();
  const bool is_checked = IsVerified(method);
  if (offer.indexes->Begin(is_checked)) {
    builder_.Post([this, standing, is_checked] {
      Make(*standing, is_checked, Source::kDiskOrNew);
      env_.on_ready();
    });
  }
  return offer.indexes->Of(is_checked);
}

void OfferIndexer::Make(const StandingOffer& standing, bool is_checked, Source source) {
  OwnIndexes made;
  std::string problem;
  try {
    const std::vector<IndexedTable> tables = TablesOf(standing, is_checked);
    const std::string inputs_hash = tables.empty() ? "" : HashOfOfferInputs(standing, env_.store.vault());
    for (const IndexedTable& table : tables) {
      std::shared_ptr<const OwnIndex> index = source == Source::kNew ? nullptr : Load(standing, table, inputs_hash);
      if (!index) {
        index = Build(standing, table);
        Save(standing, *index, inputs_hash);
      }
      env_.served.Add(index);
      made.push_back(std::move(index));
    }
  } catch (const std::exception& exception) {
    if (stopping_) return;
    problem = exception.what();
    LogPeer(Severity::kWarning, env_.peer, "offer {} lacks an index: {}", standing.record.id, problem);
  }
  standing.offer.value().indexes->Finish(is_checked, std::move(made), std::move(problem));
}

// Throws if they do not fit beside those of the other offers, or if there are none where its maker would expect one.
std::vector<IndexedTable> OfferIndexer::TablesOf(const StandingOffer& standing, bool is_checked) const {
  const Offer& offer = standing.offer.value();
  const auto is_given = [&](const IndexedTable& table) { return HasInputsOf(table, offer.job.FindInput()); };
  std::vector<IndexedTable> tables;
  std::uint64_t bytes = 0;
  std::string why_not;
  for (const Computation& job : SmallJobsOf(offer, is_checked)) {
    IndexedComputation indexed = WithIndexes(job, is_given);
    why_not = WhyNoIndex(indexed, job);
    for (IndexUse& use : indexed.uses) {
      IndexedTable& table = use.lookup.table;
      if (std::ranges::count(tables, table.name, &IndexedTable::name) > 0 || tables.size() == kMaxIndexesOfOffer)
        continue;
      bytes += table.shape.bytes();
      tables.push_back(std::move(table));
    }
  }
  const auto is_few = [](const auto& bound) { return bound.second <= kMostKeysExpectingIndex; };
  if (tables.empty() && !why_not.empty() && !offer.max_lengths.empty() &&
      std::ranges::all_of(offer.max_lengths, is_few))
    throw Refused("{}", why_not);
  std::uint64_t others = 0;
  for (const OfferStatus& status : env_.offers.List(ClientConfig::Local())) {
    if (status.standing->record.id == standing.record.id) continue;
    for (const IndexStatus& index : status.indexes) others += index.bytes;
  }
  if (bytes > 0 && bytes + others > most_bytes_) {
    throw LimitPassed("it would take {} beside the {} of other offers, and limits.indexes is {}", FormatSize(bytes),
                      FormatSize(others), FormatSize(most_bytes_));
  }
  return tables;
}

std::shared_ptr<const OwnIndex> OfferIndexer::Load(const StandingOffer& standing, const IndexedTable& table,
                                                   const std::string& inputs_hash) const {
  for (StoredIndex& stored : files_.List()) {
    if (stored.program != standing.record.program || stored.inputs_hash != inputs_hash ||
        !Describes(stored.description, table))
      continue;
    TableIndex index(table.shape, SeedIn(stored.description));
    if (files_.Read(stored, index) == PiecesOf(table.shape)) {
      return std::make_shared<const OwnIndex>(
          OwnIndex{.description = stored.description,
                   .built = BuiltIndex{.index = std::move(index), .keys = std::move(stored.keys)}});
    }
    files_.Remove(stored.name);
  }
  return nullptr;
}

std::shared_ptr<const OwnIndex> OfferIndexer::Build(const StandingOffer& standing, const IndexedTable& table) {
  const Submission& job = standing.offer.value().job;
  const Clock::time_point start = Clock::now();
  std::shared_ptr<const OwnIndex> index;
  env_.tables.WithMemory(job, MemoryToBuild(table), "building the index", [&] {
    BuiltIndex built = BuildIndexOf(table, job.FindInput(), [&] {
      if (stopping_) throw Error(Code::kRestarted, "the daemon is stopping");
    });
    wire::Index description = DescribeIndex(table, built.index, standing.record.created);
    index =
        std::make_shared<const OwnIndex>(OwnIndex{.description = std::move(description), .built = std::move(built)});
  });
  LogPeer(Severity::kInfo, env_.peer, "built index {} of offer {}, of {} rows, in {:.2f} s", IdOf(index->description),
          standing.record.id, table.shape.rows, std::chrono::duration<double>(Clock::now() - start).count());
  return index;
}

void OfferIndexer::Save(const StandingOffer& standing, const OwnIndex& index, const std::string& inputs_hash) const {
  StoredIndex stored{.name = IdOf(index.description),
                     .description = index.description,
                     .program = standing.record.program,
                     .keys = index.built.keys,
                     .inputs_hash = inputs_hash};
  try {
    files_.Create(stored, free_disk_);
    for (std::uint64_t piece = 0; piece < PiecesOf(index.built.index.shape()); ++piece)
      files_.Append(stored, index.built.index, piece);
  } catch (const Error& error) {
    LogPeer(Severity::kWarning, env_.peer, "index {} is kept only in memory: {}", IdOf(index.description),
            error.what());
    files_.Remove(stored.name);
  }
}

}  // namespace duet
