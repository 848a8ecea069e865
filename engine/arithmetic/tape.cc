#include "engine/arithmetic/tape.h"

#include <array>
#include <bit>

namespace duet {

const OpcodeInfo& InfoOf(Opcode code) {
  using enum Opcode;
  using enum OpcodeInfo::Domains;
  using enum OpcodeInfo::Wires;
  // clang-format off
  static constexpr auto kTable = std::to_array<OpcodeInfo>({
    {.code = kLinear, .name = "linear", .terms = std::nullopt},
    {.code = kScale, .name = "scale", .terms = 2},
    {.code = kSum, .name = "sum", .terms = 1, .detail = " in groups of {}"},
    {.code = kMultiply, .name = "multiply", .terms = 2, .is_exchanged = true},

    {.code = kPublic, .name = "public", .domains = kFields, .detail = " value {}"},
    {.code = kRandom, .name = "random", .domains = kFields, .detail = " below 2^{}"},
    {.code = kMask, .name = "mask", .domains = kFields, .detail = " of party {}"},
    {.code = kGather, .name = "gather", .domains = kFields},
    {.code = kBitOf, .name = "bit_of", .domains = kFields, .terms = 1, .detail = " at {}"},
    {.code = kZero, .name = "claim_zero", .domains = kFields, .terms = 1, .has_result = false},
    {.code = kInput, .name = "input", .domains = kFields, .detail = " {}", .is_exchanged = true},
    {.code = kOpen, .name = "open", .domains = kFields, .terms = 1, .is_exchanged = true},

    {.code = kKeep, .name = "keep", .domains = kRings, .terms = 1, .detail = " modulo 2^{}"},
    {.code = kPack, .name = "pack", .domains = kRings, .wires = kRead},
    {.code = kUnpack, .name = "unpack", .domains = kRings, .terms = 1, .wires = kWritten, .detail = " for audience {}",
     .has_result = false},
    {.code = kFromBits, .name = "from_bits", .domains = kRings, .wires = kRead, .is_exchanged = true},
    {.code = kBitTimes, .name = "bit_times", .domains = kRings, .terms = 1, .wires = kRead, .is_exchanged = true},
    {.code = kLoad, .name = "load", .domains = kRings, .wires = kRead, .detail = " {}"},
    {.code = kStore, .name = "store", .domains = kRings, .terms = 1, .detail = " to sink {}", .has_result = false},
    {.code = kStoreRunningSums, .name = "store_running_sums", .domains = kRings, .terms = 1, .detail = " to sink {}",
     .has_result = false},
  });
  // clang-format on
  const auto index = static_cast<std::size_t>(code);
  if (index >= kTable.size() || kTable[index].code != code) throw InternalError("opcode {} has no row", index);
  return kTable[index];
}

WireTerm WeightedWire(Wire wire, __uint128_t weight, Party sender) {
  const auto low = static_cast<std::uint64_t>(weight);
  const int shift = low != 0 ? std::countr_zero(low) : 64 + std::countr_zero(static_cast<std::uint64_t>(weight >> 64));
  return {.wire = wire, .sender = sender, .shift = static_cast<std::uint32_t>(shift), .weight = weight};
}

}  // namespace duet
