// A register that holds additive shares between operators, with as many whole bytes for each row as its ring needs.
#pragma once

#include <cstdint>
#include <cstring>
#include <vector>

#include "engine/base/mutex.h"
#include "engine/base/secret.h"
#include "engine/values/column.h"
#include "engine/values/row_run.h"

namespace duet {

// A Word is at least as wide as the ring. Rows are read and written as whole words, so a word's bits above the ring's
// width are those of the rows after it.
class RingRegister {
 public:
  RingRegister() = default;
  // Every share is zero.
  RingRegister(std::uint32_t bits, std::uint64_t rows)
      : stride_(StrideOf(bits)), bytes_(stride_ * rows + sizeof(__uint128_t), 0) {}

  bool is_allocated() const { return !bytes_.empty(); }

  template <typename Word>
  Word At(std::uint64_t row) const {
    Word word = 0;
    std::memcpy(&word, &bytes_[row * stride_], sizeof(Word));
    return word;
  }

  // The run has no stride.
  template <typename Word>
  void Read(const RowRun& run, Word* to) const {
    const std::uint8_t* const first = &bytes_[run.first * stride_];
    const auto step = static_cast<std::ptrdiff_t>(stride_) * run.step;
    for (std::ptrdiff_t i = 0, count = static_cast<std::ptrdiff_t>(run.count); i < count; ++i)
      std::memcpy(to + i, first + i * step, sizeof(Word));
  }

  // Row `first + i` becomes `word_of(i)`, for each i in rising order, and no other row changes.
  template <typename Word>
  void Write(std::uint64_t first, std::uint64_t count, const auto& word_of) {
    const Word after = At<Word>(first + count);
    std::uint8_t* at = &bytes_[first * stride_];
    for (std::uint64_t i = 0, stride = stride_; i < count; ++i, at += stride) {
      const Word word = word_of(i);
      std::memcpy(at, &word, sizeof(Word));
    }
    std::memcpy(at, &after, sizeof(Word));
  }

 private:
  std::size_t stride_ = 0;
  SecretBytes bytes_;
};

// A place for each of a plan's registers, which is empty for one that holds no ring shares. Shards take turns with
// them, since a row's word reaches into the rows after it, and all of them add to the same sums.
struct RingRegisters {
  Mutex mutex;
  std::vector<RingRegister> by_id ABSL_GUARDED_BY(mutex);
};

}  // namespace duet
