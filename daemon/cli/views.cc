#include "daemon/cli/views.h"

#include <algorithm>

#include "daemon/cli/piece_writer.h"
#include "engine/base/ascii.h"
#include "engine/base/text.h"
#include "engine/values/text_hash.h"

namespace duet {
namespace {

constexpr std::string_view kViewInName = "{view}";
// One long text would otherwise pad every other row of its column to that width.
constexpr std::size_t kWidestAlignedCell = 200;

bool IsJsonName(const std::string& file) { return Lowercase(file).ends_with(".json"); }

// A view's name may hold any character, and must not choose the folder.
std::string FileOfView(const std::string& file, std::string_view view) {
  const std::size_t place = file.rfind(kViewInName);
  if (place == std::string::npos) return file;
  std::string safe;
  for (const char c : view) {
    const bool is_plain = ascii::IsDigit(c) || (c >= 'a' && c <= 'z') || c == '_' || c == '-';
    safe += is_plain ? std::string(1, c) : fmt::format("%{:02X}", static_cast<std::uint8_t>(c));
  }
  return std::string(file).replace(place, kViewInName.size(), safe);
}

void CheckRoomForViews(const std::string& file, std::size_t views) {
  if (views < 2 || IsJsonName(file) || file.find(kViewInName) != std::string::npos) return;
  throw BadInput(
      "--output {}: a CSV file holds one view, and there are {}; put {} in the name to write a file for each, like "
      "--output result-{}.csv, or write them all to a .json file",
      file, views, kViewInName, kViewInName);
}

void AppendJsonCell(const ViewCells& cells, std::size_t row, std::string& json) {
  if (cells.IsNull(row)) {
    json += "null";
  } else if (cells.values.type().is_bool()) {
    json += cells.values.Text(row);
  } else {
    AppendJsonString(cells.Text(row), json);
  }
}

void WriteViewsAsJson(std::span<const ViewRows> views, PieceWriter& out) {
  std::string& json = out.text();
  json += '{';
  for (const ViewRows& view : views) {
    json += fmt::format("{}{}:[", &view == views.data() ? "" : ",", JsonText(view.name));
    std::vector<std::string> keys;
    keys.reserve(view.columns.size());
    for (const ViewCells& cells : view.columns) keys.push_back((keys.empty() ? "" : ",") + JsonText(cells.name) + ':');
    for (std::size_t row = 0; row < view.rows; ++row) {
      json += row == 0 ? "{" : ",{";
      for (std::size_t column = 0; column < keys.size(); ++column)
        AppendJsonCell(view.columns[column], row, json += keys[column]);
      json += '}';
      out.FlushIfFull();
    }
    json += ']';
  }
  json += '}';
}

// As in PostgreSQL's own CSV, a NULL is nothing and an empty text is a pair of quotes.
void AppendViewCsvCell(const ViewCells& cells, std::size_t row, std::string& line) {
  if (!cells.is_text() || cells.IsNull(row)) {
    line += cells.Text(row);
  } else if (cells.texts[row].empty()) {
    line += "\"\"";
  } else {
    AppendCsvCell(cells.texts[row], line);
  }
}

void WriteViewAsCsv(const ViewRows& view, PieceWriter& out) {
  const auto write_line = [&](const auto& append_cell) {
    const std::size_t start = out.text().size();
    for (const ViewCells& cells : view.columns) {
      if (&cells != view.columns.data()) out.text() += ',';
      append_cell(cells);
    }
    // An empty line would be no row.
    out.text() += out.text().size() == start ? "\"\"\n" : "\n";
    out.FlushIfFull();
  };
  write_line([&](const ViewCells& cells) { AppendCsvText(cells.name, out.text()); });
  for (std::size_t row = 0; row < view.rows; ++row)
    write_line([&](const ViewCells& cells) { AppendViewCsvCell(cells, row, out.text()); });
}

void WriteViewFiles(const Views& views, const std::string& file) {
  CheckRoomForViews(file, views.size());
  const auto write = [&](std::span<const ViewRows> some, const std::string& name) {
    WritePrivateFile(name, [&](PieceWriter& out) {
      if (!IsJsonName(file)) return some.empty() ? void() : WriteViewAsCsv(some.front(), out);
      WriteViewsAsJson(some, out);
      out.text() += '\n';
    });
  };
  if (file.find(kViewInName) == std::string::npos) return write(views, file);
  for (const ViewRows& view : views) write({&view, 1}, FileOfView(file, view.name));
}

// Prints a view as psql does, with numbers on the right, and NULL as a blank.
class ViewPrinter {
 public:
  explicit ViewPrinter(const ViewRows& view) : view_(view) {
    for (const ViewCells& cells : view.columns) {
      std::size_t width = ColumnsOnTerminal(WithControlsEscaped(cells.name));
      for (std::size_t row = 0; row < view.rows; ++row) width = std::max(width, ColumnsOnTerminal(Cell(cells, row)));
      widths_.push_back(std::min(width, kWidestAlignedCell));
    }
  }

