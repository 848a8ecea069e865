#include "engine/values/shares.h"

#include <algorithm>

#include "engine/base/errors.h"
#include "engine/base/text.h"
#include "engine/crypto/random.h"
#include "engine/values/marks.h"

namespace duet {
namespace {

constexpr unsigned kMarkModulus = 1U << kMarkType.width;

// Subtracting is adding the inverse and one.
void AddRows(const Column& share, bool subtract, Column& total) {
  const std::size_t stride = total.stride();
  const std::uint8_t* from = share.bytes().data();
  const unsigned invert = subtract ? 0xff : 0;
  for (std::uint8_t *to = total.bytes().data(), *end = to + total.bytes().size(); to < end;) {
    for (unsigned carry = invert & 1, left = stride; left > 0; --left, carry >>= 8) {
      carry += *to + (*from++ ^ invert);
      *to++ = static_cast<std::uint8_t>(carry);
    }
  }
  total.Canonicalise();
}

}  // namespace

void AddShare(const Column& share, Column& total) { AddRows(share, false, total); }

std::array<Column, 2> SplitIntoShares(const Column& value) {
  std::array halves = {value, value};
  halves[0].Randomise();
  AddRows(halves[0], true, halves[1]);
  const auto tag = Random<Digest>();
  for (const std::size_t half : {0, 1}) halves.at(half).set_share(LabelOf(tag, half));
  return halves;
}

Column JoinShares(const Column& first, const Column& second, std::string_view name) {
  const ShareLabel& label = first.share().value();
  const ShareLabel& other = second.share().value();
  if (label.tag != other.tag) throw BadInput("the two shares are not from the same job, or the same `duet share`");
  if (label.half == other.half) throw BadInput("these are the same share twice; the other one is with the other party");
  if (first.type() != second.type() || first.format() != second.format() || first.is_array() != second.is_array() ||
      first.rows() != second.rows()) {
    throw BadInput("the two shares differ in their type or their rows");
  }
  if (const auto mark = static_cast<Mark>((label.mark.value_or(0) + other.mark.value_or(0)) % kMarkModulus);
      mark != Mark::kNone)
    throw MarkedOutput(mark, name);
  Column value(first.type(), first.format(), first.is_array(), first.rows());
  AddShare(first, value);
  AddShare(second, value);
  return value;
}

ShareLabel LabelOf(const Digest& digest, std::size_t half) {
  ShareLabel label{.half = static_cast<std::uint8_t>(half)};
  std::copy_n(digest.begin(), label.tag.size(), label.tag.begin());
  return label;
}

ShareLabel WithMark(ShareLabel label, std::uint8_t mark) {
  std::ranges::copy(kMarkedTagPrefix, label.tag.begin());
  label.mark = mark;
  return label;
}

ShareLabel ParseLabel(std::string_view tag, std::uint64_t half, std::optional<std::uint64_t> mark) {
  ShareLabel label{.half = static_cast<std::uint8_t>(half)};
  if (half > 1 || !FromHex(tag, label.tag)) throw BadInput("a share's tag is 32 hex digits, and its half is 0 or 1");
  if (mark >= kMarkModulus) throw BadInput("a share's mark is from 0 to {}", kMarkModulus - 1);
  if (mark) return WithMark(label, static_cast<std::uint8_t>(*mark));
  if (AsText(label.tag).starts_with(kMarkedTagPrefix)) {
    throw BadInput(
        "a share has lost its mark, which tells whether its job gave a right answer; get it again with a client that "
        "keeps Share.mark, as those of Duet 0.1.0 do not");
  }
  return label;
}

ShareLabel Concatenated(const Column& before, const ShareLabel& next) {
  const ShareLabel& label = before.share().value();
  return LabelOf(Hasher("duet shares in turn")
                     .Add(label.tag)
                     .Add(before.rows())
                     .Add(next.tag)
                     .Add(label.half ^ next.half)
                     .Finish(),
                 label.half);
}

}  // namespace duet
