#include "engine/values/inputs.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "engine/base/errors.h"
#include "engine/base/text.h"
#include "engine/values/shares.h"
#include "engine/values/text_checks.h"
#include "engine/values/text_hasher.h"

namespace duet {
namespace {

constexpr std::uint64_t kBytesPerShare = 96;      // Of remembering its label.
constexpr std::uint64_t kBytesPerNullWord = 128;  // Besides the word and its value, for each input.

// Hex and plain differ only in how they are written.
bool HaveOneScale(Format a, Format b) { return a.is_timestamp() || b.is_timestamp() ? a == b : a.places == b.places; }

std::size_t DeclaredIndex(const Signature& signature, std::size_t index) {
  return signature.inputs[index].part == InputPort::Part::kValue ? index : signature.inputs[index].declared;
}

void AppendSpellingOf(std::string_view text, bool is_present, Column& spelling) {
  if (is_present && !IsPadding(text)) return spelling.AppendText(text);
  spelling.AppendZeros(1);
}

}  // namespace

std::uint64_t BytesOf(const Values& values) {
  std::uint64_t bytes = 0;
  for (const auto& value : values) bytes += value ? value->bytes().size() : 0;
  return bytes;
}

void ReverseBits(Values& values) {
  for (auto& value : values) {
    if (value) value->ReverseBits();
  }
}

Shape ShapeOf(const Signature& signature, const Values& inputs) {
  Shape shape;
  for (const Length& length : signature.lengths) shape.lengths.push_back(length.fixed);
  std::vector<const InputPort*> binders(signature.lengths.size());
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const InputPort& port = signature.inputs[i];
    shape.is_array.push_back(inputs[i] ? inputs[i]->is_array() : port.rows == InputPort::Rows::kArray);
    if (inputs[i] && port.part == InputPort::Part::kMark) shape.marked.insert(port.declared);
    if (!inputs[i] || !inputs[i]->is_array() || port.part == InputPort::Part::kDictionary) continue;
    const std::uint64_t rows = inputs[i]->rows();
    std::optional<std::uint64_t>& length = shape.lengths.at(port.length);
    const InputPort* binder = std::exchange(binders[port.length], &port);
    if (length && *length != rows && binder == nullptr) {
      throw BadInput("input {} has {} rows, and the program says {}", signature.NameOf(port), rows, *length);
    }
    if (length && *length != rows) {
      throw BadInput("input {} has {} rows and {} has {}; they must have one length", signature.NameOf(*binder),
                     *length, signature.NameOf(port), rows);
    }
    length = rows;
  }
  return shape;
}

Shape Join(const Signature& signature, const Shape& ours, const Shape& theirs) {
  Shape both = ours;
  for (std::size_t i = 0; i < both.is_array.size(); ++i) both.is_array[i] = both.is_array[i] || theirs.is_array.at(i);
  for (std::size_t i = 0; i < both.lengths.size(); ++i) {
    const std::optional<std::uint64_t>& other = theirs.lengths.at(i);
    if (other && both.lengths[i].value_or(*other) != *other) {
      throw TermsMismatch("the term '{}{}' differs: {} here, {} at the peer", signature.is_bristol() ? "" : "length ",
                          signature.lengths[i].name, *both.lengths[i], *other);
    }
    if (other) both.lengths[i] = other;
  }
  return both;
}

InputCollector::InputCollector(const Signature& signature, std::optional<Party> party,
                               std::function<void(std::uint64_t)> reserve)
    : signature_(signature), party_(party), reserve_(std::move(reserve)), values_(signature.inputs.size()) {}

std::size_t InputCollector::FindColumn(std::string_view name, std::optional<Party> giver) const {
  std::vector<std::size_t> found = AllCalled(name);
  if (found.empty()) FailUnknown(name);
  const auto name_of = [&](std::size_t input) { return Printable(signature_.NameOf(signature_.inputs[input])); };
  const std::size_t first = found.front();
  std::erase_if(found, [&](std::size_t input) { return !MayGive(signature_.inputs[input], giver); });
  if (found.empty()) throw BadInput("column {} is the other party's", name_of(first));
  if (found.size() > 1)
    throw BadInput("'{}' could be {} or {}; write one of those", Printable(name), name_of(found[0]), name_of(found[1]));
  return found.front();
}

