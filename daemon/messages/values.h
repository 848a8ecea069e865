// Values as API messages, for both ends of the API.
#pragma once

#include <optional>

#include "duet/v1/duet.pb.h"
#include "engine/base/errors.h"
#include "engine/base/text.h"
#include "engine/values/shares.h"

namespace duet {

void WriteRows(const Column& column, std::size_t first, std::size_t rows, v1::PackedArray& message);
// With no rows. Throws BadInput.
Column EmptyColumn(std::string_view type, std::string_view format, bool is_array);

// For a message with the fields type, format and share.
void WriteKind(const Column& column, auto& message) {
  message.set_type(column.type().name());
  message.set_format(column.format().name());
  if (const std::optional<ShareLabel>& share = column.share()) {
    message.mutable_share()->set_tag(ToHex(share->tag));
    message.mutable_share()->set_half(share->half);
  }
}

Column ReadKind(const auto& message, bool is_array) {
  Column column = EmptyColumn(message.type(), message.format(), is_array);
  if (message.has_share()) column.set_share(ParseLabel(message.share().tag(), message.share().half()));
  return column;
}

}  // namespace duet
