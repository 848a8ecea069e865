#include "daemon/indexing/fetched_indexes.h"

#include <algorithm>
#include <utility>

#include "daemon/telemetry/log.h"
#include "engine/base/text.h"

namespace duet {
namespace {

// Jobs' messages queue behind these, so they are few: enough for 200 Mbit/s at 20 ms.
constexpr std::uint64_t kPiecesInFlight = 10;
constexpr std::uint64_t kMostFetchedBacklog = 64 * kMiB;
// For the jobs that the old offer took up, and that are still being planned here.
constexpr std::chrono::seconds kGraceOfReplacedIndex(3);
constexpr std::size_t kMostFetchedIndexes = 1024;

}  // namespace

FetchedIndexes::FetchedIndexes(const Store& store, std::string peer)
    : peer_(std::move(peer)), files_(store, peer_, IndexFiles::Side::kFetched) {
  worker_.Post([this] {
    for (StoredIndex& stored : files_.List()) {
      Entry& entry = entries_[stored.description.digest()];
      entry.stored = std::move(stored);
      entry.has_file = entry.may_renew = true;
    }
    Publish();
  });
}

void FetchedIndexes::SetLimits(std::uint64_t bytes, std::uint64_t free_disk) {
  worker_.Post([=, this] {
    most_bytes_ = bytes;
    free_disk_ = free_disk;
    DropDownTo(bytes);
  });
}

void FetchedIndexes::SetSession(std::shared_ptr<Session> session) {
  worker_.Post([this, session = std::move(session)] {
    session_ = session;
    for (auto& [digest, entry] : entries_) {
      entry.is_told = false;
      entry.pieces_asked = entry.pieces;
      entry.waiting.clear();
    }
    Publish();
  });
}

void FetchedIndexes::Hear(const wire::Control& message) {
  if (!message.has_index_piece() && !message.has_index_news()) return;
  CheckDescriptions(message.index_news().indexes());
  const std::uint64_t bytes = message.ByteSizeLong() + kKiB;
  if (backlog_bytes_ + bytes > kMostFetchedBacklog)
    throw PeerMisbehaved("the peer sends more of indexes than was asked");
  backlog_bytes_ += bytes;
  worker_.Post([this, message, bytes] {
    backlog_bytes_ -= bytes;
    message.has_index_piece() ? Take(message.index_piece()) : Consider(message.index_news());
  });
}

std::shared_ptr<const TableIndex> FetchedIndexes::Use(const wire::Index& description) {
  const Lock lock(mutex_);
  const auto found = ready_.find(description.digest());
  if (found == ready_.end()) return nullptr;
  if (found->second->shape() != IndexShapeIn(description))
    throw PeerMisbehaved("the peer described one index in two ways");
  worker_.Post([this, digest = description.digest()] { NoteUse(digest); });
  return found->second;
}

void FetchedIndexes::Fetch(const std::string& program, const wire::Index& description, Done done) {
  worker_.Post([=, this, done = std::move(done)] { Begin(program, description, done); });
}

std::vector<IndexStatus> FetchedIndexes::List() const {
  const Lock lock(mutex_);
  return statuses_;
}

void FetchedIndexes::Begin(const std::string& program, const wire::Index& description, Done done) {
  const std::uint64_t bytes = IndexShapeIn(description).bytes();
  if (!entries_.contains(description.digest())) {
    if (bytes > most_bytes_) {
      return done(LimitPassed("the index of {}'s offer takes {}, and limits.indexes is {}", peer_, FormatSize(bytes),
                              FormatSize(most_bytes_)));
    }
    DropDownTo(most_bytes_ - bytes);
    Entry& entry = entries_[description.digest()];
    entry.stored = {.name = IdOf(description), .description = description, .program = program};
    entry.has_file = true;
    WriteOrGoWithout(entry, [&] { files_.Create(entry.stored, free_disk_); });
    LogPeer(Severity::kInfo, peer_, "fetching index {}, of {}", entry.stored.name, FormatSize(bytes));
  }
  Entry& entry = entries_.at(description.digest());
  entry.last_used = Clock::now();
  if (entry.is_ready) return done(std::nullopt);
  entry.waiting.push_back(std::move(done));
  if (!entry.index) {
    entry.index =
        std::make_shared<TableIndex>(IndexShapeIn(entry.stored.description), SeedIn(entry.stored.description));
    entry.pieces_asked = entry.pieces = entry.has_file ? files_.Read(entry.stored, *entry.index) : 0;
  }
  Continue(entry);
}

// It drops the entry only if that has all its pieces.
void FetchedIndexes::Continue(Entry& entry) {
  const std::string digest = entry.stored.description.digest();
  const std::uint64_t all = PiecesOf(entry.index->shape());
  if (const std::uint64_t end = std::min(all, entry.pieces + kPiecesInFlight); session_ && entry.pieces_asked < end) {
    wire::Control message;
    message.mutable_index_request()->set_digest(digest);
    message.mutable_index_request()->set_first_piece(entry.pieces_asked);
    message.mutable_index_request()->set_pieces(end - entry.pieces_asked);
    session_->Send(message);
    entry.pieces_asked = end;
  }
  if (entry.pieces == all && !IsWhole(entry.stored.description, *entry.index))
    return Drop(digest, PeerMisbehaved("{} sent an index that is not the one that it named", peer_));
  entry.is_ready = entry.pieces == all;
  Publish();
  if (!entry.is_ready) return;
  entry.is_told = true;
  Tell(digest, true);
  for (const Done& done : std::exchange(entry.waiting, {})) done(std::nullopt);
}

void FetchedIndexes::Take(const wire::IndexPiece& piece) {
  const auto found = entries_.find(piece.digest());
  if (found == entries_.end() || found->second.pieces == found->second.pieces_asked) return;
  Entry& entry = found->second;
  if (piece.content().empty())
    return Drop(piece.digest(), Error(Code::kPeerFailed, "{} no longer has the index of its offer", peer_));
  if (piece.piece() != entry.pieces) return;  // It was asked for before the index was dropped.
  const MutableBytes place = PieceOf(*entry.index, entry.pieces);
  if (piece.content().size() != place.size())
    return Drop(piece.digest(), PeerMisbehaved("{} sent a piece of an index with the wrong size", peer_));
  std::ranges::copy(AsBytes(piece.content()), place.begin());
  WriteOrGoWithout(entry, [&] { files_.Append(entry.stored, *entry.index, entry.pieces); });
  ++entry.pieces;
  Continue(entry);
}

void FetchedIndexes::Consider(const wire::IndexNews& news) {
  bool is_wanted = false;
  std::vector<std::string> of_program;
  for (auto& [digest, entry] : entries_) {
    if (entry.stored.program != news.program_digest()) continue;
    of_program.push_back(digest);
    is_wanted = std::exchange(entry.may_renew, false) || is_wanted;
  }
  if (news.indexes().empty()) {
    for (const std::string& digest : of_program) Drop(digest, Refused("{} has deleted the offer", peer_));
  }
  for (const wire::Index& index : news.indexes()) {
    if (is_wanted && TotalBytes() + IndexShapeIn(index).bytes() <= most_bytes_) {
      Begin(news.program_digest(), index, [](const std::optional<Error>& /*failure*/) {});
    } else {
      Tell(index.digest(), false);
    }
  }
}

void FetchedIndexes::NoteUse(const std::string& digest) {
  const auto found = entries_.find(digest);
  if (found == entries_.end()) return;
  Entry& used = found->second;
  used.last_used = Clock::now();
  used.may_renew = true;
  if (!std::exchange(used.is_told, true)) Tell(digest, true);
  if (std::exchange(used.awaits_tidying, true)) return;
  worker_.At(Clock::now() + kGraceOfReplacedIndex, [this, digest] { DropThoseReplacedBy(digest); });
}

// An index that was built again, as after a restore, has the time and the table of the one that it replaces.
void FetchedIndexes::DropThoseReplacedBy(const std::string& digest) {
  const auto found = entries_.find(digest);
  if (found == entries_.end()) return;
  Entry& used = found->second;
  used.awaits_tidying = false;
  const wire::Index& current = used.stored.description;
  std::vector<std::string> replaced;
  for (const auto& [other, entry] : entries_) {
    const wire::Index& older = entry.stored.description;
    const bool is_twin = older.create_ms() == current.create_ms() && older.table() == current.table();
    if (entry.stored.program == used.stored.program && entry.waiting.empty() && entry.last_used < used.last_used &&
        (older.create_ms() < current.create_ms() || is_twin))
      replaced.push_back(other);
  }
  for (const std::string& other : replaced) Drop(other, Refused("{} has replaced the offer", peer_));
}

void FetchedIndexes::Drop(const std::string& digest, const Error& reason) {
  const Entries::node_type node = entries_.extract(digest);
  const Entry& entry = node.mapped();
  LogPeer(Severity::kInfo, peer_, "dropped index {}: {}", entry.stored.name, reason.what());
  files_.Remove(entry.stored.name);
  Tell(node.key(), false);
  Publish();
  for (const Done& done : entry.waiting) done(reason);
}

void FetchedIndexes::DropDownTo(std::uint64_t bytes) {
  while (TotalBytes() > bytes || entries_.size() >= kMostFetchedIndexes) {
    const auto oldest = std::ranges::min_element(entries_, {}, [](const auto& each) { return each.second.last_used; });
    Drop(oldest->first, LimitPassed("the indexes of {}'s offers do not all fit limits.indexes", peer_));
  }
}

std::uint64_t FetchedIndexes::TotalBytes() const {
  std::uint64_t bytes = 0;
  for (const auto& [digest, entry] : entries_) bytes += IndexShapeIn(entry.stored.description).bytes();
  return bytes;
}

void FetchedIndexes::WriteOrGoWithout(Entry& entry, const std::function<void()>& write) {
  try {
    if (entry.has_file) write();
  } catch (const Error& error) {
    LogPeer(Severity::kWarning, peer_, "index {} is kept only in memory: {}", entry.stored.name, error.what());
    entry.has_file = false;
    files_.Remove(entry.stored.name);
  }
}

void FetchedIndexes::Tell(const std::string& digest, bool is_held) {
  wire::Control message;
  message.mutable_index_holding()->set_digest(digest);
  message.mutable_index_holding()->set_is_held(is_held);
  if (session_) session_->Send(message);
}

void FetchedIndexes::Publish() {
  std::map<std::string, std::shared_ptr<const TableIndex>> ready;
  std::vector<IndexStatus> statuses;
  for (const auto& [digest, entry] : entries_) {
    const IndexState state = entry.is_ready                      ? IndexState::kReady
                             : entry.pieces < entry.pieces_asked ? IndexState::kFetching
                                                                 : IndexState::kStored;
    IndexStatus& status = statuses.emplace_back(StatusOfIndex(entry.stored.description, entry.stored.program, state));
    status.held_bytes =
        std::min(status.bytes, entry.index ? entry.pieces * kIndexPieceBytes : files_.HeldBytes(entry.stored));
    if (entry.is_ready) ready.emplace(digest, entry.index);
  }
  const Lock lock(mutex_);
  ready_.swap(ready);
  statuses_.swap(statuses);
}

}  // namespace duet
