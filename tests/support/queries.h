// Queries for tests, between the parties a and b, with their tables as columns of cells.
#pragma once

#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include "engine/frontend/program.h"

namespace duet {

// By a name like "t.x". An empty cell is NULL.
using QueryCells = std::map<std::string, std::vector<std::string>>;

inline Program QueryFrom(const std::string& statements) {
  return Program(ProgramSource{.file = "q.sql", .text = "CREATE SCHEMA a; CREATE SCHEMA b;\n" + statements});
}

// Columns that the query does not read are left out.
inline Values InputsFrom(const Program& query, const QueryCells& cells, bool is_verified = false) {
  InputCollector inputs(query.signature(), std::nullopt);
  for (const auto& [name, column] : cells) {
    if (std::ranges::count(query.signature().inputs, name, &InputPort::name) == 0) continue;
    const std::size_t index = inputs.Open(name, true);
    for (const std::string& cell : column) inputs.AddText(index, cell);
  }
  for (std::size_t table = 0; table < query.signature().tables.size(); ++table)
    inputs.CountRows(table, cells.lower_bound(query.signature().tables[table].name + '.')->second.size());
  return query.Prepare(std::move(inputs), is_verified);
}

// `rows` has a length for each table.
inline Computation GraphFor(const Program& query, const std::vector<std::uint64_t>& rows, bool is_verified = false) {
  const Values none(query.signature().inputs.size());
  Shape shape = ShapeOf(query.signature(), none);
  std::ranges::copy(rows, shape.lengths.begin());
  shape.is_verified = is_verified;
  return query.Unroll(query.signature(), shape, none);
}

}  // namespace duet
