#include "daemon/jobs/offers.h"

#include <thread>

#include <utility>

#include "daemon/telemetry/log.h"
#include "engine/base/text.h"

namespace duet {
namespace {

constexpr std::string_view kStopped = "the offer stopped when a job ended with CHEATING, and must be made again";
constexpr std::string_view kRefusedInputs = "correct the inputs or the program, and make the offer again";

std::uint64_t InputBytesOf(const StandingOffer& standing) {
  return standing.offer ? BytesOf(*standing.offer->job.inputs) : 0;
}

// Planning an offer's largest job may have to wait for memory.
void ApplyBoundsInTurn(Offer& offer, const Network& network, CircuitCache& circuits) {
  constexpr Milliseconds kPause(250);
  for (const Clock::time_point deadline = Clock::now() + offer.job.timeout;; std::this_thread::sleep_for(kPause)) {
    try {
      return ApplyBounds(offer, network, circuits);
    } catch (const NoRoomYet&) {
      if (Clock::now() > deadline) throw;
    }
  }
}

}  // namespace

Offers::Offers(std::string peer, Store& store, Programs& programs, CircuitCache& circuits, TableChecker& tables)
    : peer_(std::move(peer)), circuits_(circuits), tables_(tables), store_(store) {
  for (const OfferRecord& record : store_.List()) {
    if (record.peer != peer_) continue;
    const auto standing = std::make_shared<StandingOffer>(StandingOffer{record});
    try {
      Load(*standing, store_.ReadContents(record), programs);
    } catch (const std::exception& exception) {
      standing->problem = exception.what();
      LogPeer(Severity::kError, peer_, "offer {} answers nothing until it is made again: {}", record.id,
              exception.what());
    }
    entries_[record.id] = {standing, store_.ReadQuota(record), record.cheated};
  }
}

void Offers::Load(StandingOffer& standing, OfferContents contents, Programs& programs) {
  standing.summary = DecodeSummary(contents.terms);
  SharedProgram program = Reading("make an offer of the corrected program, and delete this one",
                                  [&] { return programs.Get(standing.record.program).program; });
  Offer decoded = DecodeOffer(std::move(contents), std::move(program), standing.record.client);
  standing.terms = TermsOf(decoded.job);
  Offer& offer = standing.offer.emplace(std::move(decoded));
  // An offer that passes these is stored again as it follows its peer, so later starts skip them.
  if (offer.protocol.empty()) {
    Reading(kRefusedInputs, [&] {
      CheckHasNoBlankText(offer);
      tables_.CheckEarly(offer.job);
    });
    ApplyBoundsInTurn(offer, {}, circuits_);
  }
  if (offer.has_outdated_hashes) throw Refused("{}", kOutdatedHashes);
}

std::set<std::string> Offers::StoredPeers(Store& store) {
  std::set<std::string> peers;
  for (const OfferRecord& record : OfferStore(store).List()) peers.insert(record.peer);
  return peers;
}

void Offers::SetPeer(const PeerConfig* config) {
  const Lock storing(storing_mutex_);
  std::vector<SharedOffer> readable;
  {
    const Lock lock(mutex_);
    config_ = config != nullptr ? std::optional(*config) : std::nullopt;
    for (const auto& [id, entry] : entries_) {
      if (entry.standing->offer) readable.push_back(entry.standing);
    }
  }
  for (const SharedOffer& standing : readable) FollowPeer(*standing, config);
}

void Offers::FollowPeer(const StandingOffer& before, const PeerConfig* config) {
  const Offer& old = before.offer.value();
  const bool stands = config != nullptr &&
                      (!old.dormant || std::ranges::any_of(old.peer_fingerprints,
                                                           [&](const std::string& key) { return config->Pins(key); }));
  const auto after = std::make_shared<StandingOffer>(before);
  Offer& offer = after->offer.value();
  offer.dormant = !stands;
  if (stands) offer.peer_fingerprints = config->fingerprints;
  const bool turns = offer.dormant != old.dormant;
  if (!turns && offer.peer_fingerprints == old.peer_fingerprints) return;
  {
    const Lock lock(mutex_);
    entries_.at(before.record.id).standing = after;
  }
  const std::string& id = after->record.id;
  if (turns && stands) LogPeer(Severity::kInfo, peer_, "offer {} stands again, because the peer has returned", id);
  if (turns && !stands)
    LogPeer(Severity::kWarning, peer_, "offer {} is dormant, because the configuration has no such peer", id);
  try {
    store_.PutTerms(after->record, EncodeTerms(offer), !turns ? "" : stands ? "RESUMED" : "DORMANT");
  } catch (const SystemError& error) {
    // A full disk must not stop a reload halfway, and the next start compares the stored terms again.
    LogPeer(Severity::kError, peer_, "the change to offer {} could not be stored: {}", id, error.what());
  }
}

OfferStatus Offers::StatusOf(const Entry& entry) const {
  const std::optional<Offer>& offer = entry.standing->offer;
  OfferStatus status{.standing = entry.standing,
                     .jobs = entry.quota.total,
                     .used_jobs = entry.quota.Used(entry.standing->summary.quota, Now()),
                     .problem = entry.stopped() ? std::string(kStopped) : entry.standing->problem};
  if (!offer) return status;
  status.indexes = offer->indexes->List(entry.standing->record.program);
  if (const std::optional<Error> refusal = offer->job.late_check ? offer->job.late_check->refusal() : std::nullopt)
    status.problem = fmt::format("{}: {}", kRefusedInputs, refusal->what());
  if (!offer->protocol.empty()) status.leak = LeakOf(*offer, !config_ || config_->pools.checked_ot);
  if (!config_) {
    status.problem = fmt::format("the offer is dormant, because the configuration has no peer {}", peer_);
  } else if (offer->dormant) {
    status.problem = fmt::format(
        "the offer is dormant, because {} left the configuration and has returned with {}; make the offer again if "
        "this is the same partner",
        peer_, offer->peer_fingerprints.empty() ? "a key that may be another" : "another key");
  }
  return status;
}

OfferStatus Offers::Put(Offer offer, const ClientConfig& client, std::uint64_t most_input_bytes,
                        const std::function<void(const StandingOffer&)>& prepare) {
  const auto current_config = [this] {
    const Lock lock(mutex_);
    if (!config_) throw Refused("peer {} was removed from the configuration", peer_);
    return *config_;
  };
  CheckOffer(offer);
  ApplyBoundsInTurn(offer, current_config().network, circuits_);
  tables_.CheckEarly(offer.job);
  const std::string party = offer.job.signature.parties.at(IndexOf(offer.job.party));
  const std::string digest = offer.job.program->digest();
  const auto standing = std::make_shared<StandingOffer>(
      StandingOffer{.record = OfferRecord{0, peer_, OfferId(digest, party), digest, client.name, Now()},
                    .summary = {offer.display_name, offer.quota},
                    .terms = TermsOf(offer.job)});
  Offer& kept = standing->offer.emplace(std::move(offer));
  OfferRecord& record = standing->record;
  CheckRoomFor(*standing, client, most_input_bytes);
  prepare(*standing);

  const Lock storing(storing_mutex_);
  kept.peer_fingerprints = current_config().fingerprints;
  const bool replaces = CheckRoomFor(*standing, client, most_input_bytes);
  record.number = store_.Put(record, EncodeOffer(kept),
                             {.event = "offer",
                              .outcome = replaces ? "REPLACED" : "MADE",
                              .client = client.name,
                              .peer = peer_,
                              .offer = record.id,
                              .program = digest,
                              .party = party,
                              .protocol = kept.protocol,
                              .security = std::string(SecurityName(kept.job.method.security)),
                              .detail = DescribeBounds(kept)});
  LogPeer(Severity::kInfo, peer_, "{} {} offer {}", client.name, replaces ? "replaced" : "made", record.id);
  const Lock lock(mutex_);
  Entry& entry = entries_[record.id];
  entry.standing = standing;
  entry.cheated = false;
  return StatusOf(entry);
}

bool Offers::CheckRoomFor(const StandingOffer& standing, const ClientConfig& client,
                          std::uint64_t most_input_bytes) const {
  const Lock lock(mutex_);
  const auto old = entries_.find(standing.record.id);
  const bool replaces = old != entries_.end();
  if (replaces && !client.Sees(peer_, old->second.standing->record.client))
    throw PermissionDenied(
        "another client has made the offer for this program and party; it or an admin can delete that");
  // A client on TCP gets half of the room, as with waiting jobs.
  const auto check = [&](bool own_only, std::string_view whose, std::string_view share)
                         ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
                           const std::uint64_t parts = own_only ? 2 : 1;
                           std::uint64_t count = 1;
                           std::uint64_t bytes = InputBytesOf(standing);
                           for (const auto& [id, entry] : entries_) {
                             if (id == standing.record.id || (own_only && entry.standing->record.client != client.name))
                               continue;
                             ++count;
                             bytes += InputBytesOf(*entry.standing);
                           }
                           if (count > kMaxOffers / parts)
                             throw LimitPassed("there are already {} offers{} to {}", kMaxOffers / parts, whose, peer_);
                           if (bytes > most_input_bytes / parts) {
                             throw LimitPassed("the inputs of the offers{} to {} would pass {} ({}limits.offer_inputs)",
                                               whose, peer_, FormatSize(most_input_bytes / parts), share);
                           }
                         };
  check(false, "", "");
  if (client.name != kLocalClient) check(true, " of this client's", "half of ");
  return replaces;
}

