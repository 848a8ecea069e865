#include "daemon/jobs/offer_bounds.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <set>
#include <utility>

#include "engine/base/text.h"
#include "engine/ir/leak_bound.h"
#include "engine/values/marks.h"

namespace duet {
namespace {

// The values that are tried for free inputs that steer the program.
constexpr std::array<std::uint8_t, 4> kTrialValues = {0, 1, 2, 127};

// By index, the lengths that the caller chooses, with the most rows that the offer allows.
using CallersLengths = std::map<std::size_t, std::optional<std::uint64_t>>;

CallersLengths CallersLengthsOf(const Offer& offer) {
  const Submission& job = offer.job;
  const Shape own = ShapeOf(job.signature, *job.inputs);
  CallersLengths lengths;
  for (std::size_t i = 0; const InputPort& port : job.signature.inputs) {
    if (job.inputs->at(i++) || port.rows == InputPort::Rows::kOne || port.part == InputPort::Part::kDictionary)
      continue;
    if (own.lengths[port.length]) continue;
    std::optional<std::uint64_t>& most = lengths[port.length];
    const auto named = offer.max_lengths.find(port.length);
    if (named == offer.max_lengths.end() && job.max_rows == kMaxRows) continue;
    most = std::min({most.value_or(job.max_rows), named == offer.max_lengths.end() ? kMaxRows : named->second,
                     port.is_public() ? kMaxPublicValueBytes / StrideOf(port.type.width) : kMaxRows});
  }
  return lengths;
}

void CheckHasBounds(const Offer& offer, const CallersLengths& lengths) {
  const Signature& signature = offer.job.signature;
  std::vector<std::string> missing;
  if (offer.quota.jobs == 0) missing.emplace_back("no quota (--max-jobs, or max_jobs)");
  for (const auto& [index, most] : lengths) {
    if (most) continue;
    missing.push_back(fmt::format("no bound on the length {0} (--max-length {0}=ROWS, or max_lengths)",
                                  signature.is_bristol() ? "n" : signature.lengths[index].name));
  }
  if (missing.empty()) return;
  throw BadInput(
      "the offer has {}, so the peer could ask until it knows the inputs; add what is missing, or make the offer "
      "--unlimited",
      fmt::join(missing, " and "));
}

// Those of the program's outputs, or of the query's views, for which a computation opens a mark.
std::set<std::size_t> MarkedOutputsOf(const Signature& computed) {
  std::set<std::size_t> marked;
  for (const OutputPort& port : computed.outputs) {
    if (!port.mark_of) continue;
    const std::optional<ViewPart>& part = computed.outputs[*port.mark_of].part_of_view;
    marked.insert(part ? part->view : *port.mark_of);
  }
  return marked;
}

// The jobs that a caller could ask of an offer. But for ForIndexes, its lengths must all be bounded.
class TrialJobs {
 public:
  TrialJobs(const Offer& offer, CallersLengths lengths)
      : job_(offer.job), lengths_(std::move(lengths)), may_have_indexes_(HasLargeArrays(offer)) {}

  // A free input that steers the program is given any value, since no index may depend on it.
  std::optional<Computation> ForIndexes(std::uint64_t rows, bool is_verified) {
    Shape shape = ShapeWith(rows);
    shape.is_verified = is_verified;
    shape.indexer = job_.party;
    std::optional<Computation> job = Unroll(shape, std::nullopt);
    return job || !undecided_ ? std::move(job) : Unroll(shape, 1);
  }

  // The job at the bounds, or else the largest below them that the program and the daemon's limits admit.
  Computation Largest() {
    std::uint64_t too_many = MostRows();
    std::optional<Computation> largest = Try(too_many);
    if (largest) return *std::move(largest);
    const Error at_bounds = failure_.value();
    for (std::uint64_t enough = 0; enough + 1 < too_many;) {
      const std::uint64_t rows = (enough + too_many) / 2;
      std::optional<Computation> computation = Try(rows);
      (computation ? enough : too_many) = rows;
      if (computation) largest = std::move(computation);
    }
    if (largest) return *std::move(largest);
    throw BadInput(
        "the size of the peer's outputs is not known, because a job at the offer's bounds fails; change the bounds, "
        "fix the free inputs, or make the offer --unlimited. The job's error is:\n{}",
        at_bounds.what());
  }

