#include "engine/ir/kernels/limbs.h"

#include <cstring>
#include <functional>

#include "engine/ir/kernels/lanes.h"
#include "engine/values/clear_rows.h"

namespace duet {
namespace {

using Limb = std::uint64_t;
using DUET_ISA::AllIf, DUET_ISA::ChooseBy, DUET_ISA::MaskOf;

// How the lanes of one width divide into limbs. The last limb may have fewer than eight bytes.
class LimbLayout {
 public:
  explicit LimbLayout(std::uint32_t width)
      : width_(width),
        bytes_(LaneBytes(width)),
        top_((width - 1) / 64),
        top_bytes_(bytes_ - 8 * top_),
        top_mask_(MaskOf<Limb>(width - 64 * top_)) {}

  std::size_t bytes() const { return bytes_; }
  std::size_t limbs() const { return top_ + 1; }

  // All ones if the value is negative.
  Limb FillOf(const std::uint8_t* lane, bool is_signed) const {
    return AllIf<Limb>(is_signed) & (Limb{} - ((lane[(width_ - 1) / 8] >> ((width_ - 1) % 8)) & 1));
  }

  // The bits above the width are those of `fill`.
  Limb Load(const std::uint8_t* lane, std::size_t index, Limb fill = 0) const {
    if (index > top_) return fill;
    Limb limb = 0;
    if (index < top_) {
      std::memcpy(&limb, lane + 8 * index, sizeof(limb));
      return limb;
    }
    ForEachPiece([&]<typename Piece>(Piece piece, std::size_t at) {
      std::memcpy(&piece, lane + 8 * top_ + at, sizeof(piece));
      limb |= Limb{piece} << 8 * at;
    });
    return limb | (fill & ~top_mask_);
  }

  Limb LoadFromBit(const std::uint8_t* lane, std::size_t bit, Limb fill) const {
    const Limb low = Load(lane, bit / 64, fill);
    return bit % 64 == 0 ? low : low >> bit % 64 | Load(lane, bit / 64 + 1, fill) << (64 - bit % 64);
  }

  void Store(std::uint8_t* lane, std::size_t index, Limb limb) const {
    if (index < top_) {
      std::memcpy(lane + 8 * index, &limb, sizeof(limb));
      return;
    }
    ForEachPiece([&]<typename Piece>(Piece piece, std::size_t at) {
      piece = static_cast<Piece>((limb & top_mask_) >> 8 * at);
      std::memcpy(lane + 8 * top_ + at, &piece, sizeof(piece));
    });
  }

 private:
  // The last limb as machine words, with the place of each in bytes.
  void ForEachPiece(const auto& visit) const {
    if (top_bytes_ == 8) return visit(Limb{}, 0);
    if ((top_bytes_ & 4) != 0) visit(std::uint32_t{}, 0);
    if ((top_bytes_ & 2) != 0) visit(std::uint16_t{}, top_bytes_ & 4);
    if ((top_bytes_ & 1) != 0) visit(std::uint8_t{}, top_bytes_ & 6);
  }

  std::uint32_t width_;
  std::size_t bytes_;
  std::size_t top_;
  std::size_t top_bytes_;
  Limb top_mask_;
};

// The lanes of one row.
struct LimbRow {
  const WordCall& call;
  LimbLayout result;
  LimbLayout operand;
  std::uint8_t* out;
  const std::uint8_t* a;
  const std::uint8_t* b;

