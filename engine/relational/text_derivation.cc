// DeriveInputs. Each table is gone through once, a batch at a time, so that a text which several forms need is computed
// once and never held whole. Codes are first the numbers in which their texts came, until their dictionary is sorted.
#include <algorithm>
#include <cstring>

#include "engine/base/text.h"
#include "engine/relational/table_cells.h"
#include "engine/relational/terms.h"
#include "engine/relational/text_inputs.h"
#include "engine/values/dictionary.h"
#include "engine/values/spelling.h"
#include "engine/values/text_hasher.h"

namespace duet::relational {
namespace {

MutableBytes RowsFrom(Column& column, std::size_t first) { return column.bytes().subspan(first * column.stride()); }

void PutRows(Bytes rows, Column& column, std::size_t first) {
  std::ranges::copy(rows, RowsFrom(column, first).begin());
}

// A NULL has zeros, as in a declared column.
Column HashesOf(const Cells& cells) {
  Column hashes(kText, {}, true);
  {
    TextHasher hasher(hashes);
    for (std::size_t row = 0; row < cells.texts.size(); ++row) {
      if (cells.present[row] == 1) {
        hasher.Append(cells.texts[row]);
      } else {
        hashes.AppendZeros(1);
      }
    }
  }
  return hashes;
}

class Deriver {
 public:
  Deriver(const Query& query, const Signature& signature, std::optional<Party> party, const KeptTexts& texts,
          Values& inputs, const std::function<void(std::uint64_t)>& reserve)
      : query_(query),
        signature_(signature),
        party_(party),
        inputs_(inputs),
        reserve_(reserve),
        cells_(query, signature, texts, inputs, reserve) {}

  void Run() {
    inputs_.resize(signature_.inputs.size());
    shape_ = ShapeOf(signature_, inputs_);
    bytes_ = BytesOf(inputs_);
    for (std::size_t number = 0; number < query_.dictionaries.size(); ++number) StartDictionary(number);
    for (std::size_t table = 0; table < query_.tables.size(); ++table) DeriveTable(table);
    for (; !dictionaries_.empty(); dictionaries_.erase(dictionaries_.begin()))
      FinishDictionary(query_.dictionaries[dictionaries_.begin()->first], dictionaries_.begin()->second);
  }

 private:
  struct Target {
    Derivation derivation;
    Column* values;
    Column* presence;
    SecretBytes has_come;  // Of kFirstCode, by the text's number.
  };
  struct GrowingDictionary {
    DictionaryBuilder builder;
    std::vector<Column*> codes;
    std::uint64_t reserved = 0;
  };

  bool Gives(std::optional<Party> owner) const { return !owner || !party_ || owner == party_; }

  void Charge(std::uint64_t bytes) {
    bytes_ += bytes;
    if (bytes_ > kMaxValueBytes) {
      throw BadInput("the inputs, with what is computed from their texts, are larger than the limit of {}",
                     FormatSize(kMaxValueBytes));
    }
    if (reserve_) reserve_(bytes);
  }

  Column& Start(std::size_t input, std::uint64_t rows) {
    const InputPort& port = signature_.inputs[input];
    Charge(rows * StrideOf(port.type.width));
    return inputs_[input].emplace(port.type, port.format, port.rows == InputPort::Rows::kArray, rows);
  }

  void StartDictionary(std::size_t number) {
    const Dictionary& dictionary = query_.dictionaries[number];
    if (dictionary.terms.empty() || !Gives(dictionary.owner)) return;
    DictionaryBuilder& builder = dictionaries_[number].builder;
    builder.Add("");
    for (const std::string& constant : dictionary.constants) builder.Add(constant);
  }

  std::vector<Target> StartTargets(std::size_t table) {
    std::vector<Target> targets;
    std::set<std::size_t> started;
    for (const TableColumn& column : query_.tables[table].columns) {
      if (!column.derivation || !column.input || !Gives(signature_.inputs[*column.input].owner)) continue;
      if (!started.insert(*column.input).second) continue;
      const auto& [term, form] = *column.derivation;
      const std::uint64_t rows = IsConstant(term) ? 1 : shape_.lengths.at(table).value();
      Column& values = Start(*column.input, rows);
      const bool is_code = form.kind == Form::Kind::kCode || form.kind == Form::Kind::kFirstCode;
      if (is_code) dictionaries_.at(form.number).codes.push_back(&values);
      if (IsConstant(term)) {
        const std::uint32_t number = dictionaries_.at(form.number).builder.Add(TextOfConstant(term));
        PutRows(AsBytes(std::span(&number, 1)), values, 0);
        continue;
      }
      const auto presence = signature_.CompanionOf(*column.input, InputPort::Part::kPresence);
      targets.push_back({*column.derivation, &values, presence ? &Start(*presence, rows) : nullptr});
    }
    // A dictionary has the texts of all its terms, also of one whose codes are no input.
    for (const auto& [number, growing] : dictionaries_) {
      for (const Term& term : query_.dictionaries[number].terms) {
        const Derivation codes{term.value, {Form::Kind::kCode, static_cast<std::uint32_t>(number)}};
        if (term.table == table && std::ranges::count(targets, codes, &Target::derivation) == 0)
          targets.push_back({codes, nullptr, nullptr});
      }
    }
    return targets;
  }

