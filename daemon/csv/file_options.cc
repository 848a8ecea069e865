#include "daemon/csv/file_options.h"

#include <algorithm>
#include <functional>
#include <limits>

#include "daemon/csv/header.h"
#include "engine/base/decoder.h"
#include "engine/base/errors.h"
#include "engine/base/text.h"

namespace duet {
namespace {

void AddLines(std::string_view list, Lines& lines) {
  for (const std::string_view item : Split(list, ',')) {
    const std::vector<std::string_view> ends = Split(item, '-');
    const std::uint64_t first = ParseUnsigned(Trim(ends.front())).value_or(0);
    const std::uint64_t last = Trim(ends.back()).empty() ? std::numeric_limits<std::uint64_t>::max()
                                                         : ParseUnsigned(Trim(ends.back())).value_or(0);
    if (Trim(item) == "last") {
      lines.has_last = true;
    } else if (ends.size() <= 2 && first > 0 && first <= last) {
      lines.ranges.push_back({first, last});
    } else {
      throw BadInput("'{}' names no lines; write them like 7, 7-9, 7- or last, with commas between", Printable(item));
    }
  }
}

}  // namespace

std::vector<FileOptions> OptionsOfFiles(const CsvOptions& options, std::span<const InputFile> files) {
  std::vector<FileOptions> all;
  for (const InputFile& file : files) all.push_back({.name = file.name, .is_only_file = files.size() == 1});

  using Setter = std::function<void(FileOptions&, const std::string& value, bool names_file)>;
  const auto apply = [&](std::string_view option, const std::vector<std::string>& arguments, const Setter& set) {
    for (const std::string& argument : arguments) {
      const std::size_t value = argument.rfind('=') + 1;
      const std::string target = argument.substr(0, std::max<std::size_t>(value, 1) - 1);
      bool is_used = target.empty();
      for (std::size_t i = 0; i < files.size(); ++i) {
        if (!target.empty() && target != files[i].name && target != files[i].party) continue;
        Reading(option, [&] { set(all[i], argument.substr(value), !target.empty()); });
        is_used = true;
      }
      if (!is_used) throw BadInput("{}: the command gives no file '{}'", option, Printable(target));
    }
  };
  const auto into = [](Lines FileOptions::* lines) {
    return [lines](FileOptions& file, const std::string& value, bool names_file) {
      if (!names_file && !file.is_only_file)
        throw BadInput("there are several files, so say which, like {}{}", file.prefix(), Printable(value));
      AddLines(value, file.*lines);
    };
  };

  // An option that names its file outranks one for all files.
  apply("--encoding", options.encodings, [](FileOptions& file, const std::string& value, bool names_file) {
    const Decoder known(value);
    if (file.is_encoding_its_own && !names_file) return;
    file.encoding = value;
    file.is_encoding_its_own = names_file;
  });
  apply("--header-line", options.header_lines, [](FileOptions& file, const std::string& value, bool names_file) {
    const std::uint64_t line = ParseUnsigned(value).value_or(0);
    if (names_file || file.header_line == 0) file.header_line = line;
    if (line == 0 || line > kMaxTitleLines + 1)
      throw BadInput("'{}' is not a line from 1 to {}", Printable(value), kMaxTitleLines + 1);
  });
  apply("--skip-line", options.skipped_lines, into(&FileOptions::skipped));
  apply("--data-line", options.data_lines, into(&FileOptions::data));
  return all;
}

}  // namespace duet
