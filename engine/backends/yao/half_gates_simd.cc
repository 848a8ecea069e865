#include "engine/backends/yao/half_gates.h"
#include "engine/crypto/aes_simd.h"

namespace duet::DUET_ISA {
namespace {

// Vectors of ANDs in flight: as many as leave their keys and states in registers.
constexpr std::size_t kGarbleVectors = kLanes == 4 ? 4 : 2;
constexpr std::size_t kEvaluateVectors = kLanes == 4 ? 4 : 2;
static_assert(2 * kLanes * kGarbleVectors <= kTableSlack && 2 * kLanes * kEvaluateVectors <= kTableSlack);

// A run's ANDs as a sequence, row by row within each gate. With enough rows, a vector is neighbouring rows of one gate;
// with fewer, it is gathered from several gates.
template <bool kWholeVectors>
class Ands {
 public:
  explicit Ands(const GateRun& run) : run_(run), size_(run.count << run.row_bits) {}

  std::size_t size() const { return size_; }

  // Positions past the end read the run's first AND, and write nowhere that matters.
  Vector Read(Slot SlotGate::* operand, std::size_t first) const {
    const auto at = [&](std::size_t lane) { return Address(operand, first + lane < size_ ? first + lane : 0); };
    return kWholeVectors ? Load(at(0)) : Gather(at);
  }

  void Write(std::size_t first, Vector labels) {
    if constexpr (kWholeVectors) {
      if (first < size_) Store(Address(&SlotGate::out, first), labels);
    } else {
      Scatter([&](std::size_t lane) { return first + lane < size_ ? Address(&SlotGate::out, first + lane) : &spare_; },
              labels);
    }
  }

 private:
  Block* Address(Slot SlotGate::* operand, std::size_t n) const {
    const std::size_t row = n & ((std::size_t{1} << run_.row_bits) - 1);
    return run_.labels + (std::size_t{run_.gates[n >> run_.row_bits].*operand} << run_.row_bits) + row;
  }

