// One side's submission, what of it the peer is told, and the plan that two matching submissions make.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "daemon/indexing/served_indexes.h"
#include "daemon/link/handshake.h"
#include "engine/frontend/program.h"
#include "engine/indexes/indexed_computation.h"
#include "engine/planner/choice.h"

namespace duet {

// A message has room for the terms of a program with the most inputs and outputs.
inline constexpr std::size_t kMaxJobMessageBytes = 16 * kKiB;
// The total size of the public inputs whose values travel with the terms.
inline constexpr std::size_t kMaxPublicValueBytes = 8 * kKiB;
inline constexpr std::size_t kMaxContextBytes = 256;
// The most of a refusal's reason that is sent or shown.
inline constexpr std::size_t kLongestRefusal = 300;

class LateTableCheck;

struct Submission {
  std::string id;
  SharedProgram program;
  Signature signature;
  Party party;
  Method method;
  // First wire in the lowest bit, whatever `msb_first` says. An offer's jobs share them, and they lack its free inputs.
  std::shared_ptr<const Values> inputs;
  std::map<std::size_t, Column> chosen;  // An offer's free inputs, as the peer chose them.
  bool msb_first = false;
  std::uint64_t max_rows = kMaxRows;
  Milliseconds timeout = std::chrono::minutes(10);
  std::optional<Milliseconds> deadline;
  std::string client{kLocalClient};
  std::string context;
  std::optional<std::uint64_t> max_peer_bits;  // The most bits of output that the peer may learn.
  std::shared_ptr<LateTableCheck> late_check;  // Null unless the check of its own tables was put off.
  bool needs_offer = false;                    // It fails at once unless an offer answers it.
  OwnIndexes indexes;                          // Of the offer that made it.

  // A query's inputs are prepared for one answer to this, and serve no job with the other.
  bool is_verified() const { return IsVerified(method); }
  const Computation& sketch() const { return program->sketch(is_verified()); }
  // `inputs` together with `chosen`. It is a copy if any were chosen.
  std::shared_ptr<const Values> AllInputs() const;
  // The same, but it may lack the secret ones.
  std::shared_ptr<const Values> PublicInputs() const;
  // The same, for as long as the submission lives.
  InputFinder FindInput() const;
};

// The terms lack the description of the link, which SetNetwork adds. They list the declared inputs, of which a public
// one that is not given has an empty term.
wire::Terms TermsOf(const Submission& submission);
// The indexes of a declared input's companions.
std::vector<std::size_t> CompanionsOf(const Signature& signature, std::size_t input);
// The term of a declared input, which covers its companions. A share's term is the same on both sides only if they hold
// the two halves, whose tag tells whether they have marks.
std::string PublicTerm(const Signature& signature, const Values& inputs, std::size_t input, Party party);
void SetMethod(const Method& method, wire::Terms& terms);
// Tells the peer this side's bounds on it, if the plan can depend on them. `max_lengths` are an offer's.
void SetBounds(const Submission& submission, const std::map<std::size_t, std::uint64_t>& max_lengths,
               wire::Terms& terms);

// Equal for two submissions of one id that ask for the same computation on the same inputs, however long each would
// wait.
Digest HashRequest(const std::string& peer, const Submission& submission, const wire::Terms& terms, Bytes key);

// Whether a job that asks for one method may run under the one that an offer has picked.
bool Accepts(const Method& asked, const Method& picked);

struct Agreed {
  Method method;
  Shape shape;
  Network network;
  AnswerBounds answer_bounds;
  // The indexes that the job may use, and whose they are. There are none if they pass the caller's room.
  std::vector<wire::Index> indexes;
  std::optional<Party> indexer;
  std::uint64_t unkept_index_bytes = 0;
};

// Throws TermsMismatch, naming the first term that differs. `terms` are those of `ours`.
Agreed Agree(const Submission& ours, const wire::Terms& terms, const wire::Terms& theirs);

// Throws Refused if the peer would learn more than `max_peer_bits`.
void CheckPeersBits(const Submission& ours, const Computation& computation);

// Each side gets the same answer, or the same error, but for a job past `max_peer_bits`. It may take seconds.
Choice PlanJob(const Submission& ours, const Agreed& agreed, CircuitCache& circuits);

// What the two sides compare as a job starts.
std::string PlanHash(const Choice& choice);

}  // namespace duet