  void DeriveTable(std::size_t table) {
    std::vector<Target> targets = StartTargets(table);
    if (targets.empty()) return;
    const std::uint64_t length = shape_.lengths.at(table).value();
    for (std::uint64_t first = 0; first < length; first += kRowsOfCells) {
      const std::size_t rows = std::min(kRowsOfCells, length - first);
      TermEvaluator evaluator(rows, [&](const Expression& column, const std::vector<const Cells*>& keys) {
        return IsColumn(column) ? cells_.Read(table, column->column, first, rows) : cells_.LookUp(column, keys);
      });
      for (Target& target : targets) Put(evaluator.Evaluate(target.derivation.value), target, first);
    }
  }

  void Put(const Cells& cells, Target& target, std::size_t first) {
    const Form form = target.derivation.form;
    if (target.presence != nullptr) PutRows(cells.present, *target.presence, first);
    switch (form.kind) {
      case Form::Kind::kResult:
        return PutRows(cells.numbers.value().bytes(), *target.values, first);
      case Form::Kind::kFailure:
        for (const Mark mark : cells.marks)
          target.values->bytes()[first++] = mark == static_cast<Mark>(form.number) ? 1 : 0;
        return;
      case Form::Kind::kPresence:
        return PutRows(cells.present, *target.values, first);
      case Form::Kind::kHash:
        return PutRows(HashesOf(cells).bytes(), *target.values, first);
      case Form::Kind::kCode:
      case Form::Kind::kFirstCode:
        return PutCodes(cells, target, first);
      case Form::Kind::kSpelling:
        for (const std::string_view text : cells.texts)
          WriteOrderedSpelling(text, target.values->type(),
                               RowsFrom(*target.values, first++).first(target.values->stride()));
    }
  }

  void PutCodes(const Cells& cells, Target& target, std::size_t first) {
    GrowingDictionary& dictionary = dictionaries_.at(target.derivation.form.number);
    SecretVector<std::uint32_t> numbers(cells.texts.size());
    dictionary.builder.Add(cells.texts, numbers);
    if (const std::uint64_t memory = dictionary.builder.memory(); reserve_ && memory > dictionary.reserved)
      reserve_(memory - std::exchange(dictionary.reserved, memory));
    if (target.values != nullptr) PutRows(AsBytes(numbers), *target.values, first);
    if (target.derivation.form.kind != Form::Kind::kFirstCode) return;
    target.has_come.resize(dictionary.builder.size());
    for (std::size_t row = 0; std::uint8_t& is_present : target.presence->bytes().subspan(first, numbers.size())) {
      std::uint8_t& has_come = target.has_come[numbers[row++]];
      is_present &= 1 - has_come;
      has_come |= is_present;
    }
  }

  void FinishDictionary(const Dictionary& dictionary, GrowingDictionary& growing) {
    const SecretVector<std::uint32_t> codes = growing.builder.Sort();
    for (Column* column : growing.codes) {
      for (std::size_t row = 0, rows = column->rows(); row < rows; ++row)
        std::memcpy(&column->bytes()[row * sizeof(std::uint32_t)], &codes[CodeAt(*column, row)], sizeof(std::uint32_t));
    }
    if (!dictionary.input) return;
    Charge(growing.builder.kept_bytes());
    inputs_[*dictionary.input] = growing.builder.Kept();
  }

  const Query& query_;
  const Signature& signature_;
  const std::optional<Party> party_;
  Values& inputs_;
  const std::function<void(std::uint64_t)>& reserve_;
  TableCells cells_;
  Shape shape_;
  std::uint64_t bytes_ = 0;
  std::map<std::size_t, GrowingDictionary> dictionaries_;
};

}  // namespace

void DeriveInputs(const Query& query, const Signature& signature, std::optional<Party> party, const KeptTexts& texts,
                  Values& inputs, const std::function<void(std::uint64_t)>& reserve) {
  Deriver(query, signature, party, texts, inputs, reserve).Run();
}

}  // namespace duet::relational
