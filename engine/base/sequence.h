// A coroutine that yields values one at a time, for walks that two callers follow at their own pace.
#pragma once

#include <coroutine>
#include <optional>
#include <utility>

namespace duet {

template <typename T>
class Sequence {
 public:
  // NOLINTBEGIN(readability-identifier-naming,readability-convert-member-functions-to-static): the language's names.
  struct promise_type {
    Sequence get_return_object() { return Sequence(std::coroutine_handle<promise_type>::from_promise(*this)); }
    std::suspend_always initial_suspend() noexcept { return {}; }
    std::suspend_always final_suspend() noexcept { return {}; }
    std::suspend_always yield_value(T value) {
      latest = std::move(value);
      return {};
    }
    void return_void() { latest.reset(); }
    void unhandled_exception() { throw; }

    std::optional<T> latest;
  };
  // NOLINTEND(readability-identifier-naming,readability-convert-member-functions-to-static)

  Sequence() = default;  // Of no values.
  Sequence(Sequence&& other) noexcept : handle_(std::exchange(other.handle_, nullptr)) {}
  Sequence& operator=(Sequence&& other) noexcept {
    std::swap(handle_, other.handle_);
    return *this;
  }
  ~Sequence() {
    if (handle_) handle_.destroy();
  }

  // Nothing after the last.
  std::optional<T> Next() {
    if (!handle_ || handle_.done()) return std::nullopt;
    handle_.resume();
    return handle_.promise().latest;
  }

  void ForEach(const auto& visit) && {
    while (const std::optional<T> value = Next()) visit(*value);
  }

 private:
  explicit Sequence(std::coroutine_handle<promise_type> handle) : handle_(handle) {}

  std::coroutine_handle<promise_type> handle_;
};

}  // namespace duet
