#pragma once

#include <doctest/doctest.h>

#include <exception>

/// The message of what `call` throws.
doctest::String error_of(const auto& call) {
  try {
    call();
  } catch (const std::exception& error) {
    return error.what();
  }
  return "nothing was thrown";
}
