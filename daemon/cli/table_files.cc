#include "daemon/cli/table_files.h"

#include "engine/relational/table_keys.h"

namespace duet {
namespace {

Column HashesOf(const TextRows& texts) {
  Column hashes(kText, {}, true);
  for (std::size_t row = 0; row < texts.size(); ++row) {
    if (texts[row].empty()) {
      hashes.AppendZeros(1);
    } else {
      hashes.AppendText(texts[row]);
    }
  }
  return hashes;
}

}  // namespace

void NamingLinesOfRepeats(const Signature& signature, const TableFiles& files, const std::function<void()>& check) {
  try {
    check();
  } catch (const relational::RepeatedKeyError& error) {
    const relational::KeyRepeat& repeat = error.repeat();
    const auto& [path, lines] = files.at(repeat.table);
    throw BadInput("{}: lines {} and {} {}", path, lines.LineOf(repeat.rows[0]), lines.LineOf(repeat.rows[1]),
                   DescribeRepeat(signature, repeat));
  }
}

void CheckKeysInFiles(const Signature& signature, const TableFiles& files, Values inputs,
                      const std::map<std::size_t, TextRows>& texts) {
  for (const auto& [input, rows] : texts) {
    if (!signature.tables.at(signature.inputs[input].length).keys.empty()) inputs[input] = HashesOf(rows);
  }
  NamingLinesOfRepeats(signature, files, [&] { relational::CheckKeys(signature, inputs, [](std::uint64_t) {}); });
}

}  // namespace duet
