// Operations on tables as oblivious networks and row-by-row work.
#pragma once

#include <cstdint>

#include "engine/ir/computation.h"

namespace duet {

// What becomes of rows whose keys one party has in the clear.
enum class OwnRows : std::uint8_t {
  kTrusted,  // It sorts them itself, and a text is keyed and cut to the bits that 40-bit statistical security needs.
  kPermutedByOts,  // The same, and a party's order moves shared rows by OTs, in an operator that sends messages.
  kVerified,       // It gives the swaps that sort them, and a check of the order becomes the computation's verdict.
  kInCircuit       // They go through a sorting network like any others. There is then no shuffle.
};

// The only operations on tables that are left are those that their owner runs in the interpreter.
Computation ExpandTables(const Computation& computation, OwnRows own_rows);

}  // namespace duet
