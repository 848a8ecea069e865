// Puts operations on shares in rounds, for every back end that does arithmetic. A round is some local work, and then
// one exchange of messages for all the operations that are ready for theirs.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace duet {

// Each list has its operations in the order in which they were placed, so operands come before their readers.
struct RoundOfWork {
  std::vector<std::uint32_t> local;
  std::vector<std::uint32_t> exchanged;
};

class RoundScheduler {
 public:
  // The caller numbers its operations, below `count`. An operation that it never places is in no round.
  explicit RoundScheduler(std::size_t count) : places_(count) {}

  // Places an operation in the first round, from `earliest` on, in which its operands are ready. The result of an
  // exchanged operation is ready in the next round. Throws InternalError if an operand has not been placed.
  void Place(std::uint32_t operation, bool is_exchanged, std::span<const std::uint32_t> operands,
             std::uint32_t earliest = 0);
  // Puts off an operation to a round in which its readers still find it ready.
  void PutOff(std::uint32_t operation, std::uint32_t round) { places_[operation].round = round; }

  std::uint32_t RoundOf(std::uint32_t operation) const { return places_[operation].round; }
  // The first round in which every result is ready, as they were placed.
  std::uint32_t all_ready() const { return all_ready_; }

  std::vector<RoundOfWork> Rounds() const;

 private:
  struct Placement {
    std::uint32_t round = 0;
    bool is_placed = false;
    bool is_exchanged = false;

    std::uint32_t ready() const { return round + (is_exchanged ? 1 : 0); }
  };

  std::vector<Placement> places_;
  std::vector<std::uint32_t> order_;
  std::uint32_t all_ready_ = 0;
};

}  // namespace duet
