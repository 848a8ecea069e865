#include "daemon/messages/values.h"

namespace duet {

void WriteRows(const Column& column, std::size_t first, std::size_t rows, v1::PackedArray& message) {
  message.set_element_size(column.stride());
  message.set_is_signed(column.type().is_signed());
  message.set_data(column.Packed(first, rows));
}

Column EmptyColumn(std::string_view type, std::string_view format, bool is_array) {
  const std::optional<Type> known_type = ParseType(type);
  const std::optional<Format> known_format = ParseFormat(format);
  if (type.empty()) throw BadInput("a share needs its type, like u64");
  if (!known_type || !known_format)
    throw BadInput("this release knows no type '{}' in the format '{}'", Printable(type), Printable(format));
  return {*known_type, *known_format, is_array};
}

}  // namespace duet
