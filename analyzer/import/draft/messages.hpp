#pragma once

#include "analyzer/model/messages.hpp"
#include "trace/messages.hpp"

namespace whywait::import {

/// Nothing if its pattern is not one that this version knows.
std::optional<model::Message> recorded_message(const trace::Message& recorded);

}  // namespace whywait::import