  void Print(PieceWriter& out) const {
    out.text() += WithControlsEscaped(view_.name) + '\n';
    PrintLine([](const ViewCells& cells) { return WithControlsEscaped(cells.name); }, out);
    for (std::size_t i = 0; i < widths_.size(); ++i) (out.text() += i == 0 ? "" : "+").append(widths_[i] + 2, '-');
    out.text() += '\n';
    for (std::size_t row = 0; row < view_.rows; ++row)
      PrintLine([&](const ViewCells& cells) { return Cell(cells, row); }, out);
    out.text() += fmt::format("({})\n", Counted(view_.rows, "row"));
  }

 private:
  // A partner may have chosen the characters of a text.
  static std::string Cell(const ViewCells& cells, std::size_t row) {
    return cells.is_text() ? WithControlsEscaped(cells.texts[row]) : cells.Text(row);
  }

  static bool IsNumber(const Column& values) {
    const bool is_counted = values.format() == Format{} || values.format().notation == Format::Notation::kDecimal;
    return values.type().is_float() || (values.type().is_integer() && is_counted);
  }

  void PrintLine(const auto& text_of, PieceWriter& out) const {
    std::string& line = out.text();
    for (std::size_t i = 0; i < widths_.size(); ++i) {
      const std::string text = text_of(view_.columns[i]);
      const std::size_t spaces = widths_[i] - std::min(widths_[i], ColumnsOnTerminal(text));
      const bool is_number = IsNumber(view_.columns[i].values);
      (line += i == 0 ? " " : " | ")
          .append(is_number ? spaces : 0, ' ')
          .append(text)
          .append(is_number ? 0 : spaces, ' ');
    }
    line.erase(line.find_last_not_of(' ') + 1) += '\n';
    out.FlushIfFull();
  }

  const ViewRows& view_;
  std::vector<std::size_t> widths_;
};

}  // namespace

void CheckViewsFile(const std::string& file, const Signature& signature, std::optional<Party> party,
                    const std::vector<std::string>& inputs) {
  if (file.empty()) return;
  std::size_t views = 0;
  for (const ViewPort& view : signature.views) {
    if (party && !Includes(view.audience, *party)) continue;
    CheckWritable(FileOfView(file, view.name), inputs);
    ++views;
  }
  CheckRoomForViews(file, views);
}

void DeliverViews(const Views& views, const std::string& file, const Json* json) {
  if (!file.empty()) {
    WriteViewFiles(views, file);
    if (json != nullptr) PrintJson(*json);
    return;
  }
  if (json != nullptr) return PrintJsonWithOutputs(*json, [&](PieceWriter& out) { WriteViewsAsJson(views, out); });
  PieceWriter out(WriteToStandardOutput);
  for (const ViewRows& view : views) {
    if (&view != views.data()) out.text() += '\n';
    ViewPrinter(view).Print(out);
  }
  out.Flush();
}

}  // namespace duet
