// Who gives each of a program's inputs, and who learns each of its outputs.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "engine/circuit/circuit.h"
#include "engine/values/type.h"

namespace duet {

enum class Party : std::uint8_t { k0, k1 };

constexpr std::size_t IndexOf(Party party) { return static_cast<std::size_t>(party); }
constexpr Party Other(Party party) { return party == Party::k0 ? Party::k1 : Party::k0; }

// A set of parties: bit n is party n.
enum class Audience : std::uint8_t { kParty0 = 1, kParty1 = 2, kBoth = 3 };

constexpr Audience Only(Party party) { return static_cast<Audience>(1U << IndexOf(party)); }
constexpr bool Includes(Audience audience, Party party) {
  return ((static_cast<unsigned>(audience) >> IndexOf(party)) & 1) != 0;
}

// The number of rows of one or more inputs. It is public.
struct Length {
  std::string name;
  std::optional<std::uint64_t> fixed;  // Otherwise the inputs bind it.
};

struct InputPort {
  enum class Rows : std::uint8_t { kOne, kArray, kEither };

  std::string name;
  Type type;
  Format format;
  std::optional<Party> owner;  // With none, both parties give it.
  Rows rows = Rows::kEither;
  std::size_t length = 0;  // If it is an array.
  bool is_shared = false;  // Each gives a share of an outsider's value.

  bool is_public() const { return !owner && !is_shared; }
  Audience givers() const { return owner ? Only(*owner) : Audience::kBoth; }
};

struct OutputPort {
  std::string name;
  Type type;
  Format format;
  Audience audience;
  bool is_array = false;   // In a program. A circuit's are if any input is.
  bool is_shared = false;  // Each party gets only a share.
};

struct Signature {
  std::array<std::string, 2> parties = {"0", "1"};
  std::vector<Length> lengths;
  std::vector<InputPort> inputs;
  std::vector<OutputPort> outputs;
  bool is_opened = false;  // Outsiders' values are given and shown as they are, and not as shares.

  bool is_bristol() const { return parties[0] == "0"; }
  bool has_shares() const;
  Party ParseParty(std::string_view name) const;
  // The index of a length that inputs bind. A circuit's is also called n. Throws BadInput, naming those that there are.
  std::size_t FindLength(std::string_view name) const;
  std::vector<std::string> Members(Audience audience) const;
  // "bank", or "party 0".
  std::string NameOf(Party party) const;
  std::string NameOf(Audience audience) const;
  // "bank", "public" or "shares".
  std::string GiverOf(const InputPort& port) const;
  // "bank.amount", "public.limit", or "in0".
  std::string NameOf(const InputPort& port) const;
};

// `owners` has one entry per input, or none: then party 0 gives the first and party 1 the rest. `audiences` has one per
// output, one for all, or none: then both learn everything.
Signature BristolSignature(const Widths& widths, std::span<const Party> owners, std::span<const Audience> audiences);

}  // namespace duet