std::size_t InputCollector::Find(std::string_view name, std::optional<Party> giver) const {
  if (signature_.is_query()) return FindColumn(name, giver);
  const std::size_t dot = name.find('.');
  const std::string_view prefix = dot == std::string_view::npos ? "" : name.substr(0, dot);
  const bool is_both = (prefix == "public" || prefix == "shares") && !signature_.is_bristol();
  const std::optional<Party> named =
      prefix.empty() || is_both ? std::nullopt : std::optional(signature_.ParseParty(prefix));
  const InputPort* found = nullptr;
  std::optional<BadInput> foreign;
  for (const InputPort& port : signature_.declared_inputs()) {
    if (port.name != name.substr(dot + 1) || (is_both ? signature_.GiverOf(port) != prefix : named && !port.owner))
      continue;
    const std::array givers = {named, giver, party_};
    const auto* wrong =
        std::ranges::find_if(givers, [&](auto party) { return party && port.owner && party != port.owner; });
    if (wrong != givers.end()) {
      if (!foreign || named == port.owner) {
        foreign = BadInput("input {} belongs to {}, not to {}", signature_.NameOf(port), signature_.NameOf(*port.owner),
                           signature_.NameOf(**wrong));
      }
    } else if (const InputPort* other = std::exchange(found, &port)) {
      throw BadInput("'{}' could be {} or {}; write one of those{}", port.name, signature_.NameOf(*other),
                     signature_.NameOf(port), party_ || giver ? "" : ", or give a file as PARTY=FILE");
    }
  }
  if (found != nullptr) return found - signature_.inputs.data();
  if (foreign) throw BadInput(*foreign);
  FailUnknown(name);
}

void InputCollector::FailUnknown(std::string_view name) const {
  constexpr std::size_t kMostListed = 12;
  std::vector<std::string> names;
  names.reserve(signature_.inputs.size());
  for (const InputPort& port : signature_.declared_inputs()) names.push_back(signature_.NameOf(port));
  const bool as_range = names.size() > (signature_.is_bristol() ? 1 : kMostListed);
  const std::string list = as_range ? names.front() + " to " + names.back() : fmt::to_string(fmt::join(names, ", "));
  if (signature_.is_query())
    throw BadInput("the query reads no column '{}'; it reads {}", Printable(name), Printable(list, 1000));
  throw BadInput("there is no input '{}'; the {} has {}", Printable(name),
                 signature_.is_bristol() ? "circuit" : "program", names.empty() ? "none" : list);
}

std::size_t InputCollector::Open(std::string_view name, bool is_array, std::optional<Party> giver) {
  const std::size_t index = Find(name, giver);
  const InputPort& port = signature_.inputs[index];
  if (port.is_shared && !signature_.is_opened) {
    throw BadInput("input {} takes shares, from `duet share` or from another job, and this is a plain value",
                   signature_.NameOf(port));
  }
  if (giver && port.is_public() && public_givers_.try_emplace(index, *giver).first->second != *giver &&
      !given_before_.contains(index)) {
    for (std::size_t i = index; i < values_.size(); ++i) {
      if (DeclaredIndex(signature_, i) == index)
        given_before_.emplace(i, std::exchange(values_[i], std::nullopt).value());
    }
  }
  if (values_[index]) throw BadInput("input {} is given twice", signature_.NameOf(port));
  if (port.rows == (is_array ? InputPort::Rows::kOne : InputPort::Rows::kArray)) {
    throw BadInput(
        "input {} is {}", signature_.NameOf(port),
        is_array ? "a single value, and an array is given"
                 : "an array, and a single value is given; write it like [1,2], or in the API use texts or packed");
  }
  Start(index, is_array);
  return index;
}

void InputCollector::Start(std::size_t index, bool is_array) {
  const InputPort& port = signature_.inputs[index];
  const auto own = own_nulls_.find(index);
  std::vector<std::string> nulls = own != own_nulls_.end() ? own->second : std::vector<std::string>();
  if (std::ranges::count(nulls, "") == 0) nulls.insert(nulls.end(), common_nulls_.begin(), common_nulls_.end());
  for (const std::string& word : nulls) Charge(kBytesPerNullWord + word.size() + StrideOf(port.type.width));
  values_[index].emplace(port.type, port.format, is_array);
  open_.erase(index);
  open_.emplace(
      index, OpenInput{.reader = InputReader(port, nulls, as_written_.contains(index)),
                       .presence = port.is_optional ? StartCompanion(index, InputPort::Part::kPresence) : nullptr,
                       .spelling = port.characters > 0 ? StartCompanion(index, InputPort::Part::kSpelling) : nullptr});
  if (texts_ != nullptr && port.type.is_text()) open_.at(index).texts = &((*texts_)[index] = {});
  if (texts_ == nullptr && port.rules && port.rules->keeps_texts)
    open_.at(index).normal_texts = &(kept_texts_[index] = {});
}

// With zeros for the rows that the input has so far.
Column* InputCollector::StartCompanion(std::size_t index, InputPort::Part part) {
  const Column& input = values_[index].value();
  const std::size_t companion = signature_.CompanionOf(index, part).value();
  const Type type = signature_.inputs[companion].type;
  Charge(input.rows() * StrideOf(type.width));
  return &values_[companion].emplace(type, Format{}, input.is_array(), input.rows());
}

