// Instructions as bytes, for the hash of a plan and for the store of compiled circuits.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "engine/arithmetic/tape.h"
#include "engine/crypto/hash.h"

namespace duet {

// Writes fields as bytes or fills them from bytes, so that one walk over a structure describes both directions.
class Coder {
 public:
  Coder() = default;
  // The functions of a coder that reads throw InternalError if the bytes run out.
  explicit Coder(Bytes encoded) : unread_(encoded) {}

  // The values have no padding.
  void Fields(auto&... values) { (Pass(AsMutableBytes(std::span(&values, 1))), ...); }
  // Passes a list's size, and then gives `walk` each item.
  void Each(auto& list, const auto& walk) {
    Size(list);
    for (auto& item : list) walk(item);
  }
  // Passes a whole list, whose items have no padding.
  void All(auto& list) {
    Size(list);
    Pass(AsMutableBytes(list));
  }

  std::vector<std::uint8_t>& written() { return written_; }

 private:
  void Size(auto& list) {
    std::uint64_t size = list.size();
    Fields(size);
    list.resize(size);
  }

  void Pass(MutableBytes field) {
    if (!unread_) {
      written_.insert(written_.end(), field.begin(), field.end());
      return;
    }
    if (field.size() > unread_->size()) throw InternalError("a stored circuit is cut short");
    std::copy_n(std::exchange(*unread_, unread_->subspan(field.size())).begin(), field.size(), field.begin());
  }

  std::optional<Bytes> unread_;
  std::vector<std::uint8_t> written_;
};

void Walk(Coder& coder, Instruction& instruction);

Digest HashOf(const Tape& tape);

}  // namespace duet
