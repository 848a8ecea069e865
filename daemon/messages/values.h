// Values as API messages, for both ends of the API.
#pragma once

#include <optional>

#include "duet/v1/duet.pb.h"
#include "engine/base/errors.h"
#include "engine/base/text.h"
#include "engine/values/shares.h"

namespace duet {

void WritePacked(const Column& column, std::size_t first, std::size_t rows, v1::PackedArray& message);
// These have no rows, and throw BadInput.
Column EmptyColumn(std::string_view type, std::string_view format, bool is_array);
Column EmptyShare(std::string_view type, std::string_view format, bool is_array, const ShareLabel& label);

void WriteLabel(const ShareLabel& label, v1::Share& message);
ShareLabel ReadLabel(const v1::Share& message);

// An output's rows, for a message with the fields packed and texts.
void WriteRows(const Column& column, std::size_t first, std::size_t rows, auto& message) {
  if (!column.type().is_spelling()) return WritePacked(column, first, rows, *message.mutable_packed());
  v1::TextArray& texts = *message.mutable_texts();
  for (std::size_t row = first; row < first + rows; ++row) texts.add_values(column.Text(row));
}
void AppendRows(const v1::ReadOutputsResponse& piece, Column& column);

// For a message with the fields type, format and share.
void WriteKind(const Column& column, auto& message) {
  message.set_type(column.type().name());
  message.set_format(column.format().name());
  if (column.share()) WriteLabel(*column.share(), *message.mutable_share());
}

Column ReadKind(const auto& message, bool is_array) {
  if (!message.has_share()) return EmptyColumn(message.type(), message.format(), is_array);
  return EmptyShare(message.type(), message.format(), is_array, ReadLabel(message.share()));
}

}  // namespace duet
