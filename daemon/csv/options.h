// How to read CSV files, as it was typed. What is left empty is found from each file.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace duet {

struct CsvOptions {
  std::vector<std::string> columns;  // NAME=HEADER
  std::vector<std::string> kept;     // Headers.
  std::string decimal_mark;          // "point" or "comma".
  std::string date_order;            // "dmy", "mdy" or "ymd".
  std::uint32_t first_year = 0;      // Of the hundred that two digits can stand for.
  // Each of these may start with "FILE=".
  std::vector<std::string> encodings;
  std::vector<std::string> header_lines;
  std::vector<std::string> skipped_lines;
  std::vector<std::string> data_lines;
};

}  // namespace duet