  // Outputs can also shrink as the caller's arrays grow. Those of a query can do so at any length, where its joins
  // change their order and a column is then taken from a narrower one that equals it.
  std::uint64_t BitsOfSmaller() {
    const std::uint64_t end = job_.signature.is_query() ? MostRows() : 2;
    std::uint64_t bits = 0;
    for (std::uint64_t rows = 0; rows < end; rows = std::max<std::uint64_t>(2 * rows, 1)) {
      if (const std::optional<Computation> computation = Try(rows)) bits = std::max(bits, BitsOf(*computation));
      if (!may_have_indexes_ || !job_.signature.is_query()) continue;
      if (const auto indexed = ForIndexes(std::min(2 * rows, end), job_.is_verified()))
        bits = std::max(bits, BitsOf(*indexed));
    }
    if (const auto indexed = may_have_indexes_ ? ForIndexes(1, job_.is_verified()) : std::nullopt)
      bits = std::max(bits, BitsOf(*indexed));
    return bits;
  }

  // Whether a job can mark an output depends on its lengths and public inputs, so this counts each mark that any can.
  std::uint64_t BitsOf(const Computation& computation) const {
    const Party caller = Other(job_.party);
    std::uint64_t bits = LeakBoundBits(computation, caller);
    const std::set<std::size_t> counted = MarkedOutputsOf(computation.signature);
    const Type mark = job_.signature.is_query() ? kWideMarkType : kMarkType;
    for (std::size_t i = 0; const OutputPort& port : job_.signature.outputs) {
      if (!counted.contains(i++) && port.may_be_marked && Includes(port.audience, caller)) bits += mark.width;
    }
    return bits;
  }

 private:
  std::uint64_t MostRows() const {
    std::uint64_t rows = 0;
    for (const auto& [index, most] : lengths_) rows = std::max(rows, most.value());
    return rows;
  }

  // The job with no length of the caller's above `rows`. Throws BadInput if a free input sets the size of its outputs.
  std::optional<Computation> Try(std::uint64_t rows) {
    const Shape shape = ShapeWith(rows);
    std::optional<Computation> last = Unroll(shape, std::nullopt);
    if (last || !undecided_) return last;
    const Error steered = failure_.value();
    for (const std::uint8_t value : kTrialValues) {
      std::optional<Computation> next = Unroll(shape, value);
      if (last && next && BitsOf(*last) != BitsOf(*next)) {
        throw BadInput(
            "a free input sets the size of the peer's outputs, so the offer has no bound on them; fix that input, or "
            "make the offer --unlimited. Without it:\n{}",
            steered.what());
      }
      if (next) last = std::move(next);
    }
    return last;
  }

  Shape ShapeWith(std::uint64_t rows) const {
    Shape shape = ShapeOf(job_.signature, *job_.inputs);
    shape.is_verified = job_.is_verified();
    // A circuit takes single values under any bound, and they give as much as one row.
    const std::uint64_t least = job_.signature.is_bristol() ? 1 : 0;
    for (const auto& [index, most] : lengths_)
      shape.lengths[index] = std::max(std::min(rows, most.value_or(rows)), least);
    for (std::size_t i = 0; i < shape.is_array.size(); ++i) {
      if (!job_.inputs->at(i)) shape.is_array[i] = job_.signature.inputs[i].rows != InputPort::Rows::kOne;
    }
    return shape;
  }

  std::optional<Computation> Unroll(const Shape& shape, std::optional<std::uint8_t> free_value) {
    Values inputs(job_.inputs->size());
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      const InputPort& port = job_.signature.inputs[i];
      if (!port.is_public()) continue;
      inputs[i] = job_.inputs->at(i);
      const std::uint64_t rows = shape.is_array[i] ? shape.lengths[port.length].value() : 1;
      if (inputs[i] || !free_value || rows * StrideOf(port.type.width) > kMaxPublicValueBytes) continue;
      Column& column = inputs[i].emplace(port.type, port.format, shape.is_array[i], rows);
      const unsigned value = port.part == InputPort::Part::kPresence
                                 ? std::min<unsigned>(*free_value, 1)
                                 : *free_value % (1U << std::min(port.type.width, 8U));
      for (std::size_t row = 0; row < rows; ++row) column.bytes()[row * column.stride()] = value;
    }
    try {
      return job_.program->Unroll(job_.signature, shape, inputs, Requirements::kIgnored);
    } catch (const BadInput& error) {
      failure_ = error;
      undecided_ = dynamic_cast<const Undecided*>(&error) != nullptr;
      return std::nullopt;
    }
  }

