#include "engine/crypto/random.h"

#include <sodium.h>

#include <algorithm>
#include <array>
#include <bit>

#include "engine/base/errors.h"
#include "engine/crypto/aes.h"

namespace duet {

void StartSodium() {
  static const bool kStarted = sodium_init() >= 0;
  if (!kStarted) throw SystemError("libsodium could not start");
}

void FillRandom(MutableBytes bytes) {
  StartSodium();
  if (!bytes.empty()) randombytes_buf(bytes.data(), bytes.size());  // An empty span may have no address.
}

void Prg::Fill(std::span<Block> blocks) {
  std::uint64_t counter = counter_;
  for (Block& block : blocks) block = {counter++, 0};
  counter_ = counter;
  Aes().encrypt(*seed_, blocks.data(), blocks.data(), blocks.size());
}

void FillPseudorandom(MutableBytes bytes) {
  SecretArray<Block> blocks(DivideRoundingUp(bytes.size(), sizeof(Block)));
  Prg(Random<Block>()).Fill(blocks);
  std::ranges::copy(AsBytes(blocks).first(bytes.size()), bytes.begin());
}

// Fisher and Yates's. No draw is off by more than one part in 2^32.
std::vector<std::uint32_t> Shuffled(std::uint32_t count, Prg coins) {
  std::vector<std::uint32_t> order(count);
  std::array<std::uint64_t, 256> places{};
  for (std::uint32_t first = 0; first < count; first += places.size()) {
    std::array<Block, places.size() / 2> draws;
    coins.Fill(draws);
    places = std::bit_cast<decltype(places)>(draws);
    const std::uint32_t now = std::min<std::uint32_t>(places.size(), count - first);
    for (std::uint32_t i = 0; i < now; ++i) {
      places[i] = (__uint128_t{places[i]} * (first + i + 1)) >> 64;
      __builtin_prefetch(&order[places[i]]);
    }
    for (std::uint32_t i = 0; i < now; ++i) {
      order[first + i] = order[places[i]];
      order[places[i]] = first + i;
    }
  }
  return order;
}

}  // namespace duet
