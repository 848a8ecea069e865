#include "daemon/csv/binary_formats.h"

#include <algorithm>
#include <array>

#include "engine/base/errors.h"
#include "engine/values/text_hash.h"

namespace duet {
namespace {

struct BinaryFormat {
  std::string_view start;
  std::string_view name;
  std::string_view advice = "export the table as CSV";
};

constexpr std::string_view kSaveSheet = "save the sheet as CSV, or unpack the archive";
constexpr std::string_view kUnpack = "unpack it first";
constexpr auto kBinaryFormats = std::to_array<BinaryFormat>({
    {"PK\3\4", "a workbook or a zip archive", kSaveSheet},
    {"\xd0\xcf\x11\xe0", "a workbook", "save the sheet as CSV"},
    {"\x1f\x8b", "compressed with gzip", "unpack it, or pipe `gzip -dc FILE` into --inputs -"},
    {"\x28\xb5\x2f\xfd", "compressed with zstd", "unpack it, or pipe `zstd -dc FILE` into --inputs -"},
    {"BZh", "compressed with bzip2", "unpack it, or pipe `bzip2 -dc FILE` into --inputs -"},
    {"\xfd\x37zXZ", "compressed with xz", "unpack it, or pipe `xz -dc FILE` into --inputs -"},
    {"\x04\x22\x4d\x18", "compressed with lz4", "unpack it, or pipe `lz4 -dc FILE` into --inputs -"},
    {"7z\xbc\xaf", "a 7-Zip archive", kUnpack},
    {"Rar!\x1a", "a RAR archive", kUnpack},
    {"PAR1", "a Parquet file"},
    {"ARROW1", "an Arrow or Feather file"},
    {"\xff\xff\xff\xff", "an Arrow stream"},
    {"ORC", "an ORC file"},
    {"Obj\1", "an Avro file"},
    {"SQLite format 3", "an SQLite database"},
    {"\x93NUMPY", "a NumPy file"},
    {"\x89HDF", "an HDF5 file"},
    {"\x80\x04\x95", "a Python pickle"},
    {"\x80\x05\x95", "a Python pickle"},
    {"%PDF-", "a PDF document"},
});

}  // namespace

void RefuseBinaryFormat(std::string_view start) {
  const auto is_control = [](unsigned char byte) { return byte < '\t' || (byte > '\r' && byte < ' '); };
  for (const BinaryFormat& format : kBinaryFormats) {
    if (!start.starts_with(format.start)) continue;
    // A header can start with the same letters, as "ORCID" does.
    const bool is_word = IsUtf8(format.start) && std::ranges::none_of(format.start, is_control);
    if (!is_word || format.start.starts_with('%') || std::ranges::any_of(start.substr(0, 64), is_control))
      throw BadInput("this is {}, and not CSV or JSON; {}", format.name, format.advice);
  }
}

}  // namespace duet
