#include "engine/frontend/duet/parser.h"

#include <algorithm>
#include <array>
#include <utility>

#include "engine/base/text.h"
#include "engine/frontend/duet/builtins.h"

namespace duet {
namespace {

constexpr auto kKeywords = std::to_array<std::string_view>(
    {"parties", "input",  "output", "let", "var", "for", "if",   "else",  "require", "fn",
     "return",  "import", "as",     "and", "or",  "not", "true", "false", "public",  "shares"});

// The operators by precedence, loosest first. "not" and "as" have levels of their own.
constexpr auto kLevels = std::to_array<std::array<std::string_view, 6>>({{"or"},
                                                                         {"and"},
                                                                         {"not"},
                                                                         {"==", "!=", "<", "<=", ">", ">="},
                                                                         {"|"},
                                                                         {"^"},
                                                                         {"&"},
                                                                         {"<<", ">>"},
                                                                         {"+", "-"},
                                                                         {"*", "/", "%"},
                                                                         {"as"}});

bool Among(const auto& words, std::string_view word) { return std::ranges::find(words, word) != words.end(); }

std::string Suggestion(std::string_view word, const std::vector<std::string_view>& known) {
  for (const std::string_view each : known) {
    if (each.ends_with(fmt::format(".{}", word)))
      return fmt::format("; an input is written with its owner, as {}", each);
  }
  return DidYouMean(word, known);
}

std::vector<Expression> Operands(auto&&... each) {
  std::vector<Expression> operands;
  (operands.push_back(std::forward<decltype(each)>(each)), ...);
  return operands;
}

}  // namespace

Parser::Nested::Nested(Parser& parser) : parser_(parser) {
  if (++parser.nesting_ > kMaxNesting)
    parser.Fail(parser.Peek().place, fmt::format("this is nested more deeply than the limit of {}", kMaxNesting));
}

Parser::Parser(Syntax& syntax, const ImportReader& read_import)
    : syntax_(syntax), read_import_(read_import), tokens_(Tokenise(syntax.source)) {}

bool Parser::Is(std::string_view text, std::size_t ahead) const {
  return Peek(ahead).text == text && Peek(ahead).kind != Token::Kind::kString;
}

const Token& Parser::Take() {
  const Token& token = Peek();
  ++next_;
  if (token.kind == Token::Kind::kString) digest_.Add("\"");
  if (token.kind == Token::Kind::kFloat) digest_.Add("0.");
  digest_.Add(token.kind == Token::Kind::kNumber ? NumberOf(token).get_str(16) : std::string(token.text));
  return token;
}

bool Parser::Accept(std::string_view text) {
  if (!Is(text)) return false;
  Take();
  return true;
}

void Parser::Expect(std::string_view text, std::string_view purpose) {
  if (!Accept(text)) FailExpecting(fmt::format("'{}' {}", text, purpose));
}

const Token& Parser::ExpectKind(Token::Kind kind, std::string_view what) {
  if (Peek().kind != kind) FailExpecting(what);
  return Take();
}

const Token& Parser::ExpectName(std::string_view what) {
  if (Peek().kind == Token::Kind::kWord && Among(kKeywords, Peek().text)) {
    Fail(Peek().place, fmt::format("expected {}, and '{}' is a word of the language", what, Peek().text));
  }
  return ExpectKind(Token::Kind::kWord, what);
}

void Parser::SkipBreaks() {
  while (Peek().kind == Token::Kind::kBreak) ++next_;
}

void Parser::FailExpecting(std::string_view what) const {
  const Token& found = Peek();
  if (found.kind == Token::Kind::kEnd) Fail(found.place, fmt::format("expected {}, and the file ends", what));
  if (Is("\n"))
    Fail(found.place, fmt::format("expected {}, and the line ends; only an open bracket continues a statement", what));
  Fail(found.place,
       fmt::format("expected {}, and found {}", what,
                   found.kind == Token::Kind::kString ? "a string" : fmt::format("'{}'", Printable(found.text))));
}

VariableId Parser::Declare(const Token& token, std::string name, Name::Kind kind) {
  const auto variable = static_cast<VariableId>(syntax_.variables++);
  const auto [entry, is_new] = scopes_.back().try_emplace(std::move(name), Name{kind, variable, token.place.line});
  if (!is_new)
    Fail(token.place,
         fmt::format("'{}' is already declared, on line {}; choose another name", entry->first, entry->second.line));
  return variable;
}

const Parser::Name& Parser::Resolve(Place place, const std::string& name) const {
  for (std::size_t scope = scopes_.size(); scope-- > 0;) {
    const auto found = scopes_[scope].find(name);
    if (found == scopes_[scope].end()) continue;
    if (scope == 0 && !function_.empty() && found->second.kind == Name::Kind::kVariable) {
      Fail(place, fmt::format("a function cannot use the var '{}' from outside it; pass it as an argument", name));
    }
    return found->second;
  }
  std::vector<std::string_view> known;
  for (const auto& scope : scopes_) {
    for (const auto& [each, meaning] : scope) known.emplace_back(each);
  }
  Fail(place, fmt::format("nothing called '{}' is declared before here{}", name, Suggestion(name, known)));
}

mpz_class Parser::NumberOf(const Token& token) const {
  std::string digits(token.text);
  std::erase(digits, '_');
  const bool is_hex = digits.starts_with("0x") || digits.starts_with("0X");
  mpz_class number;
  if (digits.size() > kMaxExactBits / 4)
    Fail(token.place, fmt::format("a number has at most {} digits", kMaxExactBits / 4));
  if (number.set_str(digits.substr(is_hex ? 2 : 0), is_hex ? 16 : 10) != 0)
    Fail(token.place, "this is not a number; write decimal digits, or 0x and hex digits");
  return number;
}

Type Parser::ParseElementType() {
  if (Is("decimal") || Is("date") || Is("timestamp") || Is("timestamptz")) {
    Fail(Peek().place, fmt::format("{0} is a format of integers; write a type first, like: {1} format {0}{2}",
                                   Peek().text, Is("date") ? "i32" : "i64", Is("decimal") ? "(2)" : ""));
  }
  const Token& token = ExpectKind(Token::Kind::kWord, "a type, like u32");
  if (token.text == "text" && Accept("(")) {
    const Token& length = ExpectKind(Token::Kind::kNumber, "the most characters that the text has, like text(40)");
    if (NumberOf(length) == 0 || NumberOf(length) > kMaxCharacters)
      Fail(length.place, fmt::format("a text's greatest length is from 1 to {} characters", kMaxCharacters));
    Expect(")", "after the length");
    return Spelling(static_cast<std::uint32_t>(NumberOf(length).get_ui()));
  }
  const std::optional<Type> type = ParseType(token.text);
  if (!type || type->kind == TypeKind::kBits || type->width == 0 || type->width > kMaxIntegerBits) {
    Fail(token.place,
         fmt::format("'{}' is not a type; they are bool, f32, f64, text, text(N), fp, gf128, and uN and iN for N "
                     "from 1 to {}, like u32 and i64",
                     token.text, kMaxIntegerBits));
  }
  return *type;
}

Expression Parser::Make(Expression::Kind kind, const Token& token, std::vector<Expression> operands) const {
  Expression made{.kind = kind, .place = token.place, .text = std::string(token.text), .operands = std::move(operands)};
  for (const Expression& operand : made.operands) made.height = std::max(made.height, operand.height + 1);
  if (made.height > kMaxDepth)
    Fail(token.place, fmt::format("this expression is deeper than the limit of {}; split it with let", kMaxDepth));
  return made;
}

Expression Parser::ParseExpression() {
  const Nested nested(*this);
  return ParseLevel(0);
}

Expression Parser::ParseLevel(std::size_t level) {
  if (level == kLevels.size()) return ParseUnary();
  const auto& operators = kLevels.at(level);
  if (operators[0] == "not") {
    if (!Is("not")) return ParseLevel(level + 1);
    const Nested nested(*this);
    const Token& token = Take();
    return Make(Expression::Kind::kUnary, token, Operands(ParseLevel(level)));
  }
  Expression left = ParseLevel(level + 1);
  for (bool is_first = true; !Peek().text.empty() && Is(Peek().text) && Among(operators, Peek().text);
       is_first = false) {
    const Token& token = Take();
    if (operators[0] == "==" && !is_first) Fail(token.place, "comparisons do not chain; write a < b and b < c");
    if (token.text == "as") {
      left = Make(Expression::Kind::kCast, token, Operands(std::move(left)));
      left.type = ParseElementType();
    } else {
      left = Make(Expression::Kind::kBinary, token, Operands(std::move(left), ParseLevel(level + 1)));
    }
  }
  return left;
}

Expression Parser::ParseUnary() {
  if (Is("-") || Is("~")) {
    const Nested nested(*this);
    const Token& token = Take();
    Expression operand = ParseUnary();
    // The sign belongs to a literal with a point, or a type's most negative decimal could not be written.
    if (token.text != "-" || operand.kind != Expression::Kind::kFloat || operand.text.starts_with('-'))
      return Make(Expression::Kind::kUnary, token, Operands(std::move(operand)));
    operand.text.insert(0, "-");
    operand.place = token.place;
    return operand;
  }
  Expression value = ParsePrimary();
  while (Is("[")) {
    const Token& token = Take();
    std::vector<Expression> operands = ParseBounds();
    operands.insert(operands.begin(), std::move(value));
    const auto kind = operands.size() == 2 ? Expression::Kind::kIndex : Expression::Kind::kSlice;
    value = Make(kind, token, std::move(operands));
  }
  return value;
}

std::vector<Expression> Parser::ParseBounds() {
  if (Is(":")) Fail(Peek().place, "a slice needs both its ends, like a[0:k]");
  std::vector<Expression> bounds = Operands(ParseExpression());
  if (Is("..")) Fail(Peek().place, "a slice is written with a colon, like a[i:j]");
  if (Accept(":")) {
    if (Is("]")) Fail(Peek().place, "a slice needs both its ends, like a[k:len(a)]");
    bounds.push_back(ParseExpression());
  }
  Expect("]", "after the index");
  return bounds;
}

Expression Parser::ParsePrimary() {
  const Token& token = Peek();
  if (Accept("(")) {
    Expression inner = ParseExpression();
    if (Accept(",")) {
      std::vector<Expression> columns = ParseList(")");
      columns.insert(columns.begin(), std::move(inner));
      return Make(Expression::Kind::kKey, token, std::move(columns));
    }
    Expect(")", "to close the bracket");
    return inner;
  }
  if (Accept("[")) return Make(Expression::Kind::kList, token, ParseList("]"));
  if (token.kind == Token::Kind::kNumber)
    return {.kind = Expression::Kind::kNumber, .place = Take().place, .number = NumberOf(token)};
  if (Accept("true") || Accept("false"))
    return {.kind = Expression::Kind::kTruth, .place = token.place, .index = token.text == "true" ? 1U : 0U};
  if (token.kind == Token::Kind::kFloat) return Make(Expression::Kind::kFloat, Take(), {});
  if (token.kind == Token::Kind::kString) return Make(Expression::Kind::kString, Take(), {});
  const bool is_input = token.kind == Token::Kind::kWord && Is(".", 1);
  Expression name = Make(Expression::Kind::kName, is_input ? Take() : ExpectName("a value"), {});
  if (Is("(")) return ParseCall(token);
  if (Accept(".")) name.text += fmt::format(".{}", ExpectKind(Token::Kind::kWord, "an input's name").text);
  name.index = Resolve(token.place, name.text).variable;
  return name;
}

Expression Parser::ParseCall(const Token& name) {
  Take();
  Expression call = Make(Expression::Kind::kBuiltin, name, ParseList(")"));
  if (const auto found = callables_.find(name.text); found != callables_.end()) {
    const Callable& callable = found->second;
    if (call.operands.size() != callable.parameters) {
      Fail(name.place, fmt::format("{} takes {} argument{}, and is given {}", name.text, callable.parameters,
                                   callable.parameters == 1 ? "" : "s", call.operands.size()));
    }
    call.kind = callable.kind;
    call.index = callable.index;
    return call;
  }
  std::vector<std::string_view> known = language::Builtins::Names();
  if (Among(known, name.text)) return call;
  if (name.text == function_) Fail(name.place, "a function cannot call itself; use a for loop");
  if (ParseType(name.text)) Fail(name.place, fmt::format("to convert a value, write x as {}", name.text));
  if (name.text == "avg" || name.text == "average") Fail(name.place, "for a mean, write mean(a)");
  for (const auto& [each, callable] : callables_) known.emplace_back(each);
  Fail(name.place,
       fmt::format("no function called '{}' is declared before here{}", name.text, Suggestion(name.text, known)));
}

std::vector<Expression> Parser::ParseList(std::string_view closer) {
  std::vector<Expression> items;
  while (!Accept(closer)) {
    items.push_back(ParseExpression());
    if (!Is(closer)) Expect(",", fmt::format("or '{}'", closer));
  }
  return items;
}

Syntax Parse(SourceText source, const ImportReader& read_import) {
  if (source.text.size() > kMaxProgramBytes) {
    throw BadInput("{} is larger than the limit of {}", Printable(source.file), FormatSize(kMaxProgramBytes));
  }
  Syntax syntax{std::move(source)};
  Parser(syntax, read_import).ParseProgram();
  return syntax;
}

}  // namespace duet
