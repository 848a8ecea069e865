#include "engine/values/signature.h"
#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "engine/base/errors.h"
#include "engine/base/text.h"

namespace duet {

bool Signature::has_shares() const {
  return std::ranges::any_of(inputs, &InputPort::is_shared) || std::ranges::any_of(outputs, &OutputPort::is_shared);
}

std::span<const InputPort> Signature::declared_inputs() const {
  return {inputs.begin(),
          std::ranges::find_if(inputs, [](const InputPort& port) { return port.part != InputPort::Part::kValue; })};
}

void Signature::AddCompanions() {
  for (std::size_t index = 0, count = inputs.size(); index < count; ++index) {
    const InputPort port = inputs[index];
    const auto add = [&](InputPort::Part part, std::string_view word, Type type) {
      inputs.push_back({.name = fmt::format("{} ({})", port.name, word),
                        .type = type,
                        .owner = port.owner,
                        .rows = port.rows,
                        .length = port.length,
                        .is_shared = port.is_shared,
                        .part = part,
                        .declared = index});
    };
    if (port.is_optional) add(InputPort::Part::kPresence, "present", kBool);
    if (port.characters > 0) add(InputPort::Part::kSpelling, "spelling", Spelling(port.characters));
    if (port.is_shared) add(InputPort::Part::kMark, "mark", kMarkType);
  }
}

std::optional<std::size_t> Signature::CompanionOf(std::size_t input, InputPort::Part part) const {
  const auto found =
      std::ranges::find_if(inputs, [&](const InputPort& port) { return port.part == part && port.declared == input; });
  return found != inputs.end() ? std::optional<std::size_t>(found - inputs.begin()) : std::nullopt;
}

Party Signature::ParseParty(std::string_view name) const {
  if (name == parties[0]) return Party::k0;
  if (name == parties[1]) return Party::k1;
  throw BadInput("'{}' is not a party; {} parties are {} and {}", Printable(name),
                 is_bristol() ? "a Bristol circuit's" : "the program's", parties[0], parties[1]);
}

std::size_t Signature::FindTable(std::string_view name, std::optional<Party> giver) const {
  // A name that is written exactly outranks one that has lost its quotes or is in another case.
  const auto fit = [&](const TablePort& table) {
    const std::string schema = table.owner ? parties.at(IndexOf(*table.owner)) : "public";
    const auto is_among = [&](std::string_view written, const std::string& first, const std::string& second) {
      return written == second || written == first + '.' + second;
    };
    if (is_among(name, QuotedName(schema), QuotedName(table.name))) return 3;
    if (is_among(name, schema, table.name) || is_among(name, '"' + schema + '"', '"' + table.name + '"')) return 2;
    return is_among(Lowercase(name), schema, table.name) ? 1 : 0;
  };
  int best = 1;
  for (const TablePort& table : tables) best = std::max(best, fit(table));
  std::vector<std::string> names;
  const TablePort* found = nullptr;
  const TablePort* foreign = nullptr;
  for (const TablePort& table : tables) {
    names.push_back(Printable(NameOf(table)));
    if (fit(table) < best) continue;
    if (giver && table.owner && table.owner != giver) {
      foreign = &table;
    } else if (const TablePort* other = std::exchange(found, &table)) {
      throw BadInput("'{}' could be {} or {}; write one of those", Printable(name), Printable(NameOf(*other)),
                     names.back());
    }
  }
  if (found != nullptr) return found - tables.data();
  if (foreign != nullptr) {
    throw BadInput("table {} is given by {}, not by {}", Printable(NameOf(*foreign)),
                   Printable(NameOf(foreign->owner.value())), Printable(NameOf(giver.value())));
  }
  throw BadInput("there is no table '{}'; the query has {}", Printable(name),
                 names.empty() ? "none" : fmt::to_string(fmt::join(names, ", ")));
}

bool Signature::NamesColumn(std::string_view name, const TablePort& table, const TablePort::Column& column) const {
  if (name == column.name) return true;
  const std::string own = QuotedName(column.name);
  if (!name.ends_with(own)) return false;
  name.remove_suffix(own.size());
  return name.empty() || name == QuotedName(table.name) + '.' || name == NameOf(table) + '.';
}

std::size_t Signature::FindLength(std::string_view name) const {
  if (is_query()) return FindTable(name, std::nullopt);
  std::vector<std::string_view> names;
  for (std::size_t i = 0; i < lengths.size(); ++i) {
    if (lengths[i].fixed) continue;
    names.emplace_back(is_bristol() ? "n" : std::string_view(lengths[i].name));
    if (name == names.back() || name == lengths[i].name) return i;
  }
  throw BadInput("there is no length '{}'; the program has {}", Printable(name),
                 names.empty() ? "none" : fmt::to_string(fmt::join(names, ", ")));
}

std::vector<std::string> Signature::Members(Audience audience) const {
  std::vector<std::string> members;
  for (const Party party : {Party::k0, Party::k1}) {
    if (Includes(audience, party)) members.push_back(parties.at(IndexOf(party)));
  }
  return members;
}

std::string Signature::NameOf(Party party) const {
  return fmt::format("{}{}", is_bristol() ? "party " : "", parties.at(IndexOf(party)));
}

std::string Signature::NameOf(Audience audience) const {
  if (audience != Audience::kBoth) return NameOf(audience == Audience::kParty0 ? Party::k0 : Party::k1);
  return is_bristol() ? "both parties" : parties[0] + " and " + parties[1];
}

std::string Signature::GiverOf(const InputPort& port) const {
  if (port.owner) return parties.at(IndexOf(*port.owner));
  return port.is_shared ? "shares" : "public";
}

std::string Signature::NameOf(const InputPort& port) const {
  if (is_bristol()) return port.name;
  return fmt::format("{}.{}", is_query() ? QuotedName(GiverOf(port)) : GiverOf(port), port.name);
}

std::string Signature::NameOf(const TablePort& table) const {
  return fmt::format("{}.{}", table.owner ? QuotedName(NameOf(*table.owner)) : "public", QuotedName(table.name));
}

std::string QuotedName(std::string_view name) {
  if (!name.empty() && name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") == std::string_view::npos)
    return std::string(name);
  std::string quoted = "\"";
  for (const char c : name) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

Signature BristolSignature(const Widths& widths, std::span<const Party> owners, std::span<const Audience> audiences) {
  if (!owners.empty() && owners.size() != widths.inputs.size()) {
    throw BadInput("{} owners are given, and the circuit has {} inputs", owners.size(), widths.inputs.size());
  }
  if (audiences.size() > 1 && audiences.size() != widths.outputs.size()) {
    throw BadInput("{} audiences are given, and the circuit has {} outputs", audiences.size(), widths.outputs.size());
  }
  Signature signature{.lengths = {{"rows"}}};
  for (std::size_t i = 0; i < widths.inputs.size(); ++i) {
    const Party usual = i == 0 ? Party::k0 : Party::k1;
    signature.inputs.push_back(
        {fmt::format("in{}", i), {TypeKind::kBits, widths.inputs[i]}, kHex, owners.empty() ? usual : owners[i]});
  }
  for (std::size_t i = 0; i < widths.outputs.size(); ++i) {
    const Audience audience = audiences.empty() ? Audience::kBoth : audiences[i % audiences.size()];
    signature.outputs.push_back({fmt::format("out{}", i), {TypeKind::kBits, widths.outputs[i]}, kHex, audience});
  }
  return signature;
}

}  // namespace duet
