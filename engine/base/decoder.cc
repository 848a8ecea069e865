#include "engine/base/decoder.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <utility>

#include "engine/base/errors.h"
#include "engine/base/printable.h"

namespace duet {
namespace {

// With a count that fits in a byte, the compiler takes a whole vector of bytes at once.
std::uint64_t CountOf(char wanted, std::string_view text) {
  constexpr std::size_t kRun = 240;
  std::uint64_t count = 0;
  for (std::size_t at = 0; at < text.size(); at += kRun) {
    std::uint8_t in_run = 0;
    for (const char c : text.substr(at, kRun)) in_run += c == wanted ? 1 : 0;
    count += in_run;
  }
  return count;
}

bool IsAllAscii(std::string_view text) {
  std::uint8_t all = 0;
  for (const char c : text) all |= static_cast<std::uint8_t>(c);
  return all < 0x80;
}

}  // namespace

std::optional<std::string> TakeByteOrderMark(std::string_view& bytes) {
  // The mark of UTF-32LE starts with that of UTF-16LE.
  constexpr auto kMarks = std::to_array<std::pair<std::string_view, const char*>>({{"\xef\xbb\xbf", "UTF-8"},
                                                                                   {{"\xff\xfe\0\0", 4}, "UTF-32LE"},
                                                                                   {{"\0\0\xfe\xff", 4}, "UTF-32BE"},
                                                                                   {"\xff\xfe", "UTF-16LE"},
                                                                                   {"\xfe\xff", "UTF-16BE"}});
  for (const auto& [mark, encoding] : kMarks) {
    if (!bytes.starts_with(mark)) continue;
    bytes.remove_prefix(mark.size());
    return encoding;
  }
  return std::nullopt;
}

Decoder::Decoder(std::string encoding) : encoding_(std::move(encoding)) {
  // iconv would take no name for the locale's encoding, and what follows a slash for leave to drop characters.
  if (!encoding_.empty() && encoding_.find('/') == std::string::npos) {
    iconv_t state = iconv_open("UTF-8", encoding_.c_str());
    if (reinterpret_cast<std::intptr_t>(state) != -1) state_.reset(state);
  }
  if (!state_)
    throw BadInput("the encoding '{}' is unknown; `iconv --list` has the names, like windows-1252",
                   Printable(encoding_));
}

int Decoder::Run(char** in, std::size_t& left, std::string& to) {
  constexpr std::size_t kSpareRoom = 64;
  const std::size_t before = to.size();
  int error = E2BIG;
  // Most large files are ASCII, on which iconv takes longer than all the rest of their reading.
  if (in != nullptr && encoding_ == "UTF-8" && IsAllAscii({*in, left})) {
    to.append(*in, left);
    left = 0;
    error = 0;
  }
  while (error == E2BIG) {
    const std::size_t start = to.size();
    std::size_t room = left + kSpareRoom;
    to.resize(start + room);
    char* out = &to[start];
    error = iconv(state_.get(), in, &left, &out, &room) == static_cast<std::size_t>(-1) ? errno : 0;
    to.resize(to.size() - room);
  }
  const std::string_view added = std::string_view(to).substr(before);
  feeds_ += CountOf('\n', added);
  if (feeds_ == 0) returns_ += CountOf('\r', added);
  return error;
}

void Decoder::Convert(std::string_view& from, bool is_last, std::string& to) {
  char* in = const_cast<char*>(from.data());  // NOLINT(cppcoreguidelines-pro-type-const-cast): iconv only reads it.
  std::size_t left = from.size();
  int error = from.empty() ? 0 : Run(&in, left, to);
  from.remove_prefix(from.size() - left);
  // In some encodings an accent follows its letter, so iconv holds each letter until it has seen the next.
  if (error == 0 && is_last) error = Run(nullptr, left, to);
  if (error != 0 && (error != EINVAL || is_last))
    throw BadInput("line {} has bytes that are not {}", 1 + (feeds_ > 0 ? feeds_ : returns_), Printable(encoding_));
}

}  // namespace duet
