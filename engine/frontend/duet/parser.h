// Recursive descent. parser.cc has the tokens, the names and the expressions, and declarations.cc the statements.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "engine/crypto/hash.h"
#include "engine/frontend/duet/lexer.h"

namespace duet {

class Parser {
 public:
  Parser(Syntax& syntax, const ImportReader& read_import);

  void ParseProgram();

 private:
  struct Name {
    enum class Kind : std::uint8_t { kConstant, kVariable };

    Kind kind;
    VariableId variable;
    std::uint32_t line;
  };
  struct Callable {
    Expression::Kind kind;
    std::uint32_t index;
    std::size_t parameters;
  };

  // Counts one level of brackets or blocks for as long as it lives.
  class Nested {
   public:
    explicit Nested(Parser& parser);
    Nested(const Nested&) = delete;
    ~Nested() { --parser_.nesting_; }

   private:
    Parser& parser_;
  };

  const Token& Peek(std::size_t ahead = 0) const { return tokens_[std::min(next_ + ahead, tokens_.size() - 1)]; }
  bool Is(std::string_view text, std::size_t ahead = 0) const;
  // Also adds the token to the digest.
  const Token& Take();
  bool Accept(std::string_view text);
  void Expect(std::string_view text, std::string_view purpose);
  const Token& ExpectKind(Token::Kind kind, std::string_view what);
  const Token& ExpectName(std::string_view what);
  void SkipBreaks();
  [[noreturn]] void Fail(Place place, std::string_view message) const { syntax_.source.Fail(place, message); }
  [[noreturn]] void FailExpecting(std::string_view what) const;

  VariableId Declare(const Token& token, std::string name, Name::Kind kind);
  const Name& Resolve(Place place, const std::string& name) const;
  mpz_class NumberOf(const Token& token) const;
  Type ParseElementType();

  Expression Make(Expression::Kind kind, const Token& token, std::vector<Expression> operands) const;
  Expression ParseExpression();
  Expression ParseLevel(std::size_t level);
  Expression ParseUnary();
  Expression ParsePrimary();
  Expression ParseCall(const Token& name);
  std::vector<Expression> ParseList(std::string_view closer);
  // After "[": one index, or the two ends of a slice.
  std::vector<Expression> ParseBounds();

  void ParseParties();
  bool IsAllowance() const;
  void ParseAllowance();
  void ParseInput();
  std::size_t ParseLength();
  Format ParseFormatFor(std::optional<Type> type);
  Party ParsePartyName();
  Audience ParseAudience();
  void ParseOutput();
  void ParseFunction();
  void ParseImport();
  void Define(const Token& name, Callable callable);
  // Up to a closing brace or a return.
  std::vector<Statement> ParseStatements();
  std::vector<Statement> ParseBlock();
  Statement ParseStatement();
  Statement ParseBinding();
  Statement ParseAssignment();
  Statement ParseFor();
  Statement ParseIf();
  void EndStatement();

  Syntax& syntax_;
  const ImportReader& read_import_;
  const std::vector<Token> tokens_;
  std::size_t next_ = 0;
  int nesting_ = 0;
  Hasher digest_{"duet program 1"};
  std::vector<std::map<std::string, Name, std::less<>>> scopes_{1};
  std::map<std::string, Callable, std::less<>> callables_;
  std::string_view function_;  // The one being read, if any.
};

}  // namespace duet
