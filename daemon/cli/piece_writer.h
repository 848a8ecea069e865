// What results of any size are written with.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <utility>

#include "daemon/cli/output.h"
#include "daemon/system/files.h"

namespace duet {

// Gathers text, and passes it on in large pieces.
class PieceWriter {
 public:
  explicit PieceWriter(TextSink write) : write_(std::move(write)) {}

  std::string& text() { return text_; }
  void FlushIfFull() {
    if (text_.size() > 64 * kKiB) Flush();
  }
  void Flush() {
    write_(text_);
    text_.clear();
  }

 private:
  TextSink write_;
  std::string text_;
};

using WritesPieces = std::function<void(PieceWriter&)>;

void WriteToStandardOutput(std::string_view text);
// The file is replaced only once it is whole.
void WritePrivateFile(const Path& file, const WritesPieces& write);
// The object with a last member, "outputs", whose value `write` gives.
void PrintJsonWithOutputs(const Json& object, const WritesPieces& write);

// A Json value for each row would take several times as long.
void AppendJsonString(const std::string& text, std::string& json);
// As AppendCsvText, but a negative number, which starts as a formula does, stays as it is.
void AppendCsvCell(std::string_view text, std::string& line);

}  // namespace duet
