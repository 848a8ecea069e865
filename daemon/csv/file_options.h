// The options that can differ between the files of one command.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "daemon/csv/options.h"

namespace duet {

// An argument of --inputs or --table.
struct InputFile {
  std::string party;  // Or the table. Empty if it names none.
  std::string name;
};

struct LineRange {
  std::uint64_t first;
  std::uint64_t last;

  bool Has(std::uint64_t line) const { return line >= first && line <= last; }
};

struct Lines {
  std::vector<LineRange> ranges;
  bool has_last = false;  // The last line that is not empty.
};

struct FileOptions {
  std::string name;
  bool is_only_file = true;
  std::optional<std::string> encoding;
  bool is_encoding_its_own = false;  // The option named this file.
  std::uint64_t header_line = 0;
  Lines skipped;
  Lines data;

  // What goes before an option's value to make it hold for this file alone.
  std::string prefix() const { return is_only_file ? "" : name + "="; }
};

// One for each file. Throws BadInput if an option is malformed, or names none of the files.
std::vector<FileOptions> OptionsOfFiles(const CsvOptions& options, std::span<const InputFile> files);

}  // namespace duet