  GateRun run_;
  std::size_t size_;
  Block spare_{};
};

// The keys of the left and the right hash for each of kVectors vectors, from the job's AND number `first`.
template <std::size_t kVectors>
std::array<Vector, 2 * kVectors> TweakedKeys(Vector key, std::uint64_t first) {
  const Vector tweaks = (Broadcast({first, 0}) + kLaneNumbers) << 1;
  std::array<Vector, 2 * kVectors> keys;
  for (std::size_t v = 0; v < kVectors; ++v) {
    keys[2 * v] = key ^ (tweaks + Broadcast({2 * kLanes * v, 0}));
    keys[2 * v + 1] = keys[2 * v] ^ Broadcast({1, 0});
  }
  return keys;
}

template <bool kWholeVectors>
void GarbleAnds(const GateRun& run, const TableRun& tables, const Block& offset_block) {
  Ands<kWholeVectors> ands(run);
  const Vector key = Broadcast(tables.key);
  const Vector offset = Broadcast(offset_block);
  const Vector sigma_offset = Sigma(offset);
  for (std::size_t n = 0; n < ands.size(); n += kGarbleVectors * kLanes) {
    std::array<Vector, kGarbleVectors> a;
    std::array<Vector, kGarbleVectors> b;
    std::array<Vector, 4 * kGarbleVectors> states;
#pragma GCC unroll 4
    for (std::size_t v = 0; v < kGarbleVectors; ++v) {
      a[v] = ands.Read(&SlotGate::left, n + v * kLanes);
      b[v] = ands.Read(&SlotGate::right, n + v * kLanes);
      states[4 * v] = Sigma(a[v]);
      states[4 * v + 1] = states[4 * v] ^ sigma_offset;
      states[4 * v + 2] = Sigma(b[v]);
      states[4 * v + 3] = states[4 * v + 2] ^ sigma_offset;
    }
    EncryptUnderManyKeys<2 * kGarbleVectors, 2>(TweakedKeys<kGarbleVectors>(key, tables.first + n), states);
#pragma GCC unroll 4
    for (std::size_t v = 0; v < kGarbleVectors; ++v) {
      // Sigma is linear, so H(x) ^ H(x ^ offset) is the two ciphertexts and Sigma(offset).
      const Vector a_hashes = states[4 * v] ^ states[4 * v + 1] ^ sigma_offset;
      const Vector b_hashes = states[4 * v + 2] ^ states[4 * v + 3] ^ sigma_offset;
      const Vector zero_hashes = states[4 * v] ^ states[4 * v + 2] ^ Sigma(a[v] ^ b[v]);
      const Vector garbler_half = a_hashes ^ (LowestBitMask(b[v]) & offset);
      const auto table = Interleave(garbler_half, b_hashes ^ a[v]);
      Store(tables.tables + 2 * (n + v * kLanes), table[0]);
      Store(tables.tables + 2 * (n + v * kLanes) + kLanes, table[1]);
      ands.Write(n + v * kLanes, zero_hashes ^ (LowestBitMask(a[v]) & garbler_half) ^ (LowestBitMask(b[v]) & b_hashes));
    }
  }
}

template <bool kWholeVectors>
void EvaluateAnds(const GateRun& run, const TableRun& tables) {
  Ands<kWholeVectors> ands(run);
  const Vector key = Broadcast(tables.key);
  for (std::size_t n = 0; n < ands.size(); n += kEvaluateVectors * kLanes) {
    std::array<Vector, kEvaluateVectors> unhashed;
    std::array<Vector, 2 * kEvaluateVectors> states;
#pragma GCC unroll 4
    for (std::size_t v = 0; v < kEvaluateVectors; ++v) {
      const Vector a = ands.Read(&SlotGate::left, n + v * kLanes);
      const Vector b = ands.Read(&SlotGate::right, n + v * kLanes);
      const Block* table = tables.tables + 2 * (n + v * kLanes);
      const auto halves = Deinterleave(Load(table), Load(table + kLanes));
      states[2 * v] = Sigma(a);
      states[2 * v + 1] = Sigma(b);
      unhashed[v] =
          states[2 * v] ^ states[2 * v + 1] ^ (LowestBitMask(a) & halves[0]) ^ (LowestBitMask(b) & (halves[1] ^ a));
    }
    EncryptUnderManyKeys<2 * kEvaluateVectors, 1>(TweakedKeys<kEvaluateVectors>(key, tables.first + n), states);
#pragma GCC unroll 4
    for (std::size_t v = 0; v < kEvaluateVectors; ++v)
      ands.Write(n + v * kLanes, unhashed[v] ^ states[2 * v] ^ states[2 * v + 1]);
  }
}

bool FillsVectors(const GateRun& run) { return (std::size_t{1} << run.row_bits) >= kLanes; }

void Garble(const GateRun& run, const TableRun& tables, const Block& offset) {
  (FillsVectors(run) ? GarbleAnds<true> : GarbleAnds<false>)(run, tables, offset);
}

void Evaluate(const GateRun& run, const TableRun& tables) {
  (FillsVectors(run) ? EvaluateAnds<true> : EvaluateAnds<false>)(run, tables);
}

// With the number of rows known to the compiler, a gate is a few instructions and no inner loop.
template <unsigned kRowBits>
void XorRows(const GateRun& run) {
  constexpr std::size_t kRows = std::size_t{1} << kRowBits;
  Block* const labels = run.labels;
  for (const SlotGate *gate = run.gates, *end = gate + run.count; gate != end; ++gate) {
    const Block* left = labels + gate->left * kRows;
    const Block* right = labels + gate->right * kRows;
    Block* out = labels + gate->out * kRows;
    if constexpr (kRows < kLanes) {
      for (std::size_t r = 0; r < kRows; ++r) StoreBlock(out + r, LoadBlock(left + r) ^ LoadBlock(right + r));
    } else {
      for (std::size_t r = 0; r < kRows; r += kLanes) Store(out + r, Load(left + r) ^ Load(right + r));
    }
  }
}

template <unsigned kRowBits = 0>
void Xor(const GateRun& run) {
  if constexpr (kRowBits <= kMaxRowBits) {
    if (run.row_bits > kRowBits) return Xor<kRowBits + 1>(run);
  }
  XorRows<kRowBits>(run);
}

}  // namespace

const HalfGatesKernel kHalfGatesKernel = {Xor<>, Garble, Evaluate};

}  // namespace duet::DUET_ISA
