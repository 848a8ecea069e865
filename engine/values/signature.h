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

// What a query's table asks of a column, beyond the type of its port.
struct ColumnRules {
  std::string type;              // As SQL writes it.
  std::uint32_t digits = 0;      // The p of numeric(p, s).
  std::uint32_t characters = 0;  // The n of varchar(n) and char(n).
  bool keeps_texts = false;      // Other ports are derived from its texts, so the collector keeps them.
};

struct InputPort {
  enum class Rows : std::uint8_t { kOne, kArray, kEither };
  // A companion is a port that a program does not declare. It has, row for row, another part of a declared input:
  // whether an optional one is present, the spelling of a text(N), or the marks of shares. It has the rows and the
  // owner of that input.
  // A query also has ports that its giver computes from a table's texts, and ones that keep a dictionary's bytes. The
  // rows of those are secret, and bind no length. See relational/text_inputs.h.
  enum class Part : std::uint8_t { kValue, kPresence, kSpelling, kMark, kDerived, kDictionary };

  std::string name;
  Type type;
  Format format;
  std::optional<Party> owner;  // With none, both parties give it.
  Rows rows = Rows::kEither;
  std::size_t length = 0;  // If it is an array.
  bool is_shared = false;  // Each gives a share of an outsider's value.
  bool is_optional = false;
  std::uint32_t characters = 0;  // The N of text(N). Its `type` is then that of any text.
  Part part = Part::kValue;
  std::size_t declared = 0;          // Of a companion: the index of its input.
  std::optional<ColumnRules> rules;  // Of a column of a query's table. Its name is then like "orders.total".

  bool is_public() const { return !owner && !is_shared; }
  // As the program writes it, such as "text(40)".
  std::string type_name() const { return rules ? rules->type : (characters > 0 ? Spelling(characters) : type).name(); }
  Audience givers() const { return owner ? Only(*owner) : Audience::kBoth; }
};

struct ViewPart {
  // A view is opened with a fixed number of rows. kRows tells which of them it has, and the others are all zeros.
  enum class Kind : std::uint8_t { kRows, kValue, kPresence };

  std::size_t view;
  Kind kind;
  std::size_t column = 0;
};

// An output of codes, which only the dictionary's owner learns. That party then sends the other one their spellings.
struct SentTexts {
  std::size_t dictionary;  // The input that keeps it.
  std::uint32_t characters;
};

struct OutputPort {
  std::string name;
  Type type;
  Format format;
  Audience audience;
  bool is_array = false;   // In a program. A circuit's are if any input is.
  bool is_shared = false;  // Each party gets only a share.
  // False if no job of the program can mark it.
  bool may_be_marked = false;
  // In a computation, the program's outputs are followed by one for the mark of each that the job may mark.
  std::optional<std::size_t> mark_of;
  // In a query's computation: what the output has of which view.
  std::optional<ViewPart> part_of_view;
  std::optional<SentTexts> sent_texts;
};

// A table that a query declares. Table i has the signature's length i.
struct TablePort {
  struct Column {
    std::string name;
    std::string type;  // As SQL writes it.
    bool is_not_null = false;
    std::optional<std::size_t> input;  // None if no view reads it and no key has it.
  };

  std::string name;
  std::optional<Party> owner;  // With none, both parties give it.
  std::vector<Column> columns;
  std::vector<std::vector<std::size_t>> keys;  // Each has places among the columns.
  // If no column has an input: one of bools, all false, which has only the table's length.
  std::optional<std::size_t> row_input;
};

// One key of an ORDER BY, which is a column of its view.
struct ShownOrder {
  std::size_t column;
  bool is_descending = false;
  bool nulls_first = false;
};

// A view that a query grants.
struct ViewPort {
  struct Column {
    std::string name;
    std::string type;  // As SQL writes it.
  };

  std::string name;
  Audience audience;
  std::vector<Column> columns;
};

struct Signature {
  std::array<std::string, 2> parties = {"0", "1"};
  std::vector<Length> lengths;
  std::vector<InputPort> inputs;  // The declared ones, and then their companions.
  // A query's own signature has one for each view, which tells its rows. Its computations have all the views' parts.
  std::vector<OutputPort> outputs;
  std::vector<TablePort> tables;  // Only a query has these two.
  std::vector<ViewPort> views;
  bool is_opened = false;  // Outsiders' values are given and shown as they are, and not as shares.

  bool is_bristol() const { return parties[0] == "0" && !is_query(); }
  bool is_query() const { return !views.empty(); }
  bool has_shares() const;
  std::span<const InputPort> declared_inputs() const;
  // Adds the companions, once every input is declared.
  void AddCompanions();
  std::optional<std::size_t> CompanionOf(std::size_t input, InputPort::Part part) const;
  Party ParseParty(std::string_view name) const;
  // The index of a length that inputs bind. A circuit's is also called n. Throws BadInput, naming those that there are.
  std::size_t FindLength(std::string_view name) const;
  // The table that is called "orders" or "shop.orders", where a part may be in double quotes. With a party, it is one
  // that the party gives. Throws BadInput if the name is unknown, ambiguous or the other party's.
  std::size_t FindTable(std::string_view name, std::optional<Party> giver) const;
  // Whether the name is like "total", "orders.total" or "shop.orders.total" for that column of the table.
  bool NamesColumn(std::string_view name, const TablePort& table, const TablePort::Column& column) const;
  std::vector<std::string> Members(Audience audience) const;
  // "bank", or "party 0".
  std::string NameOf(Party party) const;
  std::string NameOf(Audience audience) const;
  // "bank", "public" or "shares".
  std::string GiverOf(const InputPort& port) const;
  // "bank.amount", "public.limit", or "in0".
  std::string NameOf(const InputPort& port) const;
  // "shop.orders" or "public.period".
  std::string NameOf(const TablePort& table) const;
};

// A name from a query, in double quotes unless it has only small letters, digits and underscores. Those of a query's
// inputs and lengths are made of these, so that a dot in a name is never taken for a separator.
std::string QuotedName(std::string_view name);

// `owners` has one entry per input, or none: then party 0 gives the first and party 1 the rest. `audiences` has one per
// output, one for all, or none: then both learn everything.
Signature BristolSignature(const Widths& widths, std::span<const Party> owners, std::span<const Audience> audiences);

}  // namespace duet
