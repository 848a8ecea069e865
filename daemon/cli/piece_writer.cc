#include "daemon/cli/piece_writer.h"

#include "daemon/csv/spellings.h"
#include "engine/base/ascii.h"

namespace duet {

void WriteToStandardOutput(std::string_view text) { fmt::print("{}", text); }

void WritePrivateFile(const Path& file, const WritesPieces& write) {
  StreamFileAtomically(file, kPrivateFile, [&](const TextSink& sink) {
    PieceWriter out(sink);
    write(out);
    out.Flush();
  });
}

void PrintJsonWithOutputs(const Json& object, const WritesPieces& write) {
  PieceWriter out(WriteToStandardOutput);
  out.text() = JsonText(object);
  out.text().pop_back();
  out.text() += object.empty() ? R"("outputs":)" : R"(,"outputs":)";
  write(out);
  out.text() += "}\n";
  out.Flush();
}

void AppendJsonString(const std::string& text, std::string& json) {
  if (!ascii::IsPrintable(text) || ascii::HasAny(text, '"', '\\')) {
    json += JsonText(text);
  } else {
    ((json += '"') += text) += '"';
  }
}

void AppendCsvCell(std::string_view text, std::string& line) {
  if (text.starts_with('-') && text.find_first_not_of("0123456789.e+-") == std::string_view::npos &&
      PlainNumber(text, '.')) {
    line += text;
  } else {
    AppendCsvText(text, line);
  }
}

}  // namespace duet
