#include "engine/values/signature.h"
#include <algorithm>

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

std::size_t Signature::FindLength(std::string_view name) const {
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
  return is_bristol() ? port.name : fmt::format("{}.{}", GiverOf(port), port.name);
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
