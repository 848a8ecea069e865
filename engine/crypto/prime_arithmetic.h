// Sums and products of single elements of fp, in constant time. Operands are below p, except where that is said.
#pragma once

#include <cstdint>

#include "engine/crypto/field_interface.h"

namespace duet {

using Wide = __uint128_t;

inline std::uint64_t Low(Wide number) { return static_cast<std::uint64_t>(number); }
inline std::uint64_t High(Wide number) { return static_cast<std::uint64_t>(number >> 64); }

// It finds carries with bit operations, since compilers turn comparisons of 128-bit numbers into branches.
struct PortablePrime {
  static std::uint64_t IsPastPrime(Block a) { return (a.high & ~High(WideOf(a) + kPrimeOffset)) >> 63; }

  // `a` may be p or more, if the sum is below 2p.
  static Block Plus(Block a, Block b) {
    const Block sum = BlockOf(WideOf(a) + WideOf(b));
    const std::uint64_t carry = ((a.high & b.high) | ((a.high | b.high) & ~sum.high)) >> 63;
    return BlockOf(WideOf(sum) + Times(carry | IsPastPrime(sum), kPrimeOffset));
  }

  static Block Minus(Block a, Block b) {
    const Wide gap = WideOf(a) - WideOf(b);
    const std::uint64_t borrow = ((~a.high & b.high) | (~(a.high ^ b.high) & High(gap))) >> 63;
    return BlockOf(gap - Times(borrow, kPrimeOffset));
  }

  static Block ProductPlus(Block a, Block b, Block c) {
    const Wide low = Wide{a.low} * b.low + c.low;
    const Wide left = Wide{a.low} * b.high + High(low) + c.high;
    const Wide right = Wide{a.high} * b.low + Low(left);
    const Wide high = Wide{a.high} * b.high + High(left) + High(right);
    const Wide first = Wide{Low(high)} * kPrimeOffset + Low(low);
    const Wide second = Wide{High(high)} * kPrimeOffset + Low(right) + High(first);
    return Plus({Low(first), Low(second)}, {High(second) * kPrimeOffset, 0});
  }

 private:
  static Wide WideOf(Block block) { return Wide{block.high} << 64 | block.low; }
  static Block BlockOf(Wide number) { return {Low(number), High(number)}; }
};

#ifdef __x86_64__
// The same with the carry flag, which makes it about twice as fast.
struct X86Prime {
  static std::uint64_t IsPastPrime(Block a) {
    asm("add %[offset], %[low]; adc $0, %[high]; sbb %[low], %[low]"
        : [low] "+&r"(a.low), [high] "+&r"(a.high)
        : [offset] "i"(kPrimeOffset)
        : "cc");
    return a.low;
  }

  // Adds 2^128 - p more, and takes that away again unless the sum carries.
  static Block Plus(Block a, Block b) {
    asm("add %[offset], %[b0]; adc $0, %[b1]; add %[b0], %[a0]; adc %[b1], %[a1];"
        "cmc; sbb %[b0], %[b0]; and %[offset], %[b0]; sub %[b0], %[a0]; sbb $0, %[a1]"
        : [a0] "+&r"(a.low), [a1] "+&r"(a.high), [b0] "+&r"(b.low), [b1] "+&r"(b.high)
        : [offset] "i"(kPrimeOffset)
        : "cc");
    return a;
  }

  static Block Minus(Block a, Block b) {
    asm("sub %[b0], %[a0]; sbb %[b1], %[a1]; sbb %[b0], %[b0]; and %[offset], %[b0]; sub %[b0], %[a0]; sbb $0, %[a1]"
        : [a0] "+&r"(a.low), [a1] "+&r"(a.high), [b0] "+&r"(b.low)
        : [b1] "r"(b.high), [offset] "i"(kPrimeOffset)
        : "cc");
    return a;
  }

  // The product goes into c and two more words, which are then folded down.
  static Block ProductPlus(Block a, Block b, Block c) {
    std::uint64_t third = 0;
    std::uint64_t fourth = 0;
    asm("mov %[a0], %%rax; mulq %[b0]; add %%rax, %[c0]; adc %%rdx, %[c1]; adc $0, %[c2];"
        "mov %[a0], %%rax; mulq %[b1]; add %%rax, %[c1]; adc %%rdx, %[c2]; adc $0, %[c3];"
        "mov %[a1], %%rax; mulq %[b0]; add %%rax, %[c1]; adc %%rdx, %[c2]; adc $0, %[c3];"
        "mov %[a1], %%rax; mulq %[b1]; add %%rax, %[c2]; adc %%rdx, %[c3];"
        "mov %[offset], %%eax; mulq %[c2]; xor %[c2], %[c2]; add %%rax, %[c0]; adc %%rdx, %[c1]; adc $0, %[c2];"
        "mov %[offset], %%eax; mulq %[c3]; add %%rax, %[c1]; adc %%rdx, %[c2]"
        : [c0] "+&r"(c.low), [c1] "+&r"(c.high), [c2] "+&r"(third), [c3] "+&r"(fourth)
        : [a0] "rm"(a.low), [a1] "rm"(a.high), [b0] "rm"(b.low), [b1] "rm"(b.high), [offset] "i"(kPrimeOffset)
        : "rax", "rdx", "cc");
    return Plus(c, {third * kPrimeOffset, 0});
  }
};
#endif

}  // namespace duet
