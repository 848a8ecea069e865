// The files that a query's tables were read from, so that an error can name their lines.
#pragma once

#include <functional>
#include <map>
#include <string>

#include "daemon/csv/row_lines.h"
#include "engine/values/inputs.h"

namespace duet {

struct TableFile {
  std::string path;
  RowLines lines;
};

// By table.
using TableFiles = std::map<std::size_t, TableFile>;

// Runs `check`. If that finds a repeated key, the error names the file and the two lines.
void NamingLinesOfRepeats(const Signature& signature, const TableFiles& files, const std::function<void()>& check);

// The daemon's check of keys, for `inputs` in which the columns of `texts` have not been hashed.
void CheckKeysInFiles(const Signature& signature, const TableFiles& files, Values inputs,
                      const std::map<std::size_t, TextRows>& texts);

}  // namespace duet
