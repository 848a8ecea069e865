#include "engine/values/dictionary.h"

#include <sodium.h>

#include <algorithm>
#include <cstring>
#include <limits>
#include <span>

#include "engine/base/errors.h"
#include "engine/base/text.h"
#include "engine/crypto/random.h"

namespace duet {
namespace {

constexpr std::uint32_t kNoText = std::numeric_limits<std::uint32_t>::max();
constexpr std::size_t kFirstSlots = 64;

// Eight bytes of a text, as a number in their order. Most comparisons then touch no text.
struct SortedText {
  std::uint64_t word;
  std::uint32_t left;  // The bytes that the text has from the word's first on, but at most nine.
  std::uint32_t number;
};

SortedText WordOfText(std::string_view text, std::size_t first, std::uint32_t number) {
  const std::size_t left = text.size() - first;
  std::uint64_t word = 0;
  if (left > 0) std::memcpy(&word, text.data() + first, std::min(left, sizeof(word)));
  return {__builtin_bswap64(word), static_cast<std::uint32_t>(std::min(left, sizeof(word) + 1)), number};
}

std::uint32_t NumberInDictionary(Bytes bytes, std::uint64_t place) {
  std::uint32_t number = 0;
  if (place < bytes.size() / sizeof(number)) std::memcpy(&number, &bytes[place * sizeof(number)], sizeof(number));
  return number;
}

}  // namespace

DictionaryBuilder::DictionaryBuilder() : slots_(kFirstSlots, {0, kNoText}) { FillRandom(key_); }

std::uint32_t DictionaryBuilder::HashOf(std::string_view text) const {
  std::array<std::uint32_t, 2> words{};
  crypto_shorthash(AsMutableBytes(words).data(), AsBytes(text).data(), text.size(), key_.data());
  return words.front();
}

std::uint32_t DictionaryBuilder::Add(std::string_view text) { return Insert(text, HashOf(text)); }

void DictionaryBuilder::Add(std::span<const std::string_view> texts, std::span<std::uint32_t> numbers) {
  constexpr std::size_t kAhead = 16;
  for (std::size_t i = 0; i < texts.size() + kAhead; ++i) {
    if (i < texts.size()) __builtin_prefetch(&slots_[(numbers[i] = HashOf(texts[i])) & (slots_.size() - 1)]);
    if (i >= kAhead) numbers[i - kAhead] = Insert(texts[i - kAhead], numbers[i - kAhead]);
  }
}

std::size_t DictionaryBuilder::SlotOf(std::string_view text, std::uint32_t hash) const {
  std::size_t at = hash & (slots_.size() - 1);
  while (slots_[at].number != kNoText && (slots_[at].key != hash || TextOf(slots_[at].number) != text))
    at = (at + 1) & (slots_.size() - 1);
  return at;
}

std::optional<std::uint32_t> DictionaryBuilder::Find(std::string_view text) const {
  const std::uint32_t number = slots_[SlotOf(text, HashOf(text))].number;
  return number == kNoText ? std::nullopt : std::optional(number);
}

std::uint32_t DictionaryBuilder::Insert(std::string_view text, std::uint32_t hash) {
  const std::size_t at = SlotOf(text, hash);
  if (slots_[at].number != kNoText) return slots_[at].number;
  if (kept_bytes() + text.size() > kMaxValueBytes)
    throw BadInput("the distinct texts that are grouped, ordered or shown together pass the limit of {}",
                   FormatSize(kMaxValueBytes));
  slots_[at] = {hash, size()};
  bytes_.insert(bytes_.end(), text.begin(), text.end());
  starts_.push_back(static_cast<std::uint32_t>(bytes_.size()));
  if (4 * std::size_t{size()} > 3 * slots_.size()) Grow();
  return size() - 1;
}

void DictionaryBuilder::Grow() {
  SecretVector<Entry> larger(2 * slots_.size(), {0, kNoText});
  for (const Entry entry : slots_) {
    if (entry.number == kNoText) continue;
    std::size_t at = entry.key & (larger.size() - 1);
    while (larger[at].number != kNoText) at = (at + 1) & (larger.size() - 1);
    larger[at] = entry;
  }
  slots_ = std::move(larger);
}

std::uint64_t DictionaryBuilder::memory() const {
  return bytes_.capacity() + sizeof(std::uint32_t) * starts_.capacity() +
         (sizeof(SortedText) + 2 * sizeof(std::uint32_t)) * size();
}

// The bytes of UTF-8 are in the order of its code points. Texts that tie in one word are then sorted by the next.
SecretVector<std::uint32_t> DictionaryBuilder::Sort() {
  slots_ = SecretVector<Entry>();
  SecretVector<SortedText> texts(size());
  for (std::uint32_t number = 0; number < size(); ++number) texts[number].number = number;
  const auto is_less = [](const SortedText& a, const SortedText& b) {
    return a.word != b.word ? a.word < b.word : a.left < b.left;
  };
  std::vector<std::pair<std::span<SortedText>, std::size_t>> ties = {{texts, 0}};
  while (!ties.empty()) {
    auto [tied, first] = ties.back();
    ties.pop_back();
    for (SortedText& text : tied) text = WordOfText(TextOf(text.number), first, text.number);
    if (!std::ranges::is_sorted(tied, is_less)) std::ranges::sort(tied, is_less);
    for (std::size_t start = 0, end = 1; end <= tied.size(); ++end) {
      if (end < tied.size() && !is_less(tied[start], tied[end])) continue;
      if (end - start > 1) ties.emplace_back(tied.subspan(start, end - start), first + sizeof(SortedText::word));
      start = end;
    }
  }
  SecretVector<std::uint32_t> codes(size());
  order_.resize(size());
  for (std::uint32_t code = 0; code < size(); ++code) codes[order_[code] = texts[code].number] = code;
  return codes;
}

Column DictionaryBuilder::Kept() const {
  Column kept(kDictionaryType, {}, true, kept_bytes());
  const auto put = [&](std::size_t place, std::uint32_t number) {
    std::memcpy(&kept.bytes()[place * sizeof(number)], &number, sizeof(number));
  };
  const MutableBytes texts = kept.bytes().last(bytes_.size());
  put(0, size());
  for (std::uint32_t code = 0, end = 0; code < size(); ++code) {
    const std::string_view text = TextOf(order_.at(code));
    std::ranges::copy(AsBytes(text), texts.begin() + end);
    put(1 + code, end += text.size());
  }
  return kept;
}

std::optional<std::string_view> TextOfCode(const Column& dictionary, std::uint64_t code) {
  const Bytes bytes = dictionary.bytes();
  const std::uint64_t count = NumberInDictionary(bytes, 0);
  if (code >= count) return std::nullopt;
  const std::uint64_t first = (1 + count) * sizeof(std::uint32_t);
  const std::uint64_t start = code == 0 ? 0 : NumberInDictionary(bytes, code);
  const std::uint64_t end = NumberInDictionary(bytes, code + 1);
  if (start > end || first + end > bytes.size()) throw SystemError("a stored dictionary of texts is damaged");
  return AsText(bytes.subspan(first + start, end - start));
}

std::uint64_t CodeAt(const Column& codes, std::size_t row) {
  std::uint64_t code = 0;
  std::memcpy(&code, &codes.bytes()[row * codes.stride()], std::min(codes.stride(), sizeof(code)));
  return code;
}

}  // namespace duet