  const Submission& job_;
  const CallersLengths lengths_;
  const bool may_have_indexes_;
  std::optional<Error> failure_;  // Why the last job that did not unroll failed.
  bool undecided_ = false;        // Whether that failure was for want of a free input.
};

// A spelling tells no more than its text's hash does, so it is not counted again, and nor is what a query derives.
std::uint64_t SecretBitsOf(const Submission& job) {
  std::uint64_t bits = 0;
  for (std::size_t i = 0; const std::optional<Column>& value : *job.inputs) {
    const InputPort& port = job.signature.inputs[i++];
    const bool is_new = port.part == InputPort::Part::kValue || port.part == InputPort::Part::kPresence ||
                        port.part == InputPort::Part::kMark;
    if (value && !port.is_public() && is_new) bits += value->width() * value->rows();
  }
  return bits;
}

std::string_view WhichBits(const Offer& offer) {
  if (offer.job.method.security == Security::kMalicious) {
    return offer.job.sketch().allows_extra_keys
               ? "They are the program's true outputs, and answers about the extra keys that the program allows."
               : "They are the program's true outputs.";
  }
  if (offer.job.method.security == Security::kCovert)
    return "That holds unless it cheats and is not caught, which happens at most 18 times in 100.";
  if (HasChosenGarbler(offer.protocol) && !offer.indexes->All()[0].empty())
    return "This side garbles, so the caller cannot change the circuit, but it can falsify any value that the program "
           "works out from its inputs alone, and flip bits of those that it looks up.";
  if (HasChosenGarbler(offer.protocol))
    return "This side garbles, so the caller cannot change the circuit, but it can falsify any value that the program "
           "works out from its inputs alone.";
  if (offer.protocol == kAuto) return "They are the program's true outputs.";  // No semi-honest protocol can run it.
  return "Under this protocol it can change the circuit, and so choose which bits they are.";
}

}  // namespace

void ApplyBounds(Offer& offer, const Network& network, CircuitCache& circuits) {
  const CallersLengths lengths = CallersLengthsOf(offer);
  if (!offer.unlimited) CheckHasBounds(offer, lengths);
  Submission& job = offer.job;
  std::optional<Computation> largest;
  if (std::ranges::all_of(lengths, [](const auto& length) { return length.second.has_value(); })) {
    TrialJobs trials(offer, lengths);
    std::optional<std::uint64_t> bits = ConstantLeakBoundBits(job.sketch(), Other(job.party));
    try {
      largest = trials.Largest();
      if (!bits) bits = std::max(trials.BitsOf(*largest), trials.BitsOfSmaller());
    } catch (const BadInput&) {
      if (!offer.unlimited && !bits) throw;
    }
    if (!offer.unlimited) job.max_peer_bits = bits;
  }
  offer.protocol = ChooseForOffer(job.method, job.party, job.sketch(), std::move(largest), network, circuits);
}

bool HasLargeArrays(const Offer& offer) {
  const auto is_large = [](const std::optional<Column>& input) { return input && input->rows() >= kFewestIndexedRows; };
  return !offer.job.signature.is_bristol() && std::ranges::any_of(*offer.job.inputs, is_large);
}

// A query's plan for one row can differ from that for several.
std::vector<Computation> SmallJobsOf(const Offer& offer, bool is_verified) {
  TrialJobs trials(offer, CallersLengthsOf(offer));
  std::vector<Computation> jobs;
  for (const std::uint64_t rows : {16, 1}) {
    if (std::optional<Computation> job = trials.ForIndexes(rows, is_verified)) jobs.push_back(*std::move(job));
  }
  return jobs;
}

Leak LeakOf(const Offer& offer, bool checked_ot) {
  if (!checked_ot && offer.job.method.security == Security::kSemiHonest)
    return {.description = "All of the offer's inputs, if it too sets checked_ot to false, as this side does."};
  if (!offer.job.max_peer_bits) return {.description = "All of the offer's inputs, since the offer is unlimited."};
  const std::uint64_t per_job = *offer.job.max_peer_bits;
  std::uint64_t in_all = 0;
  if (__builtin_mul_overflow(per_job, offer.quota.jobs, &in_all))
    return {.bits_per_job = per_job, .description = "All of the offer's inputs, since the quota is so large."};
  const std::uint64_t held = SecretBitsOf(offer.job);
  const std::string period = offer.quota.period ? "any " + FormatDuration(*offer.quota.period) : "all";
  return {.bits_per_job = per_job,
          .bits_per_quota = in_all,
          .description = fmt::format("At most {} bit{} in {}, and {} in one job. {} The offer's inputs hold {}{}.",
                                     in_all, in_all == 1 ? "" : "s", period, per_job, WhichBits(offer), held,
                                     held > 0 && in_all >= held ? ", so this bound alone does not hide them" : "")};
}

}  // namespace duet
