#pragma once

#include <cstdint>
#include <vector>

#include "injector/imports/imports.hpp"

/// Another thread's native stack cannot be unwound, so the C library's sleeps are made to say who calls them.
namespace whywait::injector::sampler {

std::vector<imports::Redirect> watch_sleeps();

/// The return address of the sleep that the thread is in, or 0.
std::uintptr_t caller_of_sleep(std::uint32_t tid);

}  // namespace whywait::injector::sampler