  Limb fill() const { return operand.FillOf(a, call.is_signed); }
};

template <void (*kCompute)(const LimbRow&)>
[[gnu::flatten]] void ForEachLimbRow(const WordCall& shared, std::size_t rows) {
  const WordCall call = shared;  // A store of bytes could otherwise change it.
  LimbRow row{.call = call,
              .result = LimbLayout(call.width),
              .operand = LimbLayout(call.operand_width),
              .out = call.out,
              .a = call.in[0],
              .b = call.in[1]};
  for (; rows > 0; --rows, row.out += row.result.bytes(), row.a += row.operand.bytes(), row.b += row.operand.bytes())
    kCompute(row);
}

template <typename Operation>
void BitwiseLimbs(const LimbRow& row) {
  for (std::size_t i = 0; i < row.result.limbs(); ++i)
    row.result.Store(row.out, i, Operation()(row.result.Load(row.a, i), row.result.Load(row.b, i)));
}

void NotLimbs(const LimbRow& row) {
  for (std::size_t i = 0; i < row.result.limbs(); ++i) row.result.Store(row.out, i, ~row.result.Load(row.a, i));
}

// A cast or a field.
void ConvertLimbs(const LimbRow& row) {
  const Limb fill = row.fill();
  for (std::size_t i = 0; i < row.result.limbs(); ++i)
    row.result.Store(row.out, i, row.operand.LoadFromBit(row.a, row.call.shift + 64 * i, fill));
}

void PackLimbs(const LimbRow& row) {
  const std::size_t first = row.call.shift / 64;
  const std::size_t places = row.call.shift % 64;
  Limb below = row.result.Load(row.out, first) & MaskOf<Limb>(places);
  for (std::size_t i = 0; 64 * i < places + row.call.operand_width; ++i) {
    const Limb limb = row.operand.Load(row.a, i);
    row.result.Store(row.out, first + i, below | limb << places);
    below = limb >> 1 >> (63 - places);
  }
}

// Adds a limb and the carry to `sum`, and returns the next carry.
Limb AddLimb(Limb& sum, Limb other, Limb carry) {
  const Limb first = sum + other;
  sum = first + carry;
  return static_cast<Limb>(first < other) | static_cast<Limb>(sum < carry);
}

template <bool kSubtracts>
void AddLimbs(const LimbRow& row) {
  Limb carry = kSubtracts ? 1 : 0;
  for (std::size_t i = 0; i < row.result.limbs(); ++i) {
    Limb sum = row.result.Load(row.a, i);
    carry = AddLimb(sum, row.result.Load(row.b, i) ^ AllIf<Limb>(kSubtracts), carry);
    row.result.Store(row.out, i, sum);
  }
}

void AbsLimbs(const LimbRow& row) {
  const Limb fill = row.fill();
  Limb carry = fill & 1;
  for (std::size_t i = 0; i < row.result.limbs(); ++i) {
    Limb sum = row.result.Load(row.a, i) ^ fill;
    carry = AddLimb(sum, 0, carry);
    row.result.Store(row.out, i, sum);
  }
}

// Column by column, with a sum of three limbs.
void MultiplyLimbs(const LimbRow& row) {
  Limb low = 0;
  Limb middle = 0;
  for (std::size_t column = 0; column < row.result.limbs(); ++column) {
    Limb high = 0;
    for (std::size_t i = 0; i <= column; ++i) {
      const __uint128_t product = __uint128_t{row.result.Load(row.a, i)} * row.result.Load(row.b, column - i);
      high += AddLimb(middle, static_cast<Limb>(product >> 64) + AddLimb(low, static_cast<Limb>(product), 0), 0);
    }
    row.result.Store(row.out, column, low);
    low = middle;
    middle = high;
  }
}

void EqualLimbs(const LimbRow& row) {
  Limb differs = 0;
  for (std::size_t i = 0; i < row.operand.limbs(); ++i)
    differs |= row.operand.Load(row.a, i) ^ row.operand.Load(row.b, i);
  *row.out = static_cast<std::uint8_t>(differs == 0);
}

// As unsigned values, two of unlike signs are in the opposite order.
void LessLimbs(const LimbRow& row) {
  Limb carry = 1;
  for (std::size_t i = 0; i < row.operand.limbs(); ++i) {
    Limb difference = row.operand.Load(row.a, i);
    carry = AddLimb(difference, ~row.operand.Load(row.b, i), carry);
  }
  *row.out = ~(carry ^ row.fill() ^ row.operand.FillOf(row.b, row.call.is_signed)) & 1;
}

void OverflowLimbs(const LimbRow& row) {
  const Limb fill = row.fill();
  Limb outside = fill & ~AllIf<Limb>(row.call.allows_negative);
  for (std::size_t bit = row.call.shift; bit < row.call.operand_width; bit += 64)
    outside |= row.operand.LoadFromBit(row.a, bit, fill) ^ fill;
  *row.out = static_cast<std::uint8_t>(outside != 0);
}

void SelectLimbs(const WordCall& call, std::size_t rows) {
  const LimbLayout layout(call.width);
  const auto [conditions, chosen, otherwise] = call.in;
  for (std::size_t row = 0, at = 0; row < rows; ++row, at += layout.bytes()) {
    const Limb ones = Limb{} - conditions[row];
    for (std::size_t i = 0; i < layout.limbs(); ++i)
      layout.Store(call.out + at, i, ChooseBy(ones, layout.Load(chosen + at, i), layout.Load(otherwise + at, i)));
  }
}

}  // namespace

WordKernel LimbKernelFor(Op op) {
  switch (op) {
    case Op::kCopy:
    case Op::kCast:
    case Op::kField:
    case Op::kCallResult:
      return ForEachLimbRow<ConvertLimbs>;
    case Op::kPack:
      return ForEachLimbRow<PackLimbs>;
    case Op::kNot:
      return ForEachLimbRow<NotLimbs>;
    case Op::kAnd:
      return ForEachLimbRow<BitwiseLimbs<std::bit_and<>>>;
    case Op::kOr:
      return ForEachLimbRow<BitwiseLimbs<std::bit_or<>>>;
    case Op::kXor:
      return ForEachLimbRow<BitwiseLimbs<std::bit_xor<>>>;
    case Op::kSelect:
      return SelectLimbs;
    case Op::kAdd:
      return ForEachLimbRow<AddLimbs<false>>;
    case Op::kSubtract:
      return ForEachLimbRow<AddLimbs<true>>;
    case Op::kMultiply:
      return ForEachLimbRow<MultiplyLimbs>;
    case Op::kAbs:
      return ForEachLimbRow<AbsLimbs>;
    case Op::kEqual:
      return ForEachLimbRow<EqualLimbs>;
    case Op::kLess:
      return ForEachLimbRow<LessLimbs>;
    case Op::kOverflows:
      return ForEachLimbRow<OverflowLimbs>;
    default:
      return nullptr;
  }
}

}  // namespace duet