void Offers::Delete(const std::string& id, const ClientConfig& client) {
  const Lock storing(storing_mutex_);
  store_.Delete(Get(id, client).standing->record, client.name);
  LogPeer(Severity::kInfo, peer_, "{} deleted offer {}", client.name, id);
  const Lock lock(mutex_);
  entries_.erase(id);
}

std::vector<OfferStatus> Offers::List(const ClientConfig& client) const {
  const Lock lock(mutex_);
  std::vector<OfferStatus> statuses;
  for (const auto& [id, entry] : entries_) {
    if (client.Sees(peer_, entry.standing->record.client)) statuses.push_back(StatusOf(entry));
  }
  return statuses;
}

OfferStatus Offers::Get(const std::string& id, const ClientConfig& client) const {
  const Lock lock(mutex_);
  const auto found = entries_.find(id);
  if (found == entries_.end() || !client.Sees(peer_, found->second.standing->record.client))
    throw NotFound("there is no offer '{}' to {}", Printable(id), peer_);
  return StatusOf(found->second);
}

bool Offers::empty() const {
  const Lock lock(mutex_);
  return entries_.empty();
}

bool Offers::Has(std::int64_t number) const {
  const Lock lock(mutex_);
  return std::ranges::any_of(entries_,
                             [&](const auto& entry) { return entry.second.standing->record.number == number; });
}

