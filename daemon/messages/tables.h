// Tables and views as API messages, for both ends of the API.
#pragma once

#include "duet/v1/duet.pb.h"
#include "engine/relational/view_rows.h"

namespace duet {

// `present` has a byte for each row.
void WriteValid(Bytes present, v1::TableColumn& message);
// Throws BadInput unless `valid` is empty or has a bit for each row.
void CheckValid(const v1::TableColumn& message, std::size_t rows);
// The message has passed that check.
inline bool IsValid(const v1::TableColumn& message, std::size_t row) {
  return message.valid().empty() || ((AsBytes(message.valid())[row / 8] >> (row % 8)) & 1) != 0;
}
std::size_t RowsOf(const v1::TableColumn& message);

// Writes the rows from `first` on, packed where they can be, until there are about `most_bytes`. Returns the next row.
std::size_t WritePiece(const ViewRows& view, std::size_t first, std::size_t most_bytes, v1::Table& message);
// The inverse. The piece continues the last view if it has that name.
void AppendPiece(const v1::Table& piece, Views& views);

void WriteAsTexts(const ViewRows& view, v1::Table& message);
// WriteAsTexts writes no more than this.
std::uint64_t MostBytesAsTexts(const ViewRows& view);

}  // namespace duet