std::size_t InputCollector::OpenShare(std::string_view name, const Column& share) {
  const std::size_t index = Find(name, std::nullopt);
  const InputPort& port = signature_.inputs[index];
  const ShareLabel& label = share.share().value();
  const bool is_array = port.rows == InputPort::Rows::kArray;
  const auto refuse = [&](std::string_view why) { return BadInput("input {} {}", signature_.NameOf(port), why); };
  const auto describe = [](Type type, Format format) {
    return type.name() + (format == Format{} ? "" : " format " + format.name());
  };
  if (!port.is_shared || signature_.is_opened) throw refuse("takes a plain value here, and this is a share");
  if (share.type() != port.type || !HaveOneScale(share.format(), port.format)) {
    throw refuse(fmt::format("is {}, and this is a share of {}", describe(port.type, port.format),
                             describe(share.type(), share.format())));
  }
  if (share.is_array() && !is_array) throw refuse("is a single value, and this is a share of an array");
  std::optional<Column>& value = values_[index];
  if (reserve_) reserve_(kBytesPerShare);
  if (const auto [seen, is_new] = halves_.try_emplace({index, label.tag}, label.half); !is_new) {
    throw refuse(seen->second == label.half ? "is given the same share twice"
                                            : "is given both shares of one value, which together give it away");
  }
  if (value && !is_array) throw refuse("is given twice");
  const ShareLabel whole = value ? Concatenated(*value, label) : ShareLabel{label.tag, label.half};
  if (!value) Start(index, is_array);
  value->set_share(whole);
  OpenInput& open = open_.at(index);
  open.shares.push_back({label, value->rows()});
  if (label.mark && open.marks == nullptr) open.marks = StartCompanion(index, InputPort::Part::kMark);
  // The peer is told the label of a share, and the value of anything else that both sides give.
  if (open.marks != nullptr) open.marks->set_share(whole);
  return index;
}

std::size_t InputCollector::LeaveFree(std::string_view name) {
  const std::size_t index = Find(name, std::nullopt);
  const InputPort& port = signature_.inputs[index];
  if (!port.is_public()) throw BadInput("input {} is not public, so it cannot be free", signature_.NameOf(port));
  free_.insert(index);
  return index;
}

std::vector<std::size_t> InputCollector::AllCalled(std::string_view name) const {
  std::vector<std::size_t> found;
  for (const InputPort& port : signature_.declared_inputs()) {
    if (port.name == name || signature_.NameOf(port) == name) found.push_back(&port - signature_.inputs.data());
  }
  if (!found.empty()) return found;
  for (const TablePort& table : signature_.tables) {
    for (const TablePort::Column& column : table.columns) {
      if (column.input && signature_.NamesColumn(name, table, column)) found.push_back(*column.input);
    }
  }
  return found;
}

// An option may name a column that no view reads, so that one command line serves several queries.
bool InputCollector::Knows(std::string_view name) const {
  for (const TablePort& table : signature_.tables) {
    for (const TablePort::Column& column : table.columns) {
      if (signature_.NamesColumn(name, table, column)) return true;
    }
  }
  return !AllCalled(name).empty();
}

void InputCollector::TakeAsWritten(std::string_view name) {
  if (!Knows(name)) FailUnknown(name);
  for (const std::size_t index : AllCalled(name)) as_written_.insert(index);
}

void InputCollector::SetNulls(std::span<const std::string> nulls) {
  CheckNullWords(nulls);
  for (const std::string_view each : nulls) {
    const std::size_t equals = each.find('=');
    const std::string_view name = equals == std::string_view::npos ? "" : Trim(each.substr(0, equals));
    const std::string_view word = TrimWhiteSpace(each.substr(equals + 1));
    if (name.empty()) {
      common_nulls_.emplace_back(word);
      continue;
    }
    if (!Knows(name)) FailUnknown(name);
    for (const std::size_t index : AllCalled(name)) own_nulls_[index].emplace_back(word);
  }
}

std::vector<std::string> InputCollector::AllNullWords() const {
  std::vector<std::string> words = common_nulls_;
  for (const auto& [index, own] : own_nulls_) words.insert(words.end(), own.begin(), own.end());
  return words;
}

std::size_t InputCollector::Continue(std::string_view name) {
  const std::size_t index = Find(name, std::nullopt);
  const std::optional<Column>& value = values_[index];
  return value && value->is_array() ? index : Open(name, true);
}

void InputCollector::Charge(std::uint64_t bytes) {
  bytes_ += bytes;
  if (bytes_ > kMaxValueBytes) throw BadInput("the inputs are larger than the limit of {}", FormatSize(kMaxValueBytes));
  if (reserve_) reserve_(bytes);
}

