// A number of bytes that threads reserve from and give back. Thread-safe.
//
// Caches live in the bytes that are not reserved. What they hold was made under a reservation, so they need to shrink
// only when another reservation grows.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <functional>
#include <list>
#include <utility>

#include "engine/base/errors.h"
#include "engine/base/mutex.h"

namespace duet {

// The work would fit the budget, but not beside what others hold now.
class NoRoomYet : public LimitPassed {
 public:
  using LimitPassed::LimitPassed;
};

class Budget {
 public:
  // Drops what it can of a cache, down to `most` bytes, and returns how many it still holds. It must not reserve.
  using Trim = std::function<std::uint64_t(std::uint64_t most)>;

  // Makes a cache known to the budget for as long as this lives.
  class CacheEntry {
   public:
    CacheEntry(Budget& budget, Trim trim);
    CacheEntry(const CacheEntry&) = delete;
    ~CacheEntry();

   private:
    Budget& budget_;
    std::list<Trim>::iterator place_;
  };

  explicit Budget(std::uint64_t limit) : limit_(limit) {}

  std::uint64_t limit() const { return limit_; }
  void set_limit(std::uint64_t limit) { limit_ = limit; }

 private:
  friend class Reservation;

  struct Request {
    std::uint64_t bytes;
    std::uint64_t spare = 0;  // To be left free, unless nobody else holds any.
    std::uint64_t own = 0;    // What the taker holds already.
    bool can_wait = false;    // Whether what the caches cannot drop is freed without it.
  };
  bool Take(const Request& request);

  std::atomic<std::uint64_t> limit_;
  std::atomic<std::uint64_t> used_ = 0;  // It grows only under the mutex.
  Mutex mutex_;
  std::list<Trim> caches_ ABSL_GUARDED_BY(mutex_);
};

// Starts empty, and gives back what it holds when it is destroyed.
class Reservation {
 public:
  explicit Reservation(Budget& budget) : budget_(budget) {}
  Reservation(Reservation&& other) noexcept : budget_(other.budget_), bytes_(std::exchange(other.bytes_, 0)) {}
  Reservation& operator=(Reservation&&) = delete;
  ~Reservation() { budget_.used_ -= bytes_; }

  // Returns false, taking nothing, if the budget has no room.
  [[nodiscard]] bool Grow(std::uint64_t bytes) { return Add({.bytes = bytes}); }
  // The same, but unless nobody else holds any, it leaves room for smaller work: as much again, or an eighth of the
  // budget if that is less.
  [[nodiscard]] bool GrowLeavingRoom(std::uint64_t bytes) { return Add({.bytes = bytes, .spare = SpareFor(bytes)}); }
  // For work that could be done without: it leaves half of the budget free.
  [[nodiscard]] bool GrowIfPlenty(std::uint64_t bytes) { return Add({.bytes = bytes, .spare = budget_.limit() / 2}); }
  // As GrowLeavingRoom, in the budget of limits.memory. Throws NoRoomYet, or LimitPassed if there never will be room.
  void Require(std::uint64_t bytes, std::string_view what);
  std::uint64_t bytes() const { return bytes_; }
  void ShrinkTo(std::uint64_t bytes) { budget_.used_ -= std::exchange(bytes_, bytes) - bytes; }

 private:
  std::uint64_t SpareFor(std::uint64_t bytes) const { return std::min(bytes, budget_.limit() / 8); }
  bool Add(Budget::Request request);

  Budget& budget_;
  std::uint64_t bytes_ = 0;
};

// Throws LimitPassed, naming `what`, if it takes more than all of limits.memory.
void CheckFits(const Budget& memory, std::uint64_t bytes, std::string_view what);

}  // namespace duet
