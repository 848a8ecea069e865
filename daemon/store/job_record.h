// What is kept about a job. It holds no input.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "daemon/store/quota.h"
#include "engine/base/errors.h"
#include "engine/relational/view_rows.h"
#include "engine/values/column.h"

namespace duet {

enum class JobState : std::uint8_t { kWaiting, kQueued, kRunning, kSucceeded, kFailed, kCancelled };

std::string_view StateName(JobState state);
std::optional<JobState> ParseState(std::string_view name);
constexpr bool HasEnded(JobState state) { return state >= JobState::kSucceeded; }

// Ids are per peer, so that one partner can neither use up nor probe another's.
struct JobKey {
  std::string peer;
  std::string id;
};

struct JobStats {
  std::uint64_t and_gates = 0;
  std::uint64_t bytes_sent = 0;
  std::uint64_t bytes_received = 0;
  std::uint64_t rounds = 0;
  double seconds = 0;
};

struct JobRecord {
  JobKey key;
  JobState state = JobState::kWaiting;
  Digest request_hash{};
  std::string program;
  std::string party;
  std::string protocol;
  std::string security;
  Timestamp created;
  std::optional<Timestamp> started;
  std::optional<Timestamp> ended;
  std::optional<Error> error;
  // While the job runs, this is what a crash would have to report.
  bool peer_may_have_output = false;
  // The job has done all that the peer takes part in. To the peer it has succeeded, whatever becomes of it here.
  bool ran_to_end = false;
  JobStats stats;

  std::string client;  // Who submitted it, or made the offer.
  std::string offer;   // The id of the one that it is an answer from, if any.
  // For the audit record: the lengths like "n=1000, m=5", once they are agreed, and the outputs meant for each side.
  std::string lengths;
  std::string own_outputs;
  std::string peer_outputs;
  std::optional<OfferUse> use;  // Written with the record, and not read back.
};

struct NamedOutput {
  std::string name;
  Column value;

  bool operator==(const NamedOutput&) const = default;
};
using Outputs = std::vector<NamedOutput>;

SecretBytes EncodeOutputs(const Outputs& outputs);
Outputs DecodeOutputs(Bytes bytes);

// What a party learns from a job. A query's has only views, and any other's only outputs.
struct JobResult {
  Outputs outputs;
  Views views;
};

// Views are followed by zeros, up to `least_bytes` or else the least power of two times that, since their real size is
// a secret. Throws LimitPassed if they are too large to store.
SecretBytes EncodeResult(const JobResult& result, std::uint64_t least_bytes = 0);
JobResult DecodeResult(Bytes bytes);

}  // namespace duet