void InputCollector::Add(std::size_t index, std::uint64_t rows, const auto& append) {
  Column& column = values_.at(index).value();
  OpenInput& open = open_.at(index);
  std::uint64_t row_bytes = 0;
  for (const Column* each : {&column, open.presence, open.spelling, open.marks})
    row_bytes += each != nullptr ? each->stride() : 0;
  Charge(rows * row_bytes);
  try {
    append(open, column);
  } catch (const BadInput& error) {
    throw BadInput("{} {} {}", signature_.is_query() ? "column" : "input",
                   Printable(signature_.NameOf(signature_.inputs[index]), 200), error.what());
  }
  if (open.marks != nullptr)
    std::ranges::fill(open.marks->AppendZeros(rows), open.shares.back().label.mark.value_or(0));
}

void InputCollector::AddTexts(std::size_t index, std::span<const std::string_view> texts) {
  // The memory of texts that are kept is reserved, though they are no part of a job's inputs.
  if (reserve_ && open_.at(index).normal_texts != nullptr) {
    std::uint64_t bytes = 0;
    for (const std::string_view text : texts) bytes += sizeof(std::uint32_t) + text.size();
    reserve_(bytes);
  }
  Add(index, texts.size(), [&](OpenInput& open, Column& column) {
    TextHasher hasher(column);
    // A public input that both parties give is compared by its hashes.
    const bool is_hashed = open.texts == nullptr || signature_.inputs[index].is_public();
    for (const std::string_view text : texts) {
      const bool is_present = open.reader.Append(text, column, is_hashed ? &hasher : nullptr, open.normal_texts);
      if (open.presence != nullptr) open.presence->AppendZeros(1)[0] = is_present ? 1 : 0;
      if (open.spelling != nullptr) AppendSpellingOf(text, is_present, *open.spelling);
      if (open.texts != nullptr) open.texts->Add(is_present ? text : "");
    }
  });
}

void InputCollector::AddPacked(std::size_t index, Bytes elements, std::size_t element_size, bool is_signed,
                               Bytes present) {
  Add(index, elements.size() / std::max<std::size_t>(element_size, 1), [&](OpenInput& open, Column& column) {
    open.reader.AppendPacked(elements, element_size, is_signed, present, column, open.presence);
  });
}

void InputCollector::CountRows(std::size_t table, std::uint64_t rows) {
  const std::optional<std::size_t> input = signature_.tables.at(table).row_input;
  if (!input) return;
  if (rows > kMaxRows) throw BadInput("{} rows are more than the limit of {}", rows, kMaxRows);
  Add(Continue(signature_.NameOf(signature_.inputs[*input])), rows,
      [&](OpenInput& /*open*/, Column& column) { column.AppendZeros(rows); });
}

void InputCollector::CheckTablesAreGiven() const {
  for (const TablePort& table : signature_.tables) {
    if (party_ && table.owner && table.owner != party_) continue;
    const auto is_given = [&](const TablePort::Column& column) { return column.input && values_[*column.input]; };
    const std::string name = Printable(signature_.NameOf(table), 200);
    if (table.row_input ? !values_[*table.row_input] : std::ranges::none_of(table.columns, is_given))
      throw BadInput("table {} is missing{}", name, advice_);
    for (const TablePort::Column& column : table.columns) {
      if (column.input && !is_given(column))
        throw BadInput("table {} is given without its column '{}'", name, Printable(column.name));
    }
  }
}

Values InputCollector::Finish() && {
  CheckTablesAreGiven();
  for (std::size_t i = 0; i < signature_.declared_inputs().size(); ++i) {
    const InputPort& port = signature_.inputs[i];
    if (values_[i] && free_.contains(i)) throw BadInput("input {} is free, and is also given", signature_.NameOf(port));
    if (values_[i] || free_.contains(i) || (party_ && port.owner && port.owner != party_)) continue;
    if (port.type.width > 0) {
      throw BadInput("input {} ({}, from {}) is missing{}", signature_.NameOf(port),
                     signature_.is_bristol() ? fmt::format("{} bits", port.type.width) : port.type_name(),
                     port.owner       ? signature_.NameOf(*port.owner)
                     : port.is_shared ? "an outsider"
                                      : "both parties",
                     advice_);
    }
    values_[i].emplace(0, false, 1);
  }
  for (const auto& [index, before] : given_before_) {
    if (values_[index] == before) continue;
    throw BadInput("the two parties give different values for {}",
                   signature_.NameOf(signature_.inputs[DeclaredIndex(signature_, index)]));
  }
  ShapeOf(signature_, values_);
  return std::move(values_);
}

}  // namespace duet
