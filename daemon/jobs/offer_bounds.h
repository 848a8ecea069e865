// What follows from an offer's bounds: whether they are enough, the protocol that it answers under, and how much a
// caller can learn.
#pragma once

#include <optional>
#include <string>

#include "daemon/jobs/offer.h"

namespace duet {

// Sets the offer's `protocol` and `job.max_peer_bits`. Unless it is unlimited, throws BadInput, naming each bound that
// it lacks. It may take seconds.
void ApplyBounds(Offer& offer, const Network& network, CircuitCache& circuits);

// Whether any of its own arrays has enough rows for an index.
bool HasLargeArrays(const Offer& offer);
// Jobs with few rows of the caller's, as a front end gives them for indexes. They tell which tables to index.
std::vector<Computation> SmallJobsOf(const Offer& offer, bool is_verified);

// What a caller that has altered its daemon can learn of an offer's inputs. A figure is missing if there is no bound.
struct Leak {
  std::optional<std::uint64_t> bits_per_job;
  std::optional<std::uint64_t> bits_per_quota;
  std::string description;
};

// `checked_ot` is this side's setting for the peer.
Leak LeakOf(const Offer& offer, bool checked_ot);

}  // namespace duet
