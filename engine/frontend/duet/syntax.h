// A program as it was written, with its names resolved.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/ir/graph.h"

namespace duet {

inline constexpr std::uint64_t kMaxProgramBytes = kMiB;
inline constexpr std::size_t kMaxPorts = 256;  // A program has at most this many inputs, outputs, and imports.
inline constexpr std::size_t kMaxNameLength = 64;
inline constexpr int kMaxNesting = 64;  // The depth of brackets and blocks in the text.
inline constexpr int kMaxDepth = 1000;  // The depth of operators, blocks and calls together.
inline constexpr std::size_t kMaxExactBits = 2 * kMaxIntegerBits;

struct Place {
  std::uint32_t line = 0;
  std::uint32_t offset = 0;  // In bytes from the start of the text.
};

struct SourceText {
  std::string file;
  std::string text;

  // "FILE:LINE:COLUMN: message", the line, and a mark under the place.
  std::string Describe(Place place, std::string_view message) const;
  [[noreturn]] void Fail(Place place, std::string_view message) const {
    throw BadInput("{}", Describe(place, message));
  }
};

// Control flow needs a public input that is not given.
class Undecided : public BadInput {
 public:
  using BadInput::BadInput;
};

// Functions do not recurse, so every name has one place for its value.
using VariableId = std::uint32_t;

struct Expression {
  enum class Kind : std::uint8_t {
    kNumber,
    kFloat,
    kString,
    kTruth,
    kName,
    kUnary,
    kBinary,
    kCast,
    kBuiltin,
    kFunction,
    kImport,
    kIndex,
    kSlice,
    kList,
    kKey  // The columns of a lookup's key, in brackets.
  };

  Kind kind;
  Place place;
  std::string text;         // An operator, a name, a float or a string.
  std::uint32_t index = 0;  // Which variable, function or import it is; or a bool's value.
  mpz_class number;
  Type type;
  std::vector<Expression> operands;
  int height = 1;
};

struct Statement {
  enum class Kind : std::uint8_t { kInput, kOutput, kLet, kVar, kAssign, kFor, kIf, kRequire };

  Kind kind;
  Place place;
  std::vector<VariableId> targets;
  std::uint32_t port = 0;
  std::optional<Type> type;
  std::optional<Expression> length;  // The length in the declared type.
  std::vector<Expression> bounds;    // A loop's range, or the rows that are assigned.
  std::optional<Expression> value;   // The value that is bound or assigned, or the condition.
  std::vector<Statement> body;
  std::vector<Statement> otherwise;
  std::string text;  // A requirement's message, or the name that is bound.
};

struct Function {
  std::string name;
  std::vector<VariableId> parameters;
  std::vector<Statement> body;
  std::vector<Expression> results;
};

struct Syntax {
  SourceText source;
  std::string digest;
  Signature signature;  // The outputs have no types yet.
  std::vector<std::optional<VariableId>> length_variables;
  std::vector<Statement> statements;
  std::vector<Function> functions;
  std::vector<std::shared_ptr<const NamedCircuit>> imports;
  std::size_t variables = 0;
  bool allows_extra_keys = false;
};

// Gives the bytes of a file that a program imports, by the name that the program uses.
using ImportReader = std::function<std::string(const std::string& name)>;

// Throws BadInput with the place and the cause.
Syntax Parse(SourceText source, const ImportReader& read_import);

}  // namespace duet
