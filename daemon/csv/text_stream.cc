#include "daemon/csv/text_stream.h"

#include <algorithm>
#include <cerrno>
#include <utility>

#include "daemon/csv/binary_formats.h"
#include "engine/base/bytes.h"
#include "engine/base/errors.h"
#include "engine/base/text.h"
#include "engine/values/text_hash.h"

namespace duet {
namespace {

constexpr std::size_t kPieceBytes = 256 * kKiB;

}  // namespace

TextStream::TextStream(const std::string& path, const FileOptions& options)
    : options_(options), file_(path, std::ios::binary) {
  if (!file_) throw BadInput("it cannot be read: {}", ErrnoText(errno));
  ReadRaw();
  RefuseBinaryFormat(raw_);
  std::string_view rest = raw_;
  const std::optional<std::string> marked = TakeByteOrderMark(rest);
  raw_.erase(0, raw_.size() - rest.size());
  const std::string encoding = marked.value_or(options.encoding.value_or("UTF-8"));
  decoder_.emplace(encoding);
  has_mark_ = marked.has_value();
  may_be_misnamed_ = !options.is_encoding_its_own && !Lowercase(encoding).starts_with("utf");
  Decode();
  if (text().substr(0, text().find('\n')).find('\0') != std::string_view::npos) {
    throw BadInput(
        "line 1 has a zero byte, so this is a binary file, or UTF-16 with no byte-order mark; for that, add --encoding "
        "{}utf-16le or utf-16be",
        options.prefix());
  }
}

void TextStream::ReadRaw() {
  const std::size_t start = raw_.size();
  raw_.resize(start + kPieceBytes);
  file_.read(&raw_[start], kPieceBytes);
  if (file_.bad()) throw BadInput("it cannot be read: {}", ErrnoText(errno));
  raw_.resize(start + file_.gcount());
  has_ended_ = file_.eof();
}

// Most encodings take any bytes, and so would turn the UTF-8 of a command's other file into wrong letters.
void TextStream::CheckSharedEncoding() {
  const std::string_view lines = std::string_view(raw_).substr(0, has_ended_ ? raw_.size() : raw_.find_last_of("\r\n"));
  if (std::ranges::all_of(lines, [](unsigned char byte) { return byte < 0x80; })) return;
  may_be_misnamed_ = false;
  if (IsUtf8(lines)) {
    throw BadInput(
        "it reads as UTF-8 too, so --encoding may not be meant for it; name each file that is in {0}, like "
        "--encoding FILE={0}",
        Printable(options_.encoding.value()));
  }
}

void TextStream::Decode() {
  if (may_be_misnamed_) CheckSharedEncoding();
  text_.erase(0, std::exchange(dropped_, 0));
  std::string_view rest = raw_;
  try {
    decoder_.value().Convert(rest, has_ended_, text_);
  } catch (const BadInput& error) {
    if (has_mark_) throw BadInput("{}, which its byte-order mark says; save the file again as UTF-8", error.what());
    throw BadInput("{0}; save the file again as UTF-8, or name its encoding, like --encoding {1}windows-1252",
                   error.what(), options_.prefix());
  }
  raw_.erase(0, raw_.size() - rest.size());
}

bool TextStream::ReadMore() {
  if (has_ended_) return false;
  ReadRaw();
  Decode();
  return true;
}

}  // namespace duet