SharedOffer Offers::Match(const wire::Terms& theirs) const {
  const std::string prefix = OfferId(theirs.program_digest(), "");
  const Lock lock(mutex_);
  for (auto entry = entries_.lower_bound(prefix); entry != entries_.end() && entry->first.starts_with(prefix);
       ++entry) {
    const SharedOffer& standing = entry->second.standing;
    if (standing->offer && !standing->offer->dormant && standing->record.program == theirs.program_digest() &&
        standing->terms.party() != theirs.party())
      return standing;
  }
  return nullptr;
}

std::string Offers::WhyNoneMatches(const wire::Terms& theirs) const {
  const Lock lock(mutex_);
  for (const auto& [id, entry] : entries_) {
    const StandingOffer& standing = *entry.standing;
    if (standing.record.program != theirs.program_digest()) continue;
    if (!standing.offer || standing.offer->dormant)
      return "its offer of this program answers nothing until it is made again";
    return "its offer of this program plays the same party as the job; play the other one";
  }
  return fmt::format("it has no offer of the program {}; compare the digests that `duet inspect` prints",
                     Printable(theirs.program_digest(), 16));
}

OfferUse Offers::Use(const StandingOffer& standing) {
  const Lock lock(mutex_);
  const auto found = entries_.find(standing.record.id);
  if (found == entries_.end() || found->second.standing->record.number != standing.record.number)
    throw Refused("the offer was deleted");
  if (found->second.stopped()) throw Refused("{}", kStopped);
  OfferUse use = found->second.quota.Use(standing.offer.value().quota, Now());
  use.offer = standing.record.number;
  return use;
}

void Offers::FollowClock() {
  const Lock lock(mutex_);
  for (auto& [id, entry] : entries_) {
    if (entry.quota.FollowClock(entry.standing->summary.quota, Now()))
      store_.PostClock(entry.standing->record, entry.quota);
  }
}

void Offers::NoteCheating() {
  const Lock lock(mutex_);
  for (auto& [id, entry] : entries_) entry.cheated = true;
}

}  // namespace duet
