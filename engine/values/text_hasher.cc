#include "engine/values/text_hasher.h"

#include <algorithm>
#include <cstring>

#include "engine/values/text_hash.h"

namespace duet {

TextHasher::~TextHasher() {
  if (waiting_ > 0) HashWaiting();
}

void TextHasher::Append(std::string_view normal) {
  const std::size_t offset = column_.bytes().size();
  const MutableBytes row = column_.AppendZeros(1);
  if (normal.size() > kBlakeBlockBytes) {
    TextHash hash = HashNormalText(AsBytes(normal));
    std::ranges::copy(hash, row.begin());
    return Wipe(hash.data(), hash.size());
  }
  ShortMessage& message = messages_[waiting_];
  message.words.fill(0);
  message.size = normal.size();
  std::ranges::copy(AsBytes(normal), AsMutableBytes(message.words).begin());
  offsets_[waiting_] = offset;
  if (++waiting_ == kBatch) HashWaiting();
}

void TextHasher::HashWaiting() {
  std::array<Block, kBatch> hashes;
  BlakeKernels().back().hash(messages_.data(), hashes.data(), waiting_);
  for (std::size_t i = 0; i < waiting_; ++i) std::memcpy(&column_.bytes()[offsets_[i]], &hashes[i], sizeof(Block));
  Wipe(hashes.data(), waiting_ * sizeof(Block));
  Wipe(messages_.data(), waiting_ * sizeof(ShortMessage));
  waiting_ = 0;
}

}  // namespace duet
