#include "daemon/cli/kept_columns.h"

#include "engine/base/text.h"
#include "engine/frontend/duet/row_flow.h"

namespace duet {
namespace {

// Those of the arrays that came from the column's file.
LengthSet LengthsBeside(const KeptColumn& column) {
  LengthSet lengths;
  for (const InputPort* port : column.inputs) {
    if (port->rows != InputPort::Rows::kOne) lengths.set(port->length);
  }
  return lengths;
}

}  // namespace

void CheckKeptColumns(const std::vector<KeptColumn>& kept, const Program& program, std::optional<Party> party) {
  if (kept.empty()) return;
  const Signature& signature = program.signature();
  const RowFlow flow = program.TraceRows();
  bool learns_rows = false;
  for (std::size_t i = 0; i < signature.outputs.size(); ++i) {
    const OutputPort& port = signature.outputs[i];
    const bool is_shown = !party || (Includes(port.audience, *party) && !port.is_shared);
    if (!is_shown || !(port.is_array || signature.is_bristol())) continue;
    learns_rows = true;
    for (const KeptColumn& column : kept) {
      if ((flow.outputs[i] & LengthsBeside(column)).any()) continue;
      throw BadInput(
          "--keep: the output {} is not row for row the file that has the column '{}', since {}; leave out --keep",
          port.name, Printable(column.header),
          flow.outputs[i].any() ? "it has the rows of inputs from elsewhere"
                                : "the program sorts, shuffles, slices or otherwise rearranges its rows");
    }
  }
  if (!learns_rows) throw BadInput("--keep is for results by row, and this side learns no array");
}

}  // namespace duet
