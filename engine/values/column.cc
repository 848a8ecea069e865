#include "engine/values/column.h"

#include <gmp.h>

#include <charconv>
#include <cstring>
#include <utility>

#include "engine/base/ascii.h"
#include "engine/base/errors.h"
#include "engine/base/text.h"
#include "engine/crypto/field.h"
#include "engine/crypto/random.h"
#include "engine/values/notations.h"
#include "engine/values/spelling.h"
#include "engine/values/text_hash.h"
#include "engine/values/timestamps.h"

namespace duet {
namespace {

std::string_view TruthAsDigit(std::string_view text) {
  const std::string word = Lowercase(text.substr(0, sizeof("false")));
  if (word == "true") return "1";
  return word == "false" ? "0" : text;
}

std::uint8_t DigitValue(char c) {
  if (c >= '0' && c <= '9') return c - '0';
  const int lower = c | 0x20;
  return lower >= 'a' && lower <= 'f' ? lower - 'a' + 10 : 0xff;
}

[[gnu::flatten]] void AppendWord(auto word, SecretBytes& bytes) {
  bytes.resize(bytes.size() + sizeof(word));
  std::memcpy(&bytes[bytes.size() - sizeof(word)], &word, sizeof(word));
}

}  // namespace

Column::Column(Type type, Format format, bool is_array, std::size_t rows)
    : type_(type), format_(format), is_array_(is_array), data_(rows * stride()) {}

SecretBytes Column::Scaled(std::string_view text) const {
  const std::size_t point = std::min(text.find('.'), text.size());
  const std::string_view fraction = text.substr(std::min(point + 1, text.size()));
  SecretBytes digits(text.begin(), text.begin() + point);
  digits.insert(digits.end(), fraction.begin(), fraction.end());
  if (digits.empty() || !std::ranges::all_of(digits, [](char c) { return DigitValue(c) < 10; })) {
    Fail("is not a decimal number; write it like -12.5, with a point and no separators or exponent");
  }
  if (fraction.size() > format_.places)
    Fail(fmt::format("has more decimal places than its format, {}", format_.name()));
  digits.insert(digits.end(), format_.places - fraction.size(), '0');
  return digits;
}

bool Column::AppendShortNumber(std::string_view text, std::optional<char> mark) {
  constexpr std::size_t kMostDigits = 19;
  if (!type_.is_integer() || width() == 0 || format_ == kDate || format_.is_timestamp() || format_ == kUuid)
    return false;
  const bool negative = text.starts_with('-');
  if (negative) text.remove_prefix(1);
  std::uint64_t size = 0;
  std::size_t at = 0;
  const auto take_digits = [&] {
    const std::size_t start = at;
    for (; at < text.size() && ascii::IsDigit(text[at]); ++at) size = 10 * size + (text[at] - '0');
    return at - start;
  };
  const std::size_t whole = take_digits();
  std::size_t places = 0;
  if (at + 1 < text.size() && text[at] == mark) {
    ++at;
    places = take_digits();
  }
  if (at < text.size() || whole == 0 || places > format_.places || whole + format_.places > kMostDigits) return false;
  for (; places < format_.places; ++places) size *= 10;
  if (negative && (size == 0 || !type_.is_signed())) return false;
  const std::uint32_t bits = std::bit_width(negative ? size - 1 : size) + (type_.is_signed() ? 1 : 0);
  if (bits > std::min(width(), 64U)) return false;
  std::uint64_t rest = negative ? -size : size;
  if (width() == 64) {
    AppendWord(rest, data_);
    return true;
  }
  const std::uint64_t fill = negative ? std::uint64_t{0xff} << 56 : 0;
  for (std::size_t left = stride(); left > 0; --left, rest = rest >> 8 | fill) data_.push_back(rest & 0xff);
  data_.back() &= TopByteMask();
  return true;
}

bool Column::AppendPlainDate(std::string_view text) {
  const std::optional<std::int64_t> days = type_ == Signed(32) ? ParseDate(text) : std::nullopt;
  if (!days) return false;
  AppendWord(static_cast<std::int32_t>(*days), data_);
  return true;
}

void Column::AppendText(std::string_view text) {
  if (AppendShortNumber(text, '.')) return;
  if (type_.is_spelling()) return AppendSpelling(text);
  if (format_ == kUuid) return AppendUuid(Trim(text));
  if (format_ == kDate) return AppendDate(Trim(text));
  if (format_.is_timestamp()) return AppendTimestamp(Trim(text));
  if (!type_.is_text() && !type_.is_float()) return AppendInteger(Trim(text));
  TextHash value{};
  try {
    if (type_.is_text()) {
      value = HashText(text, type_ == kCaselessText);
      CheckCharactersAreKnown(text);
    } else {
      const std::uint64_t bits = ParseFloat(Trim(text), type_);
      std::memcpy(value.data(), &bits, sizeof(bits));
    }
  } catch (const BadInput& error) {
    Fail(error.what());
  }
  data_.insert(data_.end(), value.data(), value.data() + stride());
  Wipe(value.data(), value.size());
}

void Column::AppendSpelling(std::string_view text) {
  SecretBytes row(stride());
  try {
    Spell(text, type_, row);
  } catch (const BadInput& error) {
    Fail(error.what());
  }
  data_.insert(data_.end(), row.begin(), row.end());
}

void Column::AppendUuid(std::string_view text) {
  std::optional<Uuid> uuid = ParseUuid(text);
  if (!uuid) Fail("is not a uuid; write its 32 hex digits, like a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11");
  AppendTwosComplement(*uuid, 0);
  Wipe(uuid->data(), uuid->size());
}

void Column::AppendDate(std::string_view text) {
  if (text.ends_with(kDaysSuffix)) return AppendInteger(text.substr(0, text.size() - kDaysSuffix.size()));
  const std::optional<std::int64_t> days = ParseDate(text);
  if (!days) Fail(ParseDate(SplitAtTime(text).date) ? kHasTimeOfDay : "is not a date; write it like 2026-03-01");
  AppendTwosComplement(AsBytes(std::span(&*days, 1)), *days < 0 ? 0xff : 0, " days from 1970-01-01");
}

void Column::AppendTimestamp(std::string_view text) {
  if (text.ends_with(kSecondsSuffix)) return AppendInteger(text.substr(0, text.size() - kSecondsSuffix.size()));
  std::int64_t microseconds = 0;
  try {
    microseconds = ParseTimestamp(text, format_);
  } catch (const BadInput& error) {
    Fail(error.what());
  }
  AppendTwosComplement(AsBytes(std::span(&microseconds, 1)), microseconds < 0 ? 0xff : 0);
}

void Column::AppendFloats(Bytes elements, std::size_t element_size) {
  if (element_size != stride()) throw BadInput("is {}, whose packed elements have {} bytes", type_.name(), stride());
  for (; !elements.empty(); elements = elements.subspan(element_size)) {
    std::uint64_t bits = 0;
    std::memcpy(&bits, elements.data(), element_size);
    bits = WithCanonicalNan(bits, type_);
    std::ranges::copy(AsBytes(std::span(&bits, 1)).first(element_size), std::back_inserter(data_));
  }
}

void Column::AppendInteger(std::string_view text) {
  if (type_.is_bool() || type_.kind == TypeKind::kBits) text = TruthAsDigit(text);
  if (type_.is_bool() && text != "0" && text != "1") Fail("is not a bool; write true or false, or 1 or 0");
  const bool negative = text.starts_with('-');
  if (negative || text.starts_with('+')) text.remove_prefix(1);
  const bool is_decimal = format_.notation == Format::Notation::kDecimal || format_.is_timestamp();
  const SecretBytes scaled = is_decimal ? Scaled(text) : SecretBytes();
  if (is_decimal) text = AsText(scaled);
  const int base = text.starts_with("0x") || text.starts_with("0X") ? 16 : 10;
  if (base == 16) text.remove_prefix(2);
  if (text.empty() || !std::ranges::all_of(text, [&](char c) { return DigitValue(c) < base; })) {
    Fail(fmt::format("is not an integer; write decimal digits with no point or separators, {}",
                     type_.kind == TypeKind::kBits ? "0x and hex digits, true or false" : "or 0x and hex digits"));
  }
  text.remove_prefix(std::min(text.size(), text.find_first_not_of('0')));
  if (text.size() > width() / 3 + 1) FailTooWide();

  if (constexpr std::size_t kDigitsInAWord = 15; text.size() <= kDigitsInAWord) {
    std::int64_t number = 0;
    for (const char digit : text) number = number * base + DigitValue(digit);
    if (negative) number = -number;
    return AppendTwosComplement(AsBytes(std::span(&number, 1)), number < 0 ? 0xff : 0);
  }
  // GMP's low-level functions work in our own memory, which is wiped.
  SecretBytes digits(text.size());
  std::ranges::transform(text, digits.begin(), DigitValue);
  SecretVector<mp_limb_t> limbs(digits.size() / (2 * sizeof(mp_limb_t)) + 2);
  std::fill(limbs.begin() + mpn_set_str(limbs.data(), digits.data(), digits.size(), base), limbs.end(), 0);
  const bool below_zero = negative && mpn_neg(limbs.data(), limbs.data(), static_cast<mp_size_t>(limbs.size())) != 0;
  AppendTwosComplement(AsBytes(limbs), below_zero ? 0xff : 0);
}

void Column::AppendPacked(Bytes elements, std::size_t element_size, bool is_signed) {
  if (element_size == 0 || elements.size() % element_size != 0) {
    throw BadInput("has {} bytes, which is no whole number of {}-byte elements", elements.size(), element_size);
  }
  if (type_.is_text() || type_.is_spelling()) throw BadInput("is text, which is given as texts and not packed");
  if (type_.is_float()) return AppendFloats(elements, element_size);
  if (element_size * 8 == width() && type_ != kFp &&
      (type_.kind == TypeKind::kBits || is_signed == type_.is_signed())) {
    data_.insert(data_.end(), elements.begin(), elements.end());
    return;
  }
  if (element_size == stride() && !is_signed && !type_.is_signed() && AreCanonical(elements)) {
    data_.insert(data_.end(), elements.begin(), elements.end());
    return;
  }
  const std::string_view hint = type_.is_signed() && !is_signed ? "; for negative elements, set is_signed" : "";
  for (; !elements.empty(); elements = elements.subspan(element_size)) {
    const int sign = (elements[element_size - 1] >> 7) & static_cast<int>(is_signed);
    AppendTwosComplement(elements.first(element_size), static_cast<std::uint8_t>(-sign), hint);
  }
}

// `fill` is the bytes that would follow `value`: 0xff for a negative one.
void Column::AppendTwosComplement(Bytes value, std::uint8_t fill, std::string_view hint) {
  const auto byte = [&](std::size_t index) { return index < value.size() ? value[index] : fill; };
  const std::size_t top = stride() - 1;
  // A sign bit, the highest that is kept, must match the dropped ones too.
  const int kept = TopByteMask() >> ((fill & 1) | static_cast<int>(type_.is_signed()));
  const bool may_be_negative = width() > 0 && (type_.is_signed() || type_.kind == TypeKind::kBits);
  int dropped = ((byte(top) ^ fill) & ~kept) | (may_be_negative ? 0 : fill);
  for (std::size_t i = top + 1; i < value.size(); ++i) dropped |= value[i] ^ fill;
  if (dropped != 0 || (type_ == kFp && value.size() >= stride() && !AreCanonical(value.first(stride()))))
    FailTooWide(hint);
  for (std::size_t i = 0; i < top; ++i) data_.push_back(byte(i));
  data_.push_back(byte(top) & TopByteMask());
}

bool Column::AreCanonical(Bytes rows) const {
  if (type_ == kFp) {
    SecretElements elements(rows.size() / sizeof(Block));
    std::ranges::copy(rows, AsMutableBytes(elements).begin());
    return FieldOf(FieldId::kPrime).AreCanonical(elements);
  }
  int tops = 0;
  for (std::size_t step = stride(), top = step - 1; top < rows.size(); top += step) tops |= rows[top];
  return (tops & ~TopByteMask()) == 0;
}

void Column::Randomise() {
  FillRandom(data_);
  Canonicalise();
}

void Column::Canonicalise() {
  for (std::size_t top = stride() - 1; top < data_.size(); top += stride()) data_[top] &= TopByteMask();
}

void Column::ReverseBits() {
  Column reversed(type_, format_, is_array_, rows());
  for (std::size_t row = 0, count = rows(); row < count; ++row) {
    for (std::size_t bit = 0; bit < width(); ++bit) reversed.SetBit(row, width() - 1 - bit, Bit(row, bit));
  }
  *this = std::move(reversed);
}

std::string Column::Text(std::size_t row) const {
  if (type_.is_bool()) return Bit(row, 0) == 1 ? "true" : "false";
  const Bytes value = bytes().subspan(row * stride(), stride());
  if (type_.is_text()) return ToHex(value);
  if (type_.is_spelling()) return ReadSpelling(value, type_);
  if (format_ == kUuid && value.size() == sizeof(Uuid)) return FormatUuid(value);
  if (type_.is_float()) {
    std::uint64_t bits = 0;
    std::memcpy(&bits, value.data(), value.size());
    return FormatFloat(bits, type_);
  }
  if (format_.is_timestamp() && type_ == Signed(64)) {
    std::int64_t microseconds = 0;
    std::memcpy(&microseconds, value.data(), value.size());
    std::optional<std::string> text = FormatTimestamp(microseconds, format_);
    return text ? *std::move(text) : IntegerText(row).append(kSecondsSuffix);
  }
  std::string number = IntegerText(row);
  if (format_ != kDate) return number;
  std::int64_t days = std::numeric_limits<std::int64_t>::max();
  std::from_chars(number.data(), number.data() + number.size(), days);
  return FormatDate(days).value_or(number.append(kDaysSuffix));
}

std::string Column::ShortIntegerText(std::size_t row) const {
  std::uint64_t size = 0;
  for (std::size_t i = stride(); i-- > 0;) size = size << 8 | data_[row * stride() + i];
  const bool negative = type_.is_signed() && Bit(row, width() - 1) == 1;
  if (negative) size = -size & ~std::uint64_t{0} >> (64 - width());
  std::array<char, kMaxDecimalPlaces + sizeof("-18446744073709551615.")> text;
  char* start = text.data() + text.size();
  for (std::uint32_t digits = 0; size > 0 || digits <= format_.places; ++digits, size /= 10) {
    if (digits == format_.places && digits > 0) *--start = '.';
    *--start = static_cast<char>('0' + size % 10);
  }
  if (negative) *--start = '-';
  return {start, text.data() + text.size()};
}

std::string Column::IntegerText(std::size_t row) const {
  if (width() <= 64 && format_ != kHex && format_.places <= kMaxDecimalPlaces) return ShortIntegerText(row);
  const int base = format_.notation == Format::Notation::kHex ? 16 : 10;
  const bool negative = type_.is_signed() && Bit(row, width() - 1) == 1;
  SecretVector<mp_limb_t> limbs(DivideRoundingUp(stride(), sizeof(mp_limb_t)) + 1);
  auto used = static_cast<mp_size_t>(limbs.size() - 1);
  const MutableBytes value = AsMutableBytes(limbs);
  std::ranges::fill(value, negative ? 0xff : 0);
  std::ranges::copy(bytes().subspan(row * stride(), stride()), value.begin());
  if (negative) {
    value[stride() - 1] |= ~TopByteMask();
    mpn_neg(limbs.data(), limbs.data(), used);
  }
  while (used > 0 && limbs[used - 1] == 0) --used;
  std::string digits(limbs.size() * sizeof(mp_limb_t) * 3, '\0');
  digits.resize(used == 0 ? 0 : mpn_get_str(AsMutableBytes(digits).data(), base, limbs.data(), used));
  digits.erase(0, digits.find_first_not_of('\0'));
  for (char& digit : digits) digit = static_cast<char>(digit + (digit < 10 ? '0' : 'a' - 10));
  const std::size_t least = std::max<std::size_t>(format_.places + 1, base == 16 ? DivideRoundingUp(width(), 4) : 0);
  if (digits.size() < least) digits.insert(0, least - digits.size(), '0');
  if (format_.places > 0) digits.insert(digits.end() - format_.places, '.');
  return fmt::format("{}{}{}", negative ? "-" : "", base == 16 ? "0x" : "", digits);
}

std::string Column::Packed(std::size_t first, std::size_t rows) const {
  std::string elements(AsText(bytes().subspan(first * stride(), rows * stride())));
  if (!type_.is_signed() || width() % 8 == 0) return elements;
  for (std::size_t row = 0; row < rows; ++row) {
    AsMutableBytes(elements)[(row + 1) * stride() - 1] |= -Bit(first + row, width() - 1) & ~TopByteMask();
  }
  return elements;
}

void Column::FailAt(std::size_t row, std::string_view problem) const {
  if (is_array_) throw BadInput("at index {} {}", row, problem);
  throw BadInput("{}", problem);
}

void Column::FailTooWide(std::string_view hint) const {
  if (type_.kind == TypeKind::kBits) Fail(fmt::format("is too wide: it does not fit in {} bits", width()));
  std::string range = type_.range();
  if (format_.places > 0 && width() <= 128) {
    Column ends(type_, format_, true, 2);
    for (std::uint32_t bit = 0; bit < width(); ++bit)
      ends.SetBit(type_.is_signed() && bit + 1 == width() ? 0 : 1, bit, 1);
    range = fmt::format("{} to {} as {}", ends.Text(0), ends.Text(1), format_.name());
  }
  throw OutOfRange("{}is out of range: {} holds {}{}", is_array_ ? fmt::format("at index {} ", rows()) : "",
                   type_.name(), range, hint);
}

}  // namespace duet
