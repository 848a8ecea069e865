// Cuts a table that `duet` has read into the pieces that it uploads.
#pragma once

#include <functional>
#include <map>

#include "duet/v1/duet.pb.h"
#include "engine/values/inputs.h"

namespace duet {

// Fills `piece` with each in turn, and calls `send`. Stops and returns false if that does. `texts` are as
// InputCollector::KeepTexts leaves them.
bool SendTable(const Signature& signature, const TablePort& table, const Values& inputs,
               const std::map<std::size_t, TextRows>& texts, v1::Table& piece, const std::function<bool()>& send);

}  // namespace duet
