#include "daemon/messages/values.h"

#include "engine/values/spelling.h"

namespace duet {

void WritePacked(const Column& column, std::size_t first, std::size_t rows, v1::PackedArray& message) {
  message.set_element_size(column.stride());
  message.set_is_signed(column.type().is_signed());
  message.set_data(column.Packed(first, rows));
}

Column EmptyColumn(std::string_view type, std::string_view format, bool is_array) {
  const std::optional<Type> known_type = ParseType(type);
  const std::optional<Format> known_format = ParseFormat(format);
  if (!known_type || !known_format || !WhyFormatIsUnfit(*known_format, *known_type).empty())
    throw BadInput("this release knows no type '{}' in the format '{}'", Printable(type), Printable(format));
  return {*known_type, *known_format, is_array};
}

Column EmptyShare(std::string_view type, std::string_view format, bool is_array, const ShareLabel& label) {
  if (type.empty()) throw BadInput("a share needs its type, like u64");
  Column share = EmptyColumn(type, format, is_array);
  if (!share.type().is_integer() && !share.type().is_bool())
    throw BadInput("shares are of bool and integers, and not of {}", share.type().name());
  share.set_share(label);
  return share;
}

void WriteLabel(const ShareLabel& label, v1::Share& message) {
  message.set_tag(ToHex(label.tag));
  message.set_half(label.half);
  if (label.mark) message.set_mark(*label.mark);
}

ShareLabel ReadLabel(const v1::Share& message) {
  return ParseLabel(message.tag(), message.half(), message.has_mark() ? std::optional(message.mark()) : std::nullopt);
}

void AppendRows(const v1::ReadOutputsResponse& piece, Column& column) {
  const v1::PackedArray& packed = piece.packed();
  if (!column.type().is_spelling())
    return column.AppendPacked(AsBytes(packed.data()), packed.element_size(), packed.is_signed());
  for (const std::string& text : piece.texts().values()) WriteSpelling(text, column.type(), column.AppendZeros(1));
}

}  // namespace duet
