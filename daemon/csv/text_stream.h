// A file or a pipe as UTF-8, a piece at a time.
#pragma once

#include <fstream>
#include <optional>
#include <string>
#include <string_view>

#include "daemon/csv/file_options.h"
#include "engine/base/decoder.h"

namespace duet {

class TextStream {
 public:
  // The file is in the encoding of its byte-order mark, or else of the options, or else in UTF-8. Throws BadInput.
  TextStream(const std::string& path, const FileOptions& options);

  // What has been read and not yet dropped, without a byte-order mark.
  std::string_view text() const { return std::string_view(text_).substr(dropped_); }
  void Drop(std::size_t bytes) { dropped_ += bytes; }
  // Returns false at the end. Throws BadInput, which names the line, at bytes that are not of the encoding.
  bool ReadMore();
  bool has_ended() const { return has_ended_; }

 private:
  void ReadRaw();
  void CheckSharedEncoding();
  void Decode();

  const FileOptions& options_;
  std::ifstream file_;
  std::optional<Decoder> decoder_;
  bool has_mark_ = false;
  bool may_be_misnamed_ = false;  // --encoding may be meant for another file, and this one has been ASCII so far.
  std::string raw_;
  std::string text_;
  std::size_t dropped_ = 0;
  bool has_ended_ = false;
};

}  // namespace duet
