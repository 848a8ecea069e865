// The rows of a view, as a party learns them: what is stored, sent to clients and printed.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "engine/values/column.h"
#include "engine/values/text_rows.h"

namespace duet {

// One column of a view.
struct ViewCells {
  std::string name;
  std::string type;  // As SQL writes it.
  // An array with zeros for NULL: a bool, an f32 or f64, a u128 for a uuid, or a signed integer of 16 bits, 32 or a
  // multiple of 64, with its format. If its type is kText, it has no rows, and `texts` has them.
  Column values;
  TextRows texts;       // Empty for NULL.
  SecretBytes present;  // For each row 1, or 0 if it is NULL.

  bool is_text() const { return values.type().is_text(); }
  std::size_t rows() const { return present.size(); }
  bool IsNull(std::size_t row) const { return present[row] == 0; }
  // As PostgreSQL prints it, in UTC. A NULL is empty.
  std::string Text(std::size_t row) const;
};

struct ViewRows {
  std::string name;
  std::uint64_t rows = 0;
  std::vector<ViewCells> columns;

  std::uint64_t memory() const;
};

using Views = std::vector<ViewRows>;

// The form that is stored. Its first byte is its version.
SecretBytes EncodeViews(std::span<const ViewRows> views);
// Zeros may follow the end. Throws SystemError if the bytes are damaged or of a newer release.
Views DecodeViews(Bytes bytes);

}  // namespace duet
