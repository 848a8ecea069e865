// A standing offer: one side's half of a job, given in advance, and the bounds within which the peer may complete it.
#pragma once

#include <map>
#include <string>

#include "daemon/jobs/offer_indexes.h"
#include "daemon/jobs/table_checker.h"
#include "daemon/store/offer_store.h"

namespace duet {

inline constexpr std::string_view kOutdatedHashes =
    "the offer holds caseless text as an earlier release hashed it, and must be made again";

struct Offer {
  std::string display_name;
  // The job has no id. Its security is the least that the peer may ask for, and the public inputs that it lacks are
  // free.
  Submission job;
  bool names_garbling = false;                       // Otherwise the peer may name one that the protocol has.
  std::map<std::size_t, std::uint64_t> max_lengths;  // By the index of the length.
  QuotaLimit quota;
  bool unlimited = false;
  std::string protocol;  // Runs jobs at the offer's own security. Empty until ApplyBounds has passed the offer.

  bool has_outdated_hashes = false;  // Its hashes of caseless text would not reliably match a job's.

  std::vector<std::string> peer_fingerprints;  // When it last stood for the peer.
  bool dormant = false;                        // The peer has left the configuration since.

  std::shared_ptr<OfferIndexes> indexes = std::make_shared<OfferIndexes>();

  std::vector<std::string> FreeInputs() const;
};

// What can be read of a stored offer without its program.
struct OfferSummary {
  std::string display_name;
  QuotaLimit quota;
};

// One offer stands for each program and party.
std::string OfferId(std::string_view program_digest, std::string_view party);

// Throws BadInput if the offer's own arrays pass its limits, so that it could answer nothing.
void CheckOffer(const Offer& offer);

// Throws BadInput if a stored offer has a blank text in an input that is not optional, which the first release allowed.
void CheckHasNoBlankText(const Offer& offer);

// The job that answers the peer's, and its terms. `offered` are those of `offer.job`. Throws if the offer does not
// cover the peer's job, with a message that is for the peer and holds no value.
std::pair<Submission, wire::Terms> Complete(const Offer& offer, const wire::Terms& offered, const wire::Terms& theirs);

// Its bounds in words, with no value.
std::string DescribeBounds(const Offer& offer);

std::string EncodeTerms(const Offer& offer);
OfferContents EncodeOffer(const Offer& offer);
// Both throw SystemError.
Offer DecodeOffer(OfferContents contents, SharedProgram program, std::string client);
OfferSummary DecodeSummary(const std::string& terms);

}  // namespace duet
