// Half-gates (Zahur, Rosulek, Evans 2015) with free XOR, on runs of gates over many rows.
//
// The hash is H(x, i) = AES(key ^ i, s(x)) ^ s(x), with s(high, low) = (high ^ low, high) (Guo, Katz, Wang, Weng, Yu
// 2020). The job's n-th AND hashes its left label with i = 2n and its right one with i = 2n + 1. A table is two
// blocks. Every kernel gives the same bytes.
#pragma once

#include <cstddef>
#include <cstdint>

#include "engine/backends/yao/gate_run.h"
#include "engine/crypto/aes.h"

namespace duet {

// A kernel may read or write this many blocks past the tables of its run. What it writes there must not be sent.
inline constexpr std::size_t kTableSlack = 32;

struct HalfGatesKernel {
  // A wire of two blocks counts as two rows, so here row_bits may be one more than its limit.
  void (*xor_gates)(const GateRun& run);
  void (*garble)(const GateRun& run, const TableRun& tables, const Block& offset);
  void (*evaluate)(const GateRun& run, const TableRun& tables);
};

const HalfGatesKernel& HalfGates(AesIsa isa);

namespace neon {
extern const HalfGatesKernel kHalfGatesKernel;
}
namespace aesni {
extern const HalfGatesKernel kHalfGatesKernel;
}
namespace vaes256 {
extern const HalfGatesKernel kHalfGatesKernel;
}
namespace vaes512 {
extern const HalfGatesKernel kHalfGatesKernel;
}

}  // namespace duet
