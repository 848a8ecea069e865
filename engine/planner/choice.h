// A way for two parties to run a plan, and the table of them.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "engine/channel/channel.h"
#include "engine/correlations/supply.h"
#include "engine/crypto/stream.h"
#include "engine/runtime/plan.h"

namespace duet {

// What the peer is assumed capable of, weakest first.
enum class Security : std::uint8_t { kSemiHonest, kCovert, kMalicious };

std::string_view SecurityName(Security security);
Security ParseSecurity(std::string_view name);

// For one party, and known before anything is sent. Gates and bytes are exact, but for Ferret's; bytes are before TLS.
struct Cost {
  std::uint64_t and_gates = 0;
  std::uint64_t work = 0;  // What progress is counted in: AND gates, and other steps as the gates that take as long.
  // With every correlation from a pool.
  std::uint64_t sent = 0;
  std::uint64_t received = 0;
  std::uint64_t flights = 0;  // Messages that must each arrive before the next leaves.
  std::uint64_t memory = 0;   // At most; without the inputs and the supply's blocks.
  std::vector<Demand> demands;
  KeyDomain domain = KeyDomain::kSemiHonest;  // Of the keys that the job runs under.

  // The bytes sent and received with every correlation made on the spot.
  std::array<std::uint64_t, 2> UnpooledTraffic() const;
  // Likewise. Only a demand's first block counts, since free lanes make the others ahead.
  std::uint64_t UnpooledFlights() const;

  // Both directions together.
  std::uint64_t pooled_bytes() const { return sent + received; }
  std::uint64_t unpooled_bytes() const { return UnpooledTraffic()[0] + UnpooledTraffic()[1]; }
};

// The link between two peers as their configurations describe it. Zero stands for a figure that is not given.
struct Network {
  std::uint32_t round_trip_ms = 0;
  std::uint64_t bits_per_second = 0;  // In each direction.
  std::optional<TripleStrategy> strategy;
  std::uint32_t tau = kLeastTau;
  OtSource ot = OtSource::kAuto;
  OtChecks checks = OtChecks::kOn;
};

// The same on both sides: the worse of the two descriptions' figures, and a default for one that neither gives.
Network AgreeOnNetwork(const Network& ours, const Network& theirs);

class Observer {
 public:
  virtual ~Observer() = default;

  // Called every few milliseconds of work with the work done so far. Throws to stop the job.
  virtual void Progress(std::uint64_t work) = 0;
  // Called likewise during work in the clear. Throws to stop the job.
  virtual void CheckStop() = 0;
  // Called before the first byte from which the peer can learn an output. Throws to stop the job.
  virtual void Releasing() = 0;
  // Whether the job has been stopped by this side's own doing, and not by the peer or the link.
  virtual bool StoppedHere() = 0;
};

struct Context {
  Party party;
  TaskId task;
  Channel& peer;
  Supply& supply;
  Observer& observer;
};

// What a plan is built from.
struct PlanTarget {
  Family family;
  bool rings = false;   // Arithmetic is on additive shares.
  bool fields = false;  // Everything is on a tape, and there are no circuits.
  bool bound = false;   // See plan/binding.h.
};

inline constexpr std::string_view kDefaultGarbling = "half-gates";

class Backend {
 public:
  virtual ~Backend() = default;

  virtual std::string_view name() const = 0;
  virtual Security security() const = 0;
  // A protocol that offers several garbling schemes has a row for each. The others count as having the default.
  virtual std::string_view garbling() const { return kDefaultGarbling; }

  // In words, something of the computation's that it cannot do. Empty if there is nothing.
  virtual std::string WhyUnsupported(const Computation& computation) const;
  // Those that it can gain from, the usual one first.
  virtual std::span<const PlanTarget> targets() const = 0;

  virtual Cost Price(const Plan& plan, Party party) const = 0;
  // Takes this party's inputs and returns the outputs that it learns, with all that it sent flushed.
  virtual Values Run(const Plan& plan, const Values& inputs, const Context& context) const = 0;
};

// The least secure first. `clear` is not among them: it needs both parties' inputs, and no job may fall back to it.
std::span<const Backend* const> Backends();

inline constexpr std::string_view kAuto = "auto";
inline constexpr std::string_view kYaoName = "yao";

// How a caller asks for a job to be run. Defaults are spelled out, so that equal requests compare equal.
struct Method {
  Security security;
  std::string protocol;  // Or "auto".
  std::string garbling;
  std::optional<Party> garbler = std::nullopt;  // Under yao. With none, the party that brings more bits.
};

// Empty names take their defaults. Throws if no protocol meets the request.
Method ResolveMethod(std::string_view security, std::string_view protocol, std::string_view garbling);

// Whether a protocol that the method allows can run the computation.
bool CanRun(const Method& method, const Computation& computation);
// Throws BadInput, naming a protocol that could, if none can.
void CheckMethod(const Method& method, const Computation& computation);

struct Choice {
  const Backend* protocol;
  Plan plan;
  GeneratorOptions options;

  Cost Price(Party party) const;
};

// Of the protocols that the method allows and that can run the job, and of their styles, the one that would end first
// on the agreed network if the pools were empty. A semi-honest job takes a stronger protocol only if it must, and a
// named protocol runs at the security that was asked for. The two sides must choose alike, so their pools, which may
// differ for a moment, play no part.
Choice Choose(const Method& method, const Outline& outline, const Network& agreed, CircuitCache& cache);

}  // namespace duet
