// Moves rows that are XOR-shared through switches that one party, the router, sets, at one OT for each switch whatever
// the rows' width (after Mohassel and Sadeghian 2013, with one correction in place of two messages). The other party is
// the holder. It is secure against a semi-honest peer, and an altered one sees only values under fresh pads.
//
//   router -> holder   for each switch, its setting c under an OT's choice
//   holder -> router   the XOR of its shares of the two rows, under both of the OT's pads
//
// That shares c times the rows' XOR, which each side XORs into its own rows. Nothing that the holder sends depends on
// the router's shares, so millions of switches in any number of layers take one round trip.
#pragma once

#include <cstdint>
#include <vector>

#include "engine/ir/network.h"
#include "engine/runtime/context.h"
#include "engine/runtime/cost.h"
#include "engine/values/clear_rows.h"

namespace duet {

// One side's shares of some rows, each in whole 64-bit words.
class WordRows {
 public:
  // Zeros.
  WordRows(std::uint32_t bits, std::uint64_t rows);
  // From rows of `stride` bytes.
  WordRows(std::uint32_t bits, Bytes rows, std::size_t stride);
  static std::uint64_t BytesFor(std::uint32_t bits, std::uint64_t rows);

  std::uint32_t bits() const { return bits_; }
  std::uint64_t* data() { return words_.data(); }
  SharedRows First(std::uint64_t rows) const;

 private:
  std::uint32_t bits_;
  SecretVector<std::uint64_t> words_;
};

class SwitchNetwork {
 public:
  // Each switch of these layers exchanges its two rows if it is set.
  void AddSwaps(const RowNetwork& network);
  // From row 1 down, each of the first `rows` becomes the row before it if its switch is set.
  void AddCopies(std::uint64_t rows);

  std::uint64_t switches() const { return switches_; }
  void Price(std::uint32_t bits, bool routes, Cost& cost) const;
  std::uint64_t ScratchBytes(std::uint32_t bits) const;

  // `settings` has a bit for each switch, in the order in which they run.
  void RunAsRouter(const Context& context, const std::uint64_t* settings, WordRows& rows) const;
  void RunAsHolder(const Context& context, WordRows& rows) const;

 private:
  struct Stage {
    Layer layer;  // Its `before` counts the switches of all earlier stages.
    bool swaps;
  };

  // Calls `visit(place from 0, lower row, higher row, swaps)` for `count` switches from `first` on.
  void ForEachSwitch(std::uint64_t first, std::uint64_t count, const auto& visit) const;

  std::vector<Stage> stages_;
  std::uint64_t switches_ = 0;
};

// Appends a permuter's swaps, which are in the order of its forward layers, to the settings in the order in which they
// run. Returns the bit after them.
std::uint64_t AppendSettings(const RowNetwork& permuter, const std::uint64_t* swaps, std::uint64_t* settings,
                             std::uint64_t at);

}  // namespace duet
