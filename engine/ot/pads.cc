#include "engine/ot/pads.h"

#include <algorithm>
#include <cstring>

#include "engine/base/secret.h"
#include "engine/crypto/aes.h"

namespace duet {

void PadsFrom(std::span<const Block> messages, const PadPlace& place, std::size_t words, std::uint64_t* pads) {
  if (words == 1) {
    std::ranges::transform(messages, pads, &Block::low);
  } else if (words == 2) {
    std::memcpy(pads, messages.data(), messages.size_bytes());
  }
  std::uint64_t nonce = 0;
  std::memcpy(&nonce, place.task.digest.data(), sizeof(nonce));
  constexpr std::size_t kAtOnce = 512;
  constexpr std::size_t kWordsPerCall = 4;
  for (std::size_t first = 0; words > 2 && first < messages.size(); first += kAtOnce) {
    const std::size_t count = std::min(kAtOnce, messages.size() - first);
    SecretArray<Block> counters(count);
    SecretArray<Block> blocks(2 * count);
    for (std::size_t word = 0; word < words; word += kWordsPerCall) {
      for (std::size_t i = 0; i < count; ++i) counters[i] = {2 * (place.first + first + i), nonce + word};
      Aes().twice_under_each(&messages[first], counters.data(), blocks.data(), count);
      for (std::size_t i = 0; i < count; ++i)
        std::memcpy(&pads[(first + i) * words + word], &blocks[2 * i], 8 * std::min(kWordsPerCall, words - word));
    }
  }
}

}  // namespace duet
